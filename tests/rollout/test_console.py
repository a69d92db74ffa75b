"""The live console, through a real pseudo-terminal."""

import re
import sys

import numpy as np
import pytest

from omnijarvis import make_world, open_dataset
from omnijarvis.rollout.console.picture import cells_for, half_blocks

termios = pytest.importorskip("termios")

from tests.terminal import Terminal  # noqa: E402


def console(agent, folder):
    arguments = ["play", "--agent", str(agent), "--seed", "3", "--tick-rate", "8"]
    return Terminal([sys.executable, "-m", "omnijarvis", *arguments], cwd=folder)


def step(terminal):
    found = re.search(r"step (\d+)", terminal.screen.display[0])
    return int(found[1]) if found else -1


def picture(terminal):
    """The pixels that the half blocks show."""
    rows = [
        [c for c in map(row.__getitem__, range(terminal.screen.columns)) if c.data == "▀"]
        for row in map(terminal.screen.buffer.__getitem__, range(terminal.screen.lines))
    ]
    halves = ([getattr(c, half) for c in row] for row in rows if row for half in ("fg", "bg"))
    return [[list(bytes.fromhex(colour)) for colour in half] for half in halves]


def test_a_person_steers_teaches_and_leaves_the_terminal_sound(smoke_agent, tmp_path):
    with console(smoke_agent, tmp_path) as terminal:
        terminal.wait_for("none yet")
        terminal.type("get some wo")
        typed_at = step(terminal)
        terminal.wait_for(
            lambda: step(terminal) > typed_at + 1 and "> get some wo" in terminal.text
        )
        assert "steps/s" in terminal.text and "health 9" in terminal.text
        terminal.type("od\r")
        terminal.wait_for(lambda: "get some wood" in terminal.screen.display[2])
        terminal.type("/pau\t")
        terminal.wait_for("> /pause")
        terminal.type("\r/reset\r")
        first = make_world("crafter").reset(seed=3)[0].tolist()
        terminal.wait_for(lambda: step(terminal) == 0 and picture(terminal) == first)

        terminal.type("/help\r")
        terminal.wait_for(lambda: "/imitate FILE" in terminal.text and not picture(terminal))
        terminal.type("/tokns\r")
        terminal.wait_for(lambda: "Did you mean" in terminal.text and picture(terminal) == first)
        terminal.type("/think 물이 필요해.\r")
        terminal.wait_for(lambda: re.search(r"TOKENS( +\d){5}", terminal.text))
        assert "물이 필요해." in terminal.screen.display[5]
        terminal.type("/tokens 1 2 3 4 0\r/step 2\r")
        terminal.wait_for(lambda: step(terminal) == 2)
        assert re.search(r"TOKENS +1 +2 +3 +4 +0", terminal.text)
        terminal.type("\x1b[A\r")
        terminal.wait_for(lambda: step(terminal) == 4)

        for rows, columns, side in ((24, 80, 42), (5, 20, 4), (36, 110, 64)):
            terminal.resize(rows, columns)
            terminal.wait_for(
                lambda side=side: [len(r) for r in picture(terminal)] == [side] * side
            )

        terminal.type("walk about\r/record taught\r/video a.gif\r/manual\r")
        terminal.wait_for("You have the keys")
        for count, key in enumerate("wd ", 5):
            terminal.type(key)
            terminal.wait_for(lambda count=count: step(terminal) == count)
        terminal.type("\r")
        terminal.wait_for("The agent has the keys")
        terminal.type("\x03")
        terminal.wait_for(lambda: terminal.process.poll() is not None)
        terminal.wait_for("Recorded 3 steps")
        assert terminal.process.returncode == 0 and b"Traceback" not in terminal.raw
        assert terminal.raw.rfind(b"\x1b[?1049l") > terminal.raw.rfind(b"\x1b[?1049h")
        assert termios.tcgetattr(terminal.far_end) == terminal.modes
        assert not terminal.screen.cursor.hidden
    log = open_dataset(tmp_path / "taught")[0].log()
    assert log.actions[:, 0].tolist() == [3, 2, 5] and (tmp_path / "a.gif").exists()
    assert set(zip(log.instructions, log.controllers, strict=True)) == {("walk about", "human")}


@pytest.mark.parametrize("end", ["hang up", "kill"])
def test_a_dropped_connection_or_a_kill_keeps_what_was_played(smoke_agent, tmp_path, end):
    with console(smoke_agent, tmp_path) as terminal:
        terminal.wait_for("none yet")
        terminal.type("/record kept\r/video a.mp4\r")
        terminal.wait_for("VIDEO")
        began = step(terminal)
        terminal.wait_for(lambda: step(terminal) >= began + 3)
        if end == "kill":
            terminal.process.terminate()
            terminal.wait_for(lambda: terminal.process.poll() is not None)
            assert termios.tcgetattr(terminal.far_end) == terminal.modes
            assert b"Traceback" not in terminal.raw
        else:
            terminal.hang_up()
        terminal.process.wait(60)
    assert open_dataset(tmp_path / "kept")[0].steps >= 3 and (tmp_path / "a.mp4").exists()


def test_the_picture_keeps_its_shape_and_suits_256_colours():
    assert cells_for((360, 640, 3), 80, 40) == (80, 22)
    assert cells_for((64, 64, 3), 150, 70) == (128, 64)
    frame = np.array([[[255, 0, 0]] * 2, [[128, 128, 128]] * 2], np.uint8)
    assert half_blocks(frame, 2, 1, False) == ["\x1b[38;5;196m\x1b[48;5;244m▀▀"]
