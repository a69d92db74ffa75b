import json

import numpy as np
import pytest

from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.importers.contractor_log import Counters, read_log
from omnijarvis.data_pipeline.importers.cursor import with_cursor
from tests.contractor import line, stats, story, write_lines


@pytest.fixture
def read(tmp_path):
    def read(*lines, version=None):
        write_lines(tmp_path / "log.jsonl", lines)
        return read_log(tmp_path / "log.jsonl", version).ticks

    return read


def pressed(ticks):
    return [" ".join(sorted(tick.action.keys() - {"camera"})) for tick in ticks]


def test_keys_and_buttons(read):
    ticks = read(
        line(["w", "left.control", "space"]),
        line(["s", "a", "left.shift"], [1, 2]),
        line(["q", "f", "5", "d", "e"]),
        line(["f3", "right.shift", "escape"], [4]),
        line(["escape"], isGuiOpen=True),
        line(mouse=None, keyboard=None),
    )
    assert pressed(ticks) == [
        *("forward jump sprint", "back left sneak use", "drop hotbar.5 inventory right"),
        *("", "inventory", ""),
    ]


def test_the_camera_keeps_fractions_of_a_degree(read):
    assert read(line(dx=5, dy=-3))[0].action["camera"] == pytest.approx((-0.45, 0.75))


@pytest.mark.parametrize(("version", "yaw"), [("5.8", 1.5), ("6.9", 6), ("6.10", 3), (None, 3)])
def test_old_recorders_scale_the_mouse_in_a_gui_alone(read, version, yaw):
    ticks = read(line(dx=20, isGuiOpen=True), line(dx=20), version=version)
    assert [tick.action["camera"][1] for tick in ticks] == pytest.approx([yaw, 3])


def test_attack_is_stuck_only_after_a_lone_click_on_the_first_line(read):
    held, click = line(buttons=[0]), line(buttons=[0], new=[0])
    ticks = read(click, held, line(buttons=[0, 1], new=[1]), click, held)
    assert pressed(ticks) == ["", "", "use", "attack", "attack"]
    assert pressed(read(held, held)) == ["attack"] * 2
    assert pressed(read(line(buttons=[0, 1], new=[0, 1]), held)) == ["attack use", "attack"]


def test_the_wheel_becomes_a_key(read):
    ticks = read(*(line(hotbar=slot) for slot in (4, 4, None, 4, 0)))
    assert pressed(ticks) == ["hotbar.5", "", "", "", "hotbar.1"]


def test_events_are_rises_after_the_first_statistics(read):
    logs, dirt = "mine_block:oak_log", "pickup:dirt"
    totals = [{}, {logs: 40}, {logs: 41, "custom:jump": 5}, {}, {logs: 41, dirt: 2}, {logs: 3}]
    nested = {"minecraft:mine_block": {"minecraft:oak_log": 5}}
    ticks = read(*(line(stats=stats(total)) for total in totals), line(stats=nested))
    counters = Counters()
    events = [counters.rises(tick.totals) for tick in ticks]
    assert events == [{}, {}, {logs: 1}, {}, {dirt: 2}, {}, {logs: 2}]


def test_stacks_add_up(read):
    stacks = [{"type": item, "quantity": n} for item, n in [("dirt", 64), ("air", 1), ("dirt", 2)]]
    assert read(line(inventory=stacks))[0].inventory == {"dirt": 66}


def test_line_ends_blank_lines_a_mark_and_foreign_text_change_nothing(tmp_path):
    path, lines = tmp_path / "log.jsonl", story(30)[0]
    write_lines(path, lines)
    clean, data = read_log(path), path.read_bytes()
    for variant in (
        b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        data.replace(b"\n", b"\r"),
        b"\n" + data.replace(b"\n", b"\n \n"),
        data.rstrip(),
        data.replace(b'"chars": ""', b'"chars": "\xe9\xe2\x80\xa8"'),
    ):
        path.write_bytes(variant)
        assert read_log(path) == clean


def test_a_cut_anywhere_keeps_exactly_the_whole_lines(tmp_path):
    path = tmp_path / "log.jsonl"
    write_lines(path, story(30)[0])
    whole, data = read_log(path), path.read_bytes()
    for end in np.random.default_rng(0).integers(1000, len(data), 40):
        path.write_bytes(data[:end])
        assert read_log(path).ticks == whole.ticks[: data[: end + 1].count(b"\n")]


@pytest.mark.parametrize("bad", ["{oops", "[1]", "{}", json.dumps(line(dx="far"))])
def test_a_bad_middle_line_is_a_flagged_no_op(tmp_path, bad):
    good = json.dumps(line(["w"]))
    (tmp_path / "log").write_text("\n".join([good, bad, good]))
    log = read_log(tmp_path / "log")
    assert pressed(log.ticks) == ["forward", "", "forward"] and log.bad == [1] and not log.cut


@pytest.mark.parametrize("text", ["", "<html>\n</html>"])
def test_a_log_with_nothing_sound_is_refused(tmp_path, text):
    (tmp_path / "log").write_text(text)
    with pytest.raises(UserError, match="The log"):
        read_log(tmp_path / "log")


def test_the_cursor_is_placed_by_the_window_and_clipped_on_every_side():
    frame = np.full((360, 640, 3), 100, np.uint8)

    def changed(x, y):
        return np.argwhere((with_cursor(frame, x, y) != 100).any(-1))

    whole = changed(641, 361)
    assert whole.min(0).tolist() == [180, 320] and (whole.max(0) < (196, 336)).all()
    assert 0 < len(changed(1272, 712)) < len(whole) and changed(-6, -6).max() < 16
    assert not len(changed(1300, 100)) and not len(changed(-1e300, 0)) and (frame == 100).all()
