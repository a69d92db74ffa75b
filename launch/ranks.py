"""Sharing work among the processes that a launcher started.

With one process nothing here imports torch. With several, they connect at the first call that
communicates, and every rank must make those calls in the same order.
"""

from __future__ import annotations

import atexit
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeVar

from omnijarvis.configs.errors import UserError

if TYPE_CHECKING:
    from torch import Tensor

T = TypeVar("T")

# Long, because ranks wait while one annotates or exports. A dead rank is noticed without it.
PATIENCE = timedelta(hours=6)


def launched() -> bool:
    """Whether deepspeed, torchrun or accelerate started this process as a rank."""
    return "LOCAL_RANK" in os.environ


def rank() -> int:
    return int(os.environ.get("RANK", 0)) if launched() else 0


def size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1)) if launched() else 1


def share(items: Sequence[T]) -> Sequence[T]:
    """This rank's items. The shares are disjoint, cover all, and differ in length by 1 at most."""
    return items[rank() :: size()]


@contextmanager
def safe_exit() -> Iterator[None]:
    """End a rank with its exit status and exit handlers, but without tearing Python down.

    Gloo's threads outlive `destroy_process_group` while DeepSpeed holds a group. One that frees a
    tensor during the teardown aborts the process, and the launcher calls a finished run failed.
    """
    status = 1

    def leave() -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)

    if launched():
        atexit.register(leave)  # handlers that are registered later run before it
    try:
        yield
        status = 0
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
        raise


def connect() -> None:
    import torch
    from torch import distributed

    if not launched() or distributed.is_initialized():
        return
    if torch.cuda.is_available():
        distributed.init_process_group("cpu:gloo,cuda:nccl", timeout=PATIENCE)
        return
    distributed.init_process_group("gloo", timeout=PATIENCE)
    atexit.register(distributed.destroy_process_group)  # for scripts without `safe_exit`
    if "OMP_NUM_THREADS" not in os.environ:
        neighbours = int(os.environ.get("LOCAL_SIZE", os.environ.get("LOCAL_WORLD_SIZE", 1)))
        torch.set_num_threads(max(1, torch.get_num_threads() // neighbours))


def gather(value: T) -> list[T]:
    """Every rank's `value`, in the order of the ranks."""
    if size() == 1:
        return [value]
    from torch import distributed

    connect()
    values = [value] * size()
    distributed.all_gather_object(values, value)
    return values


def barrier() -> None:
    gather(None)


def on_first(work: Callable[[], T]) -> T:
    """Run `work` on rank 0 alone. Every rank gets its result, or its refusal."""
    result: Any = None
    refusal = None
    if rank() == 0:
        try:
            result = work()
        except (UserError, OSError) as error:
            refusal = error
    result, refusal = gather((result, refusal))[0]
    if refusal:
        raise refusal
    return result


def all_sum(tensor: Tensor) -> Tensor:
    """The sum of `tensor` over the ranks, through which gradients flow back to each of them."""
    if size() == 1:
        return tensor
    from omnijarvis.launch.collective import AllSum

    connect()
    return AllSum.apply(tensor)
