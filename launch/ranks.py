"""Sharing work among the processes that a launcher started.

With one process nothing here imports torch. With several, they connect at the first call that
communicates, and every rank must make those calls in the same order.
"""

from __future__ import annotations

import atexit
import os
from collections.abc import Callable, Sequence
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


def connect() -> None:
    import torch
    from torch import distributed

    if launched() and not distributed.is_initialized():
        backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"
        distributed.init_process_group(backend, timeout=PATIENCE)
        atexit.register(
            lambda: distributed.is_initialized() and distributed.destroy_process_group()
        )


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
    from torch.distributed.nn.functional import all_reduce

    connect()
    return all_reduce(tensor)
