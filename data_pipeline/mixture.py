"""Several datasets as one source: the split, and drawing episodes by weight."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from omnijarvis.configs.data import DataSettings
from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.store import Episode, open_dataset


class Mixture:
    def __init__(self, paths: Sequence[Path], settings: DataSettings) -> None:
        self.datasets = [open_dataset(path) for path in paths]
        self.spec = self.datasets[0].spec
        weights = settings.weights or (None,) * len(paths)
        if len(weights) != len(paths):
            raise UserError(f"data.weights has {len(weights)} numbers for {len(paths)} datasets.")
        self.training: list[Episode] = []
        self.validation: list[Episode] = []
        shares: list[float] = []
        for dataset, weight in zip(self.datasets, weights, strict=True):
            self.spec.require_same(dataset.spec, f"The dataset {dataset.path}")
            kept = [e for e in dataset if not e.held_out(settings.validation)]
            self.validation += [e for e in dataset if e.held_out(settings.validation)]
            self.training += kept
            scale = 1 if weight is None else weight / max(sum(e.steps for e in kept), 1)
            shares += [episode.steps * scale for episode in kept]
        if not self.training or not self.validation:
            raise UserError(
                f"Too few episodes to split: {len(self.training)} for training and "
                f"{len(self.validation)} for validation. Record more, or change data.validation "
                f"from {settings.validation}."
            )
        self.shares = np.array(shares) / sum(shares)  # of each training episode

    @property
    def episodes(self) -> list[Episode]:
        return self.training + self.validation

    @property
    def fingerprints(self) -> list[str]:
        return [dataset.fingerprint for dataset in self.datasets]


def draw(cumulative: np.ndarray, rng: np.random.Generator) -> int:
    """An index, by the weights whose running sum is given."""
    return int(np.searchsorted(cumulative, rng.random() * cumulative[-1], side="right"))
