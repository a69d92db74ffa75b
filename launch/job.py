"""What a training stage hands to the loop."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from torch import Tensor, nn


class Job(Protocol):
    """One stage's model and data.

    `model(batch)` returns a dict. Its "loss" is a scalar: the mean over the batch's examples of a
    quantity that does not depend on how examples are grouped, so that ranks and accumulated passes
    can simply be averaged. Every other entry is a metric, a detached tensor `[sum, count]`.
    """

    @property
    def model(self) -> nn.Module: ...

    @property
    def inputs(self) -> dict[str, Any]:
        """The data and settings that decide the result, as JSON. A resumed run must match them."""

    @property
    def validation_size(self) -> int: ...

    def parameter_groups(self) -> list[dict[str, Any]]:
        """The optimiser's groups. One without "lr" takes `train.lr`."""

    def batch(self, indices: Sequence[int], validation: bool) -> dict[str, Any]:
        """Build examples on the CPU, as a pure function of their indices.

        Training indices count up from 0 without end, and the job does the shuffling, so the
        loader's position is just the step. Validation indices are below `validation_size`.
        """

    def export(self, state: dict[str, Tensor], folder: Path, metrics: dict[str, float]) -> None:
        """Write the trained model from its whole parameters and buffers, less the frozen ones."""
