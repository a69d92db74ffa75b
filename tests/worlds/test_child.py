import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from omnijarvis.worlds.child import ChildGame
from omnijarvis.worlds.child_keeper import alive
from omnijarvis.worlds.world import WorldCrashError

GAME = """
import os, subprocess, sys, time

class Game:
    def __init__(self, greeting):
        self.greeting = greeting

    def echo(self, size):
        print("noise on standard output")
        return [self.greeting, sys.stdin.read()], b"\\n" * size

    def launch(self):
        # As the real games do: leave the session, by way of a launcher that exits at once.
        launcher = "sleep 600 >/dev/null & echo $!"
        pid = subprocess.check_output(launcher, shell=True, start_new_session=True)
        return {"pids": [os.getpid(), int(pid)], "folder": os.getcwd()}, b""

    def fail(self):
        raise ValueError("no such\\nmission")

    def exit(self):
        print("out of memory")
        os._exit(1)

    def hang(self):
        time.sleep(600)
"""
OWNER = """
import json, sys
from pathlib import Path
from omnijarvis.worlds.child import ChildGame

game = ChildGame("toy", Path(sys.executable), Path(sys.argv[1]), greeting="")
launched = game.call("launch", 60)[0]
print(launched["folder"], *launched["pids"], sep="|", flush=True)
if sys.argv[2] == "hang":
    game.call("hang", 600)
"""
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses a shell and adopts orphans")


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "게임 script.py"
    path.write_text(GAME)
    return path


@pytest.fixture
def game(script):
    game = ChildGame("toy", Path(sys.executable), script, greeting="안녕")
    yield game
    game.close()


def gone(pids):
    return not any(psutil.pid_exists(pid) and alive(psutil.Process(pid)) for pid in pids)


def test_values_and_bytes_come_back_whatever_the_game_prints_or_asks(game):
    for size in (0, 1_000_000):
        assert game.call("echo", 60, size=size) == (["안녕", ""], b"\n" * size)


@pytest.mark.parametrize(
    ("method", "timeout", "cause"),
    [
        ("fail", 60, "ValueError: no such mission"),
        ("exit", 60, "out of memory"),
        ("hang", 0.2, "no answer for 0.2 s"),
    ],
)
def test_a_crash_names_its_cause_clears_up_and_the_next_call_restarts(game, method, timeout, cause):
    first, _ = game.call("launch", 60)
    with pytest.raises(WorldCrashError, match=cause):
        game.call(method, timeout)
    assert gone(first["pids"]) and not Path(first["folder"]).exists()
    second, _ = game.call("launch", 60)
    assert not gone(second["pids"])
    game.close()
    assert gone(second["pids"])


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_the_owner(script, ending):
    with subprocess.Popen(
        [sys.executable, "-c", OWNER, script, "hang" if ending else "forget to close"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # ignored in the background
    ) as owner:
        folder, *pids = owner.stdout.readline().split("|")
        if ending:
            owner.send_signal(ending)
    if ending == signal.SIGKILL:  # the owner could not wait for the clearing up
        deadline = time.monotonic() + 60
        while Path(folder).exists() and time.monotonic() < deadline:
            time.sleep(0.05)
    assert len(pids) == 2 and gone(map(int, pids)) and not Path(folder).exists()
