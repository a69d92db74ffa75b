from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.clips import read_clip
from omnijarvis.data_pipeline.drawing import Caption, draw
from omnijarvis.data_pipeline.film import Film
from omnijarvis.worlds.registry import load_world

SPEC = load_world("crafter").spec
STEPS = 14


def frames(count=STEPS):
    """A bar that moves four pixels a step."""
    made = np.full((count, 64, 64, 3), (20, 140, 30), np.uint8)
    for step, frame in enumerate(made):
        frame[:, 4 * step : 4 * step + 4] = 240
    return made


def steps_shown(path, spec=SPEC):
    return [int(frame[..., 0].mean(0).argmax()) // 4 for frame in read_clip(path, spec)]


def write_raw(path, pictures, rate, size):
    pictures = [cv2.resize(p, size, interpolation=cv2.INTER_NEAREST) for p in pictures]
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate, {"preset": "ultrafast"})
        stream.width, stream.height = size
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("name", ["영상 1.mp4", "a.GIF"])
def test_the_game_picture_comes_back_from_a_captioned_video(tmp_path, name):
    played = np.concatenate([frames(), frames()[-1:]])  # a still step is a step too
    with Film(tmp_path / name, SPEC.tick_rate) as film:
        for step, frame in enumerate(played):
            film.add(frame, Caption("get wood", "Next, chop.", (1, 2, 3, 4, 0), "", f"step {step}"))
    back = np.stack(list(read_clip(tmp_path / name, SPEC)))
    assert len(back) == len(played) + name.endswith("GIF")  # which lingers on its last frame
    assert np.abs(back[: len(played)].astype(int) - played).mean() < 3


@pytest.mark.parametrize(
    ("rate", "shown_for", "size"),
    [
        (5, 1, (64, 64)),
        (2, 1, (64, 64)),
        (30, 1, (320, 180)),
        (30, 6, (128, 128)),
        (24, 4.8, (96, 96)),
    ],
)
def test_a_slow_world_gets_one_frame_a_step_however_it_was_filmed(tmp_path, rate, shown_for, size):
    shown = frames()[(np.arange(int(STEPS * shown_for)) / shown_for).astype(int)]
    assert steps_shown(write_raw(tmp_path / "a.mp4", shown, rate, size)) == list(range(STEPS))


def test_a_smooth_world_is_read_by_time(tmp_path):
    smooth = replace(SPEC, tick_rate=20)
    assert steps_shown(write_raw(tmp_path / "a.mp4", frames(), 60, (64, 64)), smooth) == [
        1,
        4,
        7,
        10,
        13,
    ]
    slow = steps_shown(write_raw(tmp_path / "b.mkv", frames(3), 10, (64, 64)), smooth)
    assert slow == [0, 0, 1, 1, 2, 2]


def test_a_gif_that_merged_its_still_frames_keeps_their_steps(tmp_path):
    order = [0, 1, 2, 2, 2, 3, 4, 5]
    first, *rest = map(Image.fromarray, frames()[order])
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=100)
    assert steps_shown(tmp_path / "a.gif") == order


@pytest.mark.parametrize("name", ["a.mp4", "a.gif"])
def test_what_is_not_a_video_is_refused(tmp_path, name):
    with pytest.raises(UserError, match="no file"):
        next(read_clip(tmp_path / name, SPEC))
    (tmp_path / name).write_text("not a video")
    with pytest.raises(UserError, match="another copy"):
        next(read_clip(tmp_path / name, SPEC))


def test_a_video_replaces_nothing_unasked_or_unfinished(tmp_path):
    (path := tmp_path / "a.mp4").write_text("mine")
    with pytest.raises(UserError, match="already exists"):
        Film(path, 5)
    with pytest.raises(UserError, match="not a folder"):
        Film(path / "b.mp4", 5)
    with pytest.raises(KeyError), Film(path, 5, overwrite=True) as film:
        film.add(frames()[0], Caption())
        raise KeyError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_each_part_of_a_caption_is_drawn_and_none_covers_the_picture():
    frame, long = frames()[0], "a very long text " * 60
    blank = draw(frame, Caption(), 320)
    parts = dict.fromkeys(("task", "thought", "events", "status"), long) | {"tokens": (1,) * 12}
    for part, value in parts.items():
        changed = (draw(frame, Caption(**{part: value}), 320) != blank).any(-1)
        assert changed[:, 320:].any() and not changed[:, :320].any()
