from pathlib import Path
from typing import Annotated

import typer

from omnijarvis.commands._shared import JsonOption, OutOption, report, show_fields


def command(
    agent: Annotated[str, typer.Argument(help="A shipped name, a folder or a Hub id.")],
    out: OutOption,
    results: Annotated[
        list[Path] | None,
        typer.Option(help="Saved output of `eval --json` or `qa --json`. May be given again."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write an agent's weights and model card to a folder that is ready for the Hub."""
    from omnijarvis.rollout.export import export_agent

    report(export_agent(agent, out, results or ()), as_json, show_fields)
