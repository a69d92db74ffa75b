import json

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st

from omnijarvis import GymActions, UserError
from omnijarvis.worlds.actions import actions_from_json

SHAPES = st.sampled_from([(1,), (3,), (2, 2)])


@st.composite
def boxes(draw):
    dtype = draw(st.sampled_from([np.float32, np.float64, np.int32, np.uint8]))
    shape = draw(st.just(()) | SHAPES)
    numbers = st.integers(0, 120) if np.issubdtype(dtype, np.integer) else st.floats(-1e3, 1e3)
    size = int(np.prod(shape))
    ends = np.sort(np.reshape([draw(numbers) for _ in range(2 * size)], (2, *shape)), 0)
    ends = ends.round(3).astype(dtype)
    return spaces.Box(np.asarray(ends[0]), np.asarray(ends[1]), shape, dtype)


@st.composite
def multi_discretes(draw):
    shape = draw(SHAPES)
    sizes = np.reshape([draw(st.integers(1, 6)) for _ in range(int(np.prod(shape)))], shape)
    return spaces.MultiDiscrete(sizes, start=np.full(shape, draw(st.integers(-3, 3))))


SPACES = st.recursive(
    st.builds(spaces.Discrete, st.integers(1, 20), start=st.integers(-5, 5))
    | multi_discretes()
    | st.builds(spaces.MultiBinary, st.integers(1, 4) | SHAPES)
    | boxes(),
    lambda parts: (
        st.dictionaries(st.sampled_from(["z", "arm", "손", "action"]), parts, min_size=1)
        .map(dict.items)
        .map(lambda items: spaces.Dict(list(items)))
    ),
    max_leaves=4,
)
quick = settings(max_examples=80, deadline=None, derandomize=True, database=None)


def leaves(space, action):
    if isinstance(space, spaces.Dict):
        return [leaf for key in space for leaf in leaves(space[key], action[key])]
    return [(space, np.asarray(action, float))]


@quick
@given(SPACES, st.integers(2, 30), st.integers(0, 99))
def test_an_action_comes_back_exactly_or_within_half_a_bin(space, bins, seed):
    actions = GymActions(space, bins=bins)
    space.seed(seed)
    action = space.sample()
    flat = actions.flatten(action)
    assert flat.dtype == np.float32 and len(flat) == len(actions.columns) == len(actions.heads)
    assert space.contains(actions.unflatten(flat))
    back = actions.decode(actions.encode(flat[None])[0])
    assert space.contains(back)
    for (part, sent), (_, got) in zip(leaves(space, action), leaves(space, back), strict=True):
        binned = np.issubdtype(part.dtype, np.floating)
        room = (part.high - part.low) / (bins - 1) / 2 + 2e-4 if binned else 0
        assert (abs(sent - got) <= room).all()


@quick
@given(SPACES, st.integers(0, 99))
def test_every_class_is_a_legal_action_and_means_the_same_after_saving(space, seed):
    actions = GymActions(space)
    restored = actions_from_json(json.loads(json.dumps(actions.to_json())))
    assert restored.to_json() == actions.to_json()
    assert space.contains(restored.noop())
    heads = np.array(actions.heads)
    for classes in (0 * heads, heads - 1, np.random.default_rng(seed).integers(heads)):
        flat = actions.flatten(actions.decode(classes))
        assert space.contains(restored.decode(classes)) and space.contains(actions.unflatten(flat))
        assert np.array_equal(restored.flatten(restored.decode(classes)), flat)


def test_a_limit_is_inside_the_space_in_either_precision():
    for dtype, value in ((np.float32, 1000.7), (np.float64, np.float32(1000.7))):
        actions = GymActions(spaces.Box(1000, 1000.7, (1,), dtype))
        assert actions.encode(actions.flatten([value])[None]).tolist() == [[20]]


def test_idle_is_nearest_to_zero_unless_given():
    assert GymActions(spaces.Box(1, 3, (2,))).noop().tolist() == [1, 1]
    assert GymActions(spaces.Discrete(3, start=-1)).noop() == 0
    assert GymActions.from_json(GymActions(spaces.Discrete(7), idle=6).to_json()).noop() == 6


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ({"move": 3, "aim": [0, 0]}, "move is 3, but must be a whole number from 0 to 2"),
        ({"move": 0.5, "aim": [0, 0]}, "move is 0.5"),
        ({"move": 0, "aim": [0, 1.01]}, "aim.1 is 1.01"),
        ({"move": 0, "aim": [np.nan, 0]}, "aim.0 is nan"),
        ({"move": 0, "aim": [0]}, "does not fit"),
        ({"move": 0}, "does not fit"),
        (None, "does not fit"),
    ],
)
def test_an_action_outside_the_space_gets_its_cause(action, cause):
    space = spaces.Dict(move=spaces.Discrete(3), aim=spaces.Box(-1, 1, (2,)))
    with pytest.raises(UserError, match=cause):
        GymActions(space).flatten(action)


@pytest.mark.parametrize(
    ("space", "options", "cause"),
    [
        (spaces.Box(-np.inf, np.inf, (2,)), {}, "unbounded"),
        (spaces.Box(0, 10**9, (1,), np.int64), {}, "range too far"),
        (spaces.Text(5), {}, "not supported"),
        (spaces.Dict(), {}, "empty"),
        (spaces.Box(-1, 1, (2,)), {"bins": 1}, "bins is 1"),
        (spaces.Discrete(3), {"names": ["left", "right"]}, "2 names do not fit"),
    ],
)
def test_a_space_that_heads_cannot_serve_is_refused(space, options, cause):
    with pytest.raises(UserError, match=cause):
        GymActions(space, **options)
