import hashlib

import numpy as np
import pytest

from omnijarvis.configs.errors import UserError
from omnijarvis.worlds.actions import actions_from_json
from omnijarvis.worlds.keyboard_mouse import (
    BUTTONS,
    KeyboardMouse,
    button_table,
    camera_bins,
    camera_degrees,
)

SPACE = KeyboardMouse()


def test_the_button_table_is_vpts():
    digest = "8095b2b649cd92f846d7a65d642debf947775da06b7dcb0bc6f94272c9d3f863"
    assert hashlib.sha256(button_table().tobytes()).hexdigest() == digest


def test_camera_bins_have_vpts_edges_and_centres():
    edges = np.array([0.27, 0.28, 1.05, 1.06, 2.31, 2.32, 4.35, 4.36, 7.65, 7.66, 180])
    bins = np.array([5, 6, 6, 7, 7, 8, 8, 9, 9, 10, 10])
    assert (camera_bins(edges) == bins).all() and (camera_bins(-edges) == 10 - bins).all()
    centres = [0, 0.615394266, 1.609498635, 3.215369133, 5.809483128, 10]
    assert np.allclose(camera_degrees(np.arange(5, 11)), centres, atol=1e-6)


@pytest.mark.parametrize(
    ("pressed", "camera", "classes"),
    [
        ("", [0.15, -0.15], [0, 60]),
        ("", [-90, 90], [1, 10]),
        ("forward sprint jump", [0, 0], [322, 60]),
        ("back sneak use", [0.6, 0], [657, 71]),
        ("forward back left", [0, 1], [97, 61]),
        ("left right", [0, 0], [0, 60]),
        ("sprint sneak", [0, 0], [64, 60]),
        ("hotbar.3 hotbar.7 hotbar.5", [0, 0], [6048, 60]),
        ("inventory attack", [4, -4], [8640, 60]),
        ("ESC swapHands pickItem", [0, 0], [0, 60]),
        (" ".join(set(BUTTONS) - {"inventory"}), [2, 2], [7871, 84]),
    ],
    ids=range(11),
)
def test_known_answers(pressed, camera, classes):
    flat = SPACE.flatten({**dict.fromkeys(pressed.split(), 1), "camera": camera})
    assert SPACE.encode(flat[None]).tolist() == [classes]


def test_the_camera_moves_only_under_its_flag_or_the_inventory():
    assert SPACE.decode(np.array([4, 120]))["camera"].tolist() == [0, 0]
    assert SPACE.decode(np.array([1, 0]))["camera"].tolist() == [-10, -10]
    assert SPACE.decode(np.array([8640, 0]))["camera"].tolist() == [-10, -10]


def test_every_button_class_and_camera_class_survives_a_round_trip():
    buttons = np.arange(8641)
    moves = np.resize(np.delete(np.arange(121), 60), 8641)
    classes = np.stack([buttons, np.where(buttons % 2, moves, 60)], -1)
    classes = np.concatenate([classes, [[1, move] for move in moves[:120]]])
    assert (SPACE.encode(SPACE.expand(classes)) == classes).all()


def test_any_action_keeps_its_classes_through_the_games_dict():
    rng = np.random.default_rng(0)
    flat = np.hstack([rng.random((300, 20)) < 0.15, rng.normal(0, 4, (300, 2))])
    classes = SPACE.encode(flat)
    again = np.stack([SPACE.flatten(SPACE.decode(row)) for row in classes])
    assert (SPACE.encode(again) == classes).all() and (again[:, :20] <= flat[:, :20]).all()


@pytest.mark.parametrize(
    "action", [3, {"fly": 1}, {"jump": 2}, {"jump": "x"}, {"camera": 1}, {"camera": [np.nan, 0]}]
)
def test_an_action_outside_the_space_is_refused(action):
    with pytest.raises(UserError):
        SPACE.flatten(action)


def test_a_chosen_action_turns_the_camera_just_when_its_buttons_say_so():
    rng, space = np.random.default_rng(0), KeyboardMouse()
    buttons, camera = (rng.normal(size=(200, size)) for size in space.heads)
    buttons[:10, -1] = camera[::2, 60] = 9  # the inventory key; no movement
    classes = space.choose([buttons, camera])
    assert (classes[:, 0] == buttons.argmax(1)).all()
    assert (space.encode(space.expand(classes)) == classes).all()


def test_description_and_json():
    assert SPACE.describe(SPACE.flatten(SPACE.noop())) == "noop"
    assert SPACE.describe(SPACE.flatten({"use": 1, "camera": [0, -2]})) == "use, look left 2.0"
    assert actions_from_json(SPACE.to_json()).heads == (8641, 121)
