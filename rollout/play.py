"""Carrying out one instruction, or imitating one clip, from start to end."""

from collections.abc import Sequence
from typing import Any

from omnijarvis.rollout.realtime import Clock
from omnijarvis.rollout.session import Session
from omnijarvis.vla.pieces import Code
from omnijarvis.worlds.tasks import Task


def play(
    session: Session,
    instruction: str | None,
    seed: int,
    steps: int | None = None,
    codes: Sequence[Code] = (),
    clock: Clock | None = None,
) -> dict[str, Any]:
    """Play until the task is done or asked about, the steps run out or the episode ends."""
    task = session.wording.understand(instruction) if instruction else None
    session.reset(seed, task.start if task else None)
    if task and task.start:
        start = ", ".join(f"{item} {count}" for item, count in task.start.items())
        session.tell("note", f"As in evaluation, this task starts with {start}.")
    if instruction:
        session.instruct(instruction, codes)
    else:
        session.follow(codes, "clip")
    if clock:
        session.warm_up()
        session.pilot.collect(patience=None)
        clock.restart()
    limit, progress = steps or (task or Task).steps, session.progress
    while session.steps < limit and not (session.over or session.mind.question):
        if progress and progress.done:
            break
        if clock:
            with clock.tick() as spare:
                session.step(spare)
        else:
            session.step()
    result = session.summary()
    if clock:
        on_time = clock.met / clock.ticks if clock.ticks else None
        result |= {"tick_rate": 1 / clock.period, "on_time": on_time, "waited": session.waited}
    return result
