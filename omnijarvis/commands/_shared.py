"""Options and output that several commands share."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

AgentOption = Annotated[str, typer.Option("--agent", help="A shipped name, a folder or a Hub id.")]
WorldOption = Annotated[
    str | None, typer.Option("--world", help="A world's name, or module:factory.")
]
DeviceOption = Annotated[
    str | None, typer.Option("--device", help="cuda, mps or cpu. By default the best at hand.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
OutOption = Annotated[Path, typer.Option("--out", help="The folder to write.")]


def report(result: Any, as_json: bool, show: Callable[[Any], None]) -> None:
    if as_json:
        print(json.dumps(result, indent=1))
    else:
        show(result)
