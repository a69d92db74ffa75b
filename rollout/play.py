"""Carrying out one instruction, or imitating one clip, from start to end."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.drawing import Caption
from omnijarvis.data_pipeline.film import Film
from omnijarvis.rollout.realtime import Clock
from omnijarvis.rollout.runner import Player, Seat, Trial, run
from omnijarvis.rollout.session import Session
from omnijarvis.vla.pieces import Code
from omnijarvis.worlds.tasks import Task
from omnijarvis.worlds.wording import Wording
from omnijarvis.worlds.world import World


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


def play_baseline(
    player: Player, world: World, instruction: str, seed: int, steps: int | None, film: Film | None
) -> dict[str, Any]:
    """The same for a player that reads no text, so the world must know the task."""
    if not (task := Wording(world).understand(instruction)):
        raise UserError(f"A baseline needs a task that {world.spec.name} can judge. Reword it.")

    def watch(seat: Seat) -> None:
        if film:
            film.add(seat.frame, Caption(instruction, status=f"step {seat.steps}"))

    trial = Trial(replace(task, steps=steps or task.steps), instruction, seed)
    with film or nullcontext():
        ((_, result),) = run(world, player, [trial], watch=watch)
    if "crash" in result:
        raise UserError(f"The game crashed: {result['crash']}")
    about = {"world": world.spec.name, "seed": seed, "instruction": instruction}
    return about | result | {"question": None, "decisions": []}
