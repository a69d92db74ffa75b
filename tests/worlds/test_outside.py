import json
import sys
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from omnijarvis import DatasetWriter, UserError, gym_world, make_world, open_dataset
from omnijarvis.configs.data import CollectSettings
from omnijarvis.data_pipeline.collect import collect, lesson
from omnijarvis.rollout.evaluate import evaluate, make_trials, suite_tasks
from omnijarvis.rollout.players import load_player, world_for
from omnijarvis.worlds.registry import facts_of, load_world, world_of
from tests.corridor import ENDS, PICTURE, Corridor, teacher

STATE = spaces.Box(0, 1, (4,))
SYMBOLS = spaces.Box(0, 255, (7, 7, 3), np.uint8)
TWO = spaces.Dict(front=PICTURE, wrist=PICTURE)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working directory, with a module that leaves a mark when it is imported."""
    home = tmp_path / "내 world"
    home.mkdir()
    (home / "my_game.py").write_text(
        "from tests.corridor import *\nopen('imported', 'w').close()\n", encoding="utf-8"
    )
    monkeypatch.chdir(home)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield home
    sys.modules.pop("my_game", None)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {
            "space": spaces.Box(0, 255, (3, 16, 56), np.uint8),
            "observe": lambda f: f.transpose(2, 0, 1),
        },
        {
            "space": spaces.Dict(state=STATE, eyes=spaces.Dict(rgb=PICTURE)),
            "observe": lambda frame: {"state": None, "eyes": {"rgb": frame}},
        },
        {"space": STATE, "observe": lambda _: None, "render_mode": "rgb_array"},
        {"space": spaces.Dict(image=SYMBOLS), "observe": lambda _: {}, "render_mode": "rgb_array"},
    ],
    ids=["observed", "channels first", "in a dict", "rendered", "rendered, not symbols"],
)
def test_frames_are_found_wherever_the_environment_keeps_them(options):
    world, plain = gym_world(lambda: Corridor(**options)), Corridor()
    env = world.make()
    first, info = env.reset(seed=3)
    second, _, _, _, after = env.step(1)
    assert world.spec.frame_size == (16, 56) and env.observation_space == PICTURE
    assert np.array_equal(first, plain.reset(seed=3)[0])
    assert np.array_equal(second, plain.step(1)[0])
    assert info == after == {"inventory": {}, "events": {}}


def test_one_of_two_cameras_must_be_chosen():
    def make():
        return Corridor(TWO, lambda frame: {"front": frame, "wrist": frame * 0})

    with pytest.raises(UserError, match=r"camera=NAME.*front, wrist"):
        gym_world(make)
    assert not gym_world(make, camera="wrist").make().reset(seed=0)[0].any()


def test_an_environment_with_no_picture_is_told_how_to_get_one():
    with pytest.raises(UserError, match='render_mode="rgb_array"'):
        gym_world(lambda: gymnasium.make("CartPole-v1"))


def test_a_registered_environment_with_large_frames_and_continuous_actions(tmp_path):
    env = gymnasium.make("MountainCarContinuous-v0", render_mode="rgb_array")
    env.reset(seed=0)
    env.step([1.0])
    state = env.unwrapped.state.copy()
    with DatasetWriter(tmp_path, env).episode() as episode:
        episode.add(env.render(), [0.25])
    assert np.array_equal(env.unwrapped.state, state)
    (saved,) = open_dataset(tmp_path)
    assert (saved.spec.name, saved.spec.tick_rate) == ("MountainCarContinuous-v0", 30)
    assert saved.frames().shape == (2, 85, 128, 3) and saved.log().actions.tolist() == [[0.25]]


def test_a_task_logs_an_event_when_it_comes_true():
    env = make_world("tests.corridor:taught")
    env.reset(seed=0)
    events = [env.step(action)[4]["events"] for action in [-1] * 6 + [1, -1]]
    assert [event for event in events if event] == [{"go left": 1}] * 2 and events[-1]


def test_a_world_made_by_hand_gets_its_info_completed():
    env = make_world("tests.corridor:by_hand")
    assert env.reset(seed=0)[1] == {"inventory": {}, "events": {}} and env.at in range(2, 5)


@pytest.mark.parametrize("name", ["taught", "logged"])
def test_a_teacher_of_one_function_does_the_tasks(name, tmp_path):
    player, world = load_player("teacher", f"tests.corridor:{name}")
    result = evaluate(world, player, make_trials(world, suite_tasks(world, "atomic"), 4), tmp_path)
    assert {row["success"] for row in result["tasks"].values()} == {1.0}


def test_evaluation_words_a_task_as_training_never_does():
    world = load_world("tests.corridor:taught")
    said = {
        wording: {t.instruction for t in make_trials(world, world.suites["atomic"], 40, 0, wording)}
        for wording in ("plain", "seen", "unseen")
    }
    assert said["plain"] == set(ENDS) and not said["unseen"] & (said["seen"] | said["plain"])


def test_workers_find_a_module_in_the_working_directory(folder):
    collect("my_game:taught", folder / "data", CollectSettings(episodes=10, noise=0))
    logs = [episode.log() for episode in open_dataset(folder / "data")]
    assert len(logs) == 10 and {log.instructions[0] for log in logs} == set(ENDS)
    for log in logs:
        assert [goal.name for goal in log.goals.values()] == [log.instructions[0], "wait"]
        assert log.events[max(log.goals) - 1] == {log.instructions[0]: 1}
        assert not log.actions[max(log.goals) :].any()


def test_the_task_is_not_tied_to_the_layout(tmp_path):
    world = gym_world(Corridor, tasks=dict.fromkeys("abc", ENDS["go left"]), teacher=teacher)
    writer, env, pairs = DatasetWriter(tmp_path, world), world.make(), set()
    for seed in range(60):
        steps = lesson(world, env, writer, seed, max_steps=1)
        pairs.add((next(steps).goal.name, env.at))
        steps.close()
    assert len(pairs) == 9


def test_a_file_and_an_entry_point_name_worlds_too(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    assert load_world(f"{folder / 'my_game.py'}:Corridor").spec.name == "Corridor"
    about = folder / "my_game-1.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Name: my-game\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[omnijarvis.worlds]\ncorridor = my_game:taught\n")
    assert world_for(load_world("corridor").spec, None).teacher


@pytest.mark.parametrize("name", ["my_game:taught", "my_game.py:taught", "my_game"])
def test_a_stored_name_imports_nothing(folder, name):
    DatasetWriter("data", replace(gym_world(Corridor).spec, name=name))
    spec = open_dataset("data").spec
    assert world_of(spec).make is None and not facts_of(spec).phrases
    with pytest.raises(UserError, match="--world"):
        world_for(spec, None)
    assert not (folder / "imported").exists()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("nowhere", "Unknown world 'nowhere'. Give module:factory or one of: crafter"),
        ("nowhere:world", "No module named 'nowhere'"),
        ("nowhere.py:world", "There is no file nowhere.py"),
        ("tests.corridor:wrold", "has no 'wrold'"),
        ("tests.corridor:broken", r"ZeroDivisionError.*corridor.py, line \d+"),
        ("tests.corridor:number", "returned int"),
        ("tests.corridor:teacher", "no arguments"),
        ("tests.corridor:Corridor", "has no teacher"),
        ("tests.corridor:untaught", "has no teacher"),
        ("tests.corridor:taskless", "has no tasks"),
    ],
)
def test_collect_says_what_is_wrong_or_missing_before_it_writes(folder, name, cause):
    with pytest.raises(UserError, match=cause):
        collect(name, folder / "data", CollectSettings(episodes=1))
    assert not (folder / "data").exists()


def test_a_writer_takes_a_name_an_environment_or_a_world(tmp_path):
    name = "tests.corridor:taught"
    for world in (name, make_world(name), load_world(name)):
        assert DatasetWriter(tmp_path, world).spec.name == "corridor"
    assert json.loads((tmp_path / "dataset.json").read_bytes())["world"]["name"] == "corridor"
    with pytest.raises(UserError, match="is for corridor, not Corridor"):
        DatasetWriter(tmp_path, Corridor())


def test_ctrl_c_keeps_the_finished_episodes(tmp_path):
    env = Corridor()
    writer = DatasetWriter(tmp_path, env)
    with pytest.raises(KeyboardInterrupt):
        for seed in range(5):
            frame, _ = env.reset(seed=seed)
            with writer.episode(seed=seed) as episode:
                for _ in range(70):
                    episode.add(frame, 1, instruction="go right")
                    frame = env.step(1)[0]
                if seed == 2:
                    raise KeyboardInterrupt
    assert sorted((e.seed, e.steps) for e in open_dataset(tmp_path)) == [(0, 70), (1, 70)]
    assert len(list((tmp_path / "episodes").iterdir())) == 2
