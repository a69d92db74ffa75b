"""`omnijarvis ask`"""

from pathlib import Path
from typing import Annotated

import typer

from omnijarvis.commands._shared import AgentOption, DeviceOption, JsonOption, printable, report
from omnijarvis.configs.errors import UserError


def command(
    question: Annotated[list[str], typer.Argument(help="Such as: how do I make a torch")],
    agent: AgentOption = "minecraft",
    image: Annotated[Path | None, typer.Option(help="A screenshot to ask about.")] = None,
    open_book: Annotated[
        bool, typer.Option("--open-book/--closed-book", help="Look up what the question names.")
    ] = True,
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Ask an agent a question about its game."""
    if not (text := " ".join(question).strip()):
        raise UserError('The question is empty. Try: omnijarvis ask "How do I make a torch?"')

    from omnijarvis.qa_eval.respondents import read_picture

    frame = read_picture(image) if image else None

    from omnijarvis.rollout.agent import Agent

    answer = Agent.load(agent, device=device).ask(text, image=frame, open_book=open_book)
    report({"question": text, "answer": answer}, as_json, lambda _: print(printable(answer)))
