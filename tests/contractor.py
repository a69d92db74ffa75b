"""Recordings in the format of OpenAI's contractor data, in which a player makes a pickaxe."""

import json
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import av
import numpy as np

START = datetime(2022, 4, 21, 9, 26, 39, tzinfo=UTC)
PLAYER = "cheeky-cornflower-setter-02e496ce4abb"
LIFETIME = {"mine_block:oak_log": 40, "pickup:oak_log": 38, "craft_item:stick": 12}

_LOG = ("chop", {"mine_block:oak_log": 1, "pickup:oak_log": 1}, {"oak_log": 1})
# Each scene: what the hands do, then the events and the change of inventory that it ends with.
STORY = [
    ("walk", {}, {}),
    *[_LOG] * 3,
    ("craft", {"craft_item:oak_planks": 12}, {"oak_log": -3, "oak_planks": 12}),
    ("craft", {"craft_item:crafting_table": 1}, {"oak_planks": -4, "crafting_table": 1}),
    ("craft", {"craft_item:stick": 4}, {"oak_planks": -2, "stick": 4}),
    ("place", {"use_item:crafting_table": 1}, {"crafting_table": -1}),
    (
        "craft",
        {"craft_item:wooden_pickaxe": 1},
        {"oak_planks": -3, "stick": -2, "wooden_pickaxe": 1},
    ),
    ("idle", {}, {}),
]
EVENTS = dict(sum((Counter(events) for _, events, _ in STORY), Counter()))  # in one telling
_COLOURS = {
    "walk": (70, 150, 60),
    "chop": (110, 80, 40),
    "craft": (150, 150, 150),
    "place": (170, 130, 70),
    "idle": (110, 160, 230),
}


def line(keys=(), buttons=(), new=(), dx=0.0, dy=0.0, x=640.0, y=360.0, **fields):
    """One tick. `keys` are short names such as "w"; `fields` replace those at the top level."""
    mouse = {"x": x, "y": y, "dx": dx, "dy": dy, "dwheel": 0.0}
    return {
        "mouse": {**mouse, "buttons": list(buttons), "newButtons": list(new)},
        "keyboard": {"keys": [f"key.keyboard.{key}" for key in keys], "newKeys": [], "chars": ""},
        "isGuiOpen": False,
        "isGuiInventory": False,
        "hotbar": 0,
        "inventory": [],
        "stats": {},
        **fields,
    }


def stats(totals):
    """{"pickup:dirt": 1} under the game's long names."""
    return {"minecraft." + name.replace(":", ":minecraft."): n for name, n in totals.items()}


def story(steps, seed=0, start=START):
    """The lines of one telling of STORY over `steps` ticks (20 or more), and each one's scene."""
    rng = np.random.default_rng(seed)
    totals, held = Counter(LIFETIME), Counter()
    lines, scenes, at = [], [], 0
    for tick in range(steps):
        began = tick * len(STORY) // steps != at
        if began:
            totals.update(STORY[at][1])
            held.update(STORY[at][2])
            at += 1
        scene, (dx, dy) = STORY[at][0], rng.integers(-20, 21, 2).tolist()
        hands = {
            "walk": {"keys": ["w"], "dx": dx},
            "chop": {"buttons": [0], "new": [0] * began},
            "craft": {"buttons": [0] * (tick % 2), "dx": dx, "dy": dy, "x": 640.0 + 5 * dx},
            "place": {"buttons": [1], "new": [1] * began},
            "idle": {},
        }[scene]
        totals["custom:play_one_minute"] += 1
        record = line(
            **hands,
            isGuiOpen=scene == "craft",
            tick=tick,
            milli=round(start.timestamp() * 1000) + 50 * tick,
            inventory=[{"type": item, "quantity": n} for item, n in (+held).items()],
            stats=stats(totals),
        )
        lines.append(record)
        scenes.append(scene)
    return lines, scenes


def picture(tick, scene="walk", size=(360, 640)):
    """A flat colour, with the tick's last 10 bits as stripes along the top."""
    frame = np.empty((*size, 3), np.uint8)
    frame[:] = _COLOURS[scene]
    bits = tick >> (np.arange(size[1]) * 10 // size[1]) & 1
    frame[: size[0] // 4] = 255 * bits[:, None]
    return frame


def ticks_of(frames):
    """Read back the numbers that `picture` drew, at any size and after lossy coding."""
    height, width = frames.shape[1:3]
    bits = frames[:, height // 8, (np.arange(10) * 2 + 1) * width // 20, 1] > 127
    return (bits @ 2 ** np.arange(10)).tolist()


def write_video(path, frames, rate=20, preset="ultrafast", index_first=True):
    """H.264. With its index first, a file that is cut short can still be opened."""
    options = {"movflags": "faststart"} if index_first and isinstance(path, Path) else {}
    target = str(path) if isinstance(path, Path) else path
    with av.open(target, "w", format="mp4", options=options) as container:
        stream = container.add_stream("libx264", rate=rate, options={"preset": preset})
        stream.thread_count = 1
        for i, frame in enumerate(frames):
            if not i:
                stream.height, stream.width = frame.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())


def write_lines(path, lines):
    path.write_text("".join(json.dumps(record) + "\n" for record in lines), encoding="utf-8")


def write_play(folder, steps=320, segments=1, player=PLAYER, start=START, seed=0, size=(72, 128)):
    """Write one telling of STORY as consecutive segments of `steps` ticks; return their videos.

    The real `size` is (360, 640). Give each stretch of play its own `player`.
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    lines, scenes = story(steps * segments, seed, start)
    videos = []
    for first in range(0, len(lines), steps):
        time = start + timedelta(seconds=first / 20)
        videos.append(folder / f"{player}-{time:%Y%m%d-%H%M%S}.mp4")
        ticks = [*range(first, first + steps), first + steps - 1]  # the last frame is repeated
        write_video(videos[-1], (picture(t, scenes[t], size) for t in ticks))
        own = [{**record, "tick": i} for i, record in enumerate(lines[first : first + steps])]
        write_lines(videos[-1].with_suffix(".jsonl"), own)
    return videos
