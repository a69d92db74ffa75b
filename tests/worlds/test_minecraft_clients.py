"""The real MineStudio client (launch/minecraft.sh minestudio --no-game) against the stand-in."""

import sys
import venv
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest

from omnijarvis.configs.errors import UserError
from omnijarvis.worlds.minecraft.clients import client_problem
from omnijarvis.worlds.minecraft.env import MinecraftEnv
from omnijarvis.worlds.world import WorldCrashError
from tests.minecraft_stand_in import FAULTS, install, received

# MineRL builds the Java game when it is installed, so this much of its interface is restated.
MINERL = {
    "hero/handlers.py": "SimpleInventoryAgentStart = list",
    "env_specs/human_survival_specs.py": """
import numpy as np

class HumanSurvival:
    def __init__(self, resolution):
        self.action_space, self.size = self, resolution[::-1]
    def create_agent_start(self): return []
    def make(self): return self
    def no_op(self): return {"attack": 0, "jump": 0}
    def seed(self, seed): self.colour = seed
    def reset(self): self.stacks, self.logs = self.create_agent_start()[-1], 0
    def step(self, action):
        self.logs += action["attack"]
        seen = {kind: {"dirt": np.array(0.0)} for kind in KINDS}
        seen["mine_block"]["oak_log"] = np.array(self.logs)
        seen["inventory"] = {"air": np.array(35), "dirt": np.array(0)}
        seen["inventory"].update({s["type"]: np.array(s["quantity"]) for s in self.stacks})
        seen["pov"] = np.full((*self.size, 3), self.colour, np.uint8)[::-1]
        return seen, 0, bool(action["jump"]), {"error": "timed out"} if action["jump"] else {}

KINDS = "mine_block craft_item pickup kill_entity use_item".split()
""",
}


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return install(tmp_path / "마인 craft", monkeypatch)


@pytest.fixture
def env(log):
    with MinecraftEnv("minestudio") as env:
        yield env


def set_up_minerl(folder, monkeypatch, version):
    venv.create(folder, symlinks=True)
    site = next(folder.glob("lib/*/site-packages"))
    files = {f"minerl/herobraine/{name}": text for name, text in MINERL.items()}
    files[f"minerl-{version}.dist-info/METADATA"] = f"Name: minerl\nVersion: {version}\n"
    files["numpy.pth"] = str(Path(np.__file__).parents[1])
    for name, text in files.items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_text(text)
    monkeypatch.setenv("OMNIJARVIS_MINERL_PYTHON", str(folder / "bin/python"))
    monkeypatch.setenv("DISPLAY", "unused")


def test_episodes_carry_seeds_frames_actions_inventory_and_events(env, log, tmp_path):
    before = set(psutil.Process().children(recursive=True))
    frame, info = env.reset(seed=np.int64(0), options={"inventory": {"dirt": 70, "bucket": 1}})
    assert frame in env.observation_space and frame.flags.writeable
    assert (frame[0] == 255).all() and (frame[1:] == (0, 20, 7)).all()
    assert info == {"inventory": {"dirt": 70, "bucket": 1}, "events": {}}

    action = {"attack": True, "hotbar.3": np.int64(1), "camera": [1.5, -2]}
    for held in (1, 2):
        _, _, dead, _, info = env.step(action)
        assert info["events"] == {"mine_block:oak_log": 1, "pickup:oak_log": 1} and not dead
        assert info["inventory"]["oak_log"] == held
    sent = received(log, "action")[-1]
    down = {name: value for name, value in sent.items() if value != "0"}
    assert down == {"attack": "1", "hotbar.3": "1", "camera": "1.5 -2.0"}
    assert action == {"attack": True, "hotbar.3": 1, "camera": [1.5, -2]}

    with pytest.raises(UserError, match="no button"):
        env.step({"fly": 1})
    _, _, dead, _, info = env.step({"camera": [FAULTS["die"], 0]})
    assert dead and info["events"] == {}
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step({})

    assert env.reset(seed=1_000_000_007)[1] == {"inventory": {}, "events": {}}
    assert env.step(action)[4]["events"]["mine_block:oak_log"] == 1
    assert received(log, "seed") == [0, 1_000_000_007] and len(received(log, "pid")) == 1

    started = set(psutil.Process().children(recursive=True)) - before
    assert received(log, "pid")[0] in {process.pid for process in started}
    env.close()
    assert not any(process.is_running() for process in started)
    assert [path.name for path in tmp_path.iterdir()] == ["마인 craft"]


def test_a_lost_connection_and_a_hang_are_crashes_and_the_game_restarts(env, log):
    env.step_timeout = 3
    for fault, cause in (("disconnect", "connection to the game was lost"), ("hang", "no answer")):
        frame, _ = env.reset(seed=9)
        assert frame[1, 0, 0] == 9
        with pytest.raises(WorldCrashError, match=cause):
            env.step({"camera": [FAULTS[fault], 0]})
        assert not psutil.pid_exists(received(log, "pid")[-1])
    assert len(set(received(log, "pid"))) == 2


@pytest.mark.parametrize("start", [{'"/><Cheat': 1}, {"dirt": -1}, {"bucket": 10**12}])
def test_an_impossible_starting_inventory_is_refused_before_the_game_starts(env, log, start):
    with pytest.raises(UserError, match=r"no item|do not fit"):
        env.reset(options={"inventory": start})
    assert not log.exists()


def test_minerls_random_frame_after_an_error_is_a_crash(log, tmp_path, monkeypatch):
    set_up_minerl(tmp_path / "minerl", monkeypatch, "1.0.0")
    with MinecraftEnv("minerl") as env:
        frame, info = env.reset(seed=4, options={"inventory": {"iron_pickaxe": 1}})
        assert (frame == 4).all() and info["inventory"] == {"iron_pickaxe": 1}
        assert env.step({"attack": 1})[4]["events"] == {"mine_block:oak_log": 1}
        with pytest.raises(WorldCrashError, match="timed out"):
            env.step({"jump": 1})
        assert (env.reset(seed=5)[0] == 5).all()


def test_what_is_missing_is_named_with_its_cure(log, tmp_path, monkeypatch):
    assert client_problem("minestudio") is None
    set_up_minerl(tmp_path / "minerl", monkeypatch, "0.4.4")
    assert "minerl 0.4.4" in client_problem("minerl")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Java" in client_problem("minestudio")
    monkeypatch.setenv("MINESTUDIO_DIR", str(tmp_path))
    assert "game is not in" in client_problem("minestudio")
    for python in (sys.executable, tmp_path / "nothing"):
        monkeypatch.setenv("OMNIJARVIS_MINESTUDIO_PYTHON", str(python))
        with pytest.raises(UserError, match=r"not installed.*launch/minecraft\.sh minestudio"):
            MinecraftEnv("minestudio")
