"""Running the console: live on a terminal, or from a script."""

import sys
from collections.abc import Iterable
from functools import partial
from typing import Any

from omnijarvis.data_pipeline.drawing import tally
from omnijarvis.data_pipeline.memory import inventory_text
from omnijarvis.rollout.console.commands import Console
from omnijarvis.rollout.realtime import Clock
from omnijarvis.rollout.session import Session


def run_console(session: Session, seed: int, clock: Clock | None) -> dict[str, Any]:
    """With no clock, standard input is read as a script."""
    session.reset(seed)
    if clock:
        from omnijarvis.rollout.console.live import Live

        Live(Console(session), clock).run()
    else:
        run_script(session, (line.decode("utf-8-sig", "replace") for line in sys.stdin.buffer))
    return session.summary()


def run_script(session: Session, lines: Iterable[str]) -> None:
    """The world moves only on /step, and every decision is waited for, so a script repeats."""
    console = Console(session)
    for line in (part for text in lines for part in text.split("\r")):
        if not line.lstrip().startswith("#"):
            console.attempt(partial(console.obey, line))
        if console.finished:
            return
        if console.owed:
            while console.owed:
                console.attempt(console.step_owed)
            held = inventory_text(session.inventory, session.world.spec)
            events = tally(session.events) or "none"
            session.tell("note", f"At step {session.steps}. Inventory: {held}. Events: {events}.")
