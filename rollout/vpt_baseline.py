"""OpenAI's VPT as released, as a player to compare with. It cannot read the instruction."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.frames import fit
from omnijarvis.decoder_policy.policy import State
from omnijarvis.decoder_policy.vpt import VptPolicy, uncoded
from omnijarvis.launch.devices import pick_device, pick_dtype
from omnijarvis.rollout.players import QuickPlayer
from omnijarvis.rollout.runner import Seat
from omnijarvis.worlds.minecraft.spec import MINECRAFT


def find_pair(name: str) -> tuple[Path, Path]:
    """`A.model,B.weights`, or either file where the two differ only in their endings."""
    given = Path(name).expanduser()
    if given.is_file() or "," not in name:
        return given.with_suffix(".model"), given.with_suffix(".weights")
    model, found, weights = name.partition(".model,")
    if not found:
        raise UserError(f"Name VPT's two files as A.model,B.weights, not as {name!r}.")
    return Path(f"{model}.model").expanduser(), Path(weights).expanduser()


class VptPlayer(QuickPlayer):
    spec = MINECRAFT

    def __init__(self, name: str, device: str | None = None) -> None:
        self.device, pair = pick_device(device), find_pair(name)
        self.policy = VptPolicy.from_pair(*pair, self.spec).to(self.device).eval()
        digests = []
        for path in pair:
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest()[:16])
        dtype = pick_dtype(self.device) if self.device.type == "cpu" else torch.float32
        self.identity = {"player": "vpt", "weights": "-".join(digests), "precision": str(dtype)}
        self.states: dict[Seat, State] = {}
        self.rngs: dict[Seat, np.random.Generator] = {}

    def join(self, seat: Seat) -> None:
        self.states[seat] = self.policy.initial_state(1)
        self.rngs[seat] = np.random.default_rng(seat.trial.seed)

    def act(self, seats: Sequence[Seat]) -> list[Any]:
        # One at a time: few games fit on a machine, and batching would copy each one's memory.
        return [self._act(seat) for seat in seats]

    def leave(self, seat: Seat) -> dict[str, Any]:
        del self.states[seat], self.rngs[seat]
        return {}

    def _act(self, seat: Seat) -> Any:
        frame = torch.tensor(fit(seat.frame, self.spec.frame_size)[None], device=self.device)
        prediction, self.states[seat] = self.policy.step(uncoded(frame), self.states[seat])
        heads = (logits[0].cpu().numpy() for logits in prediction.logits)
        classes = [(head + self.rngs[seat].gumbel(size=len(head))).argmax() for head in heads]
        return self.spec.actions.decode(np.array(classes))
