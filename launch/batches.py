"""Which examples each rank gets, and building them ahead of time."""

import signal
import sys
from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch.utils.data import DataLoader, Dataset

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.train import TrainSettings
from omnijarvis.launch import ranks
from omnijarvis.launch.job import Job

GPU_WORKERS = 4


def pass_size(settings: TrainSettings) -> int:
    """How many examples one rank takes in one forward pass."""
    passes = settings.accumulation * ranks.size()
    if settings.batch_size % passes:
        raise UserError(
            f"train.batch_size is {settings.batch_size}, which does not divide among "
            f"{ranks.size()} rank(s) with train.accumulation={settings.accumulation}. "
            f"Make it a multiple of {passes}."
        )
    return settings.batch_size // passes


def parts(start: int, stop: int, each: int) -> Iterator[range]:
    """This rank's indices, pass by pass. All ranks get as many parts; the last may be empty."""
    for first in range(
        start + ranks.rank() * each, stop + ranks.rank() * each, each * ranks.size()
    ):
        yield range(first, min(first + each, stop))


def load(
    job: Job, indices: Iterable[Sequence[int]], workers: int | None, device: torch.device
) -> Generator[dict[str, Any]]:
    """The training batches for `indices`, in order."""
    if workers is None:
        workers = GPU_WORKERS if device.type == "cuda" and sys.platform == "linux" else 0
    if not workers:
        yield from map(partial(job.batch, validation=False), indices)
        return
    for batch in DataLoader(
        _Batches(job),
        batch_size=None,
        sampler=indices,
        num_workers=workers,
        collate_fn=_unchanged,
        pin_memory=device.type == "cuda",
        worker_init_fn=_outlive_sigterm,
        # Forked workers share the job's memory; spawned ones would each copy its model.
        multiprocessing_context="fork" if sys.platform == "linux" else None,
        generator=torch.Generator(),  # or starting the workers would draw from the step's stream
    ):
        if isinstance(batch, UserError):
            raise batch
        yield batch


class _Batches(Dataset):
    def __init__(self, job: Job) -> None:
        self.job = job

    def __getitem__(self, indices: Sequence[int]) -> dict[str, Any] | UserError:
        try:
            return self.job.batch(indices, validation=False)
        except UserError as error:
            return error  # raised here, it would arrive with a traceback in its message


def _unchanged(batch: Any) -> Any:
    return batch


def _outlive_sigterm(_: int) -> None:
    """Launchers signal every process, and a worker's death would stop its rank before it saves."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
