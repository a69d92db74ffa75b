"""One step of the VPT decoder, from a frame to a sampled action, against MineStudio's."""

import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
import torch

from benchmarks.harness import alternate, row
from omnijarvis.decoder_policy.vpt import VptPolicy, uncoded
from omnijarvis.launch.devices import pick_dtype
from omnijarvis.worlds.child import ChildGame
from omnijarvis.worlds.minecraft.clients import client_python
from omnijarvis.worlds.minecraft.spec import MINECRAFT

STEPS = 25  # a round; six rounds go past the 128 frames of memory
MAX_DISTANCE = 0.01  # the share of probability that our precision may move


def peer() -> ChildGame:
    script = Path(__file__).with_name("_minestudio_vpt.py")
    return ChildGame("MineStudio's VPT", client_python("minestudio"), script)


def stepper(policy: VptPolicy) -> Callable[[np.ndarray], torch.Tensor]:
    """A function that steps through (T, H, W, 3) frames and gives (T, 8762) log-probabilities."""
    state = policy.eval().initial_state(1)

    @torch.inference_mode()
    def play(frames: np.ndarray) -> torch.Tensor:
        nonlocal state
        rows = []
        for frame in torch.from_numpy(frames):
            prediction, state = policy.step(uncoded(frame[None]), state)
            heads = [logits.log_softmax(-1) for logits in prediction.logits]
            for head in heads:
                torch.multinomial(head.exp(), 1)  # the peer samples too
            rows.append(torch.cat(heads, -1))
        return torch.cat(rows)

    return play


def distance(ours: torch.Tensor, theirs: bytes) -> float:
    """The largest total variation distance between two heads' distributions at any step."""
    other = torch.frombuffer(bytearray(theirs), dtype=torch.float32).view_as(ours)
    heads = (ours.exp() - other.exp()).abs().split(list(MINECRAFT.actions.heads), -1)
    return max(head.sum(-1).max().item() / 2 for head in heads)


def measure(scale: int, folder: Path, game: ChildGame) -> dict:
    stem, file, threads = folder / "vpt", folder / "frames.npy", torch.get_num_threads()
    frames = np.random.default_rng(0).integers(256, size=(STEPS, 128, 128, 3), dtype=np.uint8)
    np.save(file, frames)
    game.call("create", 600, scale=scale, stem=str(stem), threads=threads)
    pair = stem.with_suffix(".model"), stem.with_suffix(".weights")
    play = stepper(VptPolicy.from_pair(*pair, MINECRAFT))
    ours, theirs = [], []
    times = alternate(
        lambda: ours.append(play(frames)),
        lambda: theirs.append(game.call("play", 600, frames=str(file))[1]),
    )
    moved = max(map(distance, ours, theirs))
    if moved > MAX_DISTANCE:
        raise AssertionError(f"The two networks' action distributions differ by {moved}.")
    details = {"threads": threads, "dtype": str(pick_dtype(torch.device("cpu"))), "distance": moved}
    return row("policy", *(t / STEPS for t in times), size=f"VPT {scale}x", **details)


def run() -> list[dict]:
    with tempfile.TemporaryDirectory() as folder, closing(peer()) as game:
        return [measure(scale, Path(folder), game) for scale in (1, 2)]
