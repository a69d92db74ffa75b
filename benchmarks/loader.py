"""Shuffled 128-step windows of frames and coded actions, against MineStudio's RawDataset.

Each side reads its own format, made by its own converter from the same recordings. MineStudio
spreads a window over threads; we give a window to each core, as training's loader workers do.
"""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil

from benchmarks._recordings import clips, write_recordings
from benchmarks.harness import alternate, row
from omnijarvis.data_pipeline.importers.run import import_recordings
from omnijarvis.data_pipeline.parallel import cores
from omnijarvis.data_pipeline.store import open_dataset
from omnijarvis.worlds.child import ChildGame
from omnijarvis.worlds.keyboard_mouse import BUTTONS
from omnijarvis.worlds.minecraft.clients import client_python

WINDOW = 128
MAX_BYTES = 6000  # a frame
# Grey levels, between means of 8 x 8 pixels: MineStudio smooths as it resizes, and VPT does not.
# On real play the two sides differ by under 3, and by 6 or more if one is a frame late.
MAX_DIFFERENCE = 4


def cpu_time() -> float:
    """Seconds that this process and the peer's have computed."""
    children = psutil.Process().children(recursive=True)
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in children)


def measure(folder: Path, sources: list[Path], kind: str, count: int, game: ChildGame) -> dict:
    write_recordings(folder / "in", sources, count, 1)
    import_recordings([folder / "in"], folder / "ours")
    dataset = open_dataset(folder / "ours")
    episodes = {episode.name: episode for episode in dataset}
    for name, episode in episodes.items():
        flat = episode.log().actions
        buttons = dict(zip(BUTTONS, flat[:, :-2].T.astype(np.int64), strict=True))
        np.savez(folder / f"{name}.npz", camera=flat[:, -2:], **buttons)
    places, _ = game.call(
        "convert",
        1800,
        videos=[str(folder / "in" / f"{name}.mp4") for name in episodes],
        actions=[str(folder / f"{name}.npz") for name in episodes],
        root=str(folder / "peer"),
        window=WINDOW,
    )
    # Its converter drops an episode's last frames, up to 31, and it pads a short window.
    whole = [i for i, (name, at) in enumerate(places) if at + WINDOW + 31 <= episodes[name].steps]
    order = np.random.default_rng(0).permutation(whole).tolist()

    def window(index: int) -> tuple[np.ndarray, np.ndarray]:
        episode, start = episodes[places[index][0]], places[index][1]
        actions = episode.log().actions[start : start + WINDOW]
        return episode.frames(start, start + WINDOW), dataset.spec.actions.encode(actions)

    def ours() -> None:
        with ThreadPoolExecutor(cores()) as pool:
            for _ in pool.map(window, order):
                pass

    def peer() -> None:
        game.call("read", 600, indexes=order)

    for index in order[:4]:
        heads, pixels = game.call("read", 600, indexes=[index])
        frames, classes = window(index)
        gaps = frames.ravel().astype(np.int16) - np.frombuffer(pixels, np.uint8)
        difference = np.abs(gaps.reshape(WINDOW, 16, 8, 16, 8, 3).mean((2, 4)))
        assert classes.T.tolist() == heads, "the actions differ"
        assert difference.mean() < MAX_DIFFERENCE, f"the frames differ by {difference.mean()}"
    summary = dataset.summary()
    assert summary["bytes"] <= MAX_BYTES * summary["steps"], "a frame takes too many bytes"

    our_cpu, peer_cpu = alternate(ours, peer, rounds=1, clock=cpu_time)
    return row(
        "loader",
        *(seconds / len(order) for seconds in alternate(ours, peer, rounds=3)),
        size=f"{len(order)} windows",
        video=kind,
        cpu_ratio=peer_cpu / our_cpu,
        bytes_a_frame=summary["bytes"] // summary["steps"],
    )


def run() -> list[dict]:
    script = Path(__file__).with_name("_minestudio_data.py")
    game = ChildGame("MineStudio's dataset", client_python("minestudio"), script)
    with tempfile.TemporaryDirectory() as scratch, closing(game):
        sources, kind = clips(Path(scratch))
        return [measure(Path(scratch, str(n)), sources, kind, n, game) for n in (2, 20)]
