"""Checkpoints: `checkpoints/step-N/` holds safetensors and JSON, and appears whole or not at all.

Random state, the schedule and the loader's position are functions of the seed and the step, so
the step restores them.
"""

import re
import shutil
from contextlib import ExitStack
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import atomic, read_record, write_json
from omnijarvis.launch import ranks
from omnijarvis.launch.engine import Engine

FORMAT = 1


class Checkpoints:
    def __init__(self, run_folder: Path, keep: int) -> None:
        self.folder, self.keep = run_folder / "checkpoints", keep

    def path(self, step: int) -> Path:
        return self.folder / f"step-{step:07d}"

    def steps(self) -> list[int]:
        names = (re.fullmatch(r"step-(\d{7,})", path.name) for path in self.folder.glob("step-*"))
        return sorted(int(name[1]) for name in names if name)

    def losses(self) -> dict[int, float]:
        """The validation loss of each checkpoint that has one."""
        records = {s: read_record(self.path(s) / "state.json", FORMAT) for s in self.steps()}
        return {s: r["val_loss"] for s, r in records.items() if r.get("val_loss") is not None}

    def weights(self, step: int) -> dict[str, Tensor]:
        return _read(self.path(step) / "weights.safetensors")

    def moments(self, step: int, sharded: bool) -> dict[str, Tensor]:
        return _read(self.path(step) / f"optimizer-{ranks.rank() if sharded else 0}.safetensors")

    def save(self, engine: Engine, step: int, val_loss: float | None) -> None:
        """Every rank calls this. Rank 0 writes, and under ZeRO the others add their shards."""
        weights = engine.weights()
        with ExitStack() as publish:

            def begin() -> Path:
                # A finite loss can have a gradient that is not, and that must not become "latest".
                if not all(tensor.isfinite().all() for tensor in weights.values()):
                    raise diverged("A weight", step)
                draft = publish.enter_context(atomic(self.path(step)))
                draft.mkdir()
                _write(weights, draft / "weights.safetensors")
                state = {"format": FORMAT, "step": step, "val_loss": val_loss}
                write_json(draft / "state.json", state)
                return draft

            draft = ranks.on_first(begin)
            if engine.sharded or ranks.rank() == 0:
                _write(engine.moments(), draft / f"optimizer-{ranks.rank()}.safetensors")
            ranks.barrier()
        ranks.on_first(self.prune)

    def prune(self) -> None:
        """Delete all but the latest and the best, and whatever a kill left half written."""
        losses = self.losses()
        best = min(losses, key=losses.__getitem__, default=None)
        for step in self.steps()[: -self.keep]:
            if step != best:
                # Renamed first, so that a kill leaves no half of one under a checkpoint's name.
                self.path(step).rename(self.folder / f".{step}.partial")
        for leftover in self.folder.glob(".*.partial"):
            shutil.rmtree(leftover)


def diverged(what: str, step: int) -> UserError:
    return UserError(
        f"{what} is not finite at step {step}; earlier checkpoints are intact. "
        "Train again with a lower train.lr, or with train.precision=fp32."
    )


def _write(tensors: dict[str, Tensor], path: Path) -> None:
    try:
        save_file(tensors, path)
    except SafetensorError as error:
        raise UserError(
            f"Cannot save a checkpoint ({error}). Free some space, then add --resume."
        ) from None


def _read(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except (SafetensorError, FileNotFoundError) as error:
        raise UserError(
            f"{path} is damaged ({error}). Delete {path.parent} to resume from the one before."
        ) from None
