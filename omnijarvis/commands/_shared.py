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
PresetArgument = Annotated[str, typer.Argument(help="A preset's name, or a YAML file.")]
Overrides = Annotated[
    list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Changes to the preset.")
]
DataOption = Annotated[
    list[Path] | None, typer.Option("--data", help="Datasets, and JSONL files of conversations.")
]
# Launchers pass it; the rank is read from the environment.
LocalRankOption = Annotated[int, typer.Option("--local_rank", "--local-rank", hidden=True)]
GuidanceOption = Annotated[
    float | None, typer.Option(min=0, help="How far to push actions from the code-free ones.")
]


def report(result: Any, as_json: bool, show: Callable[[Any], None]) -> None:
    if as_json:
        print(json.dumps(result, indent=1))
    else:
        show(result)


def show_fields(result: dict[str, Any], indent: str = "") -> None:
    for name, value in result.items():
        if isinstance(value, dict):
            print(f"{indent}{name}:")
            show_fields(value, indent + "  ")
        else:
            print(printable(f"{indent}{name}: {f'{value:.4g}' if type(value) is float else value}"))


def printable(text: str) -> str:
    """Text from a user, a file or a model, with nothing left that a terminal would obey."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def split_arguments(
    data: list[Path] | None, rest: list[str] | None
) -> tuple[list[Path], list[str]]:
    """`--data A B key=value` leaves B among the loose arguments: tell it from the settings."""
    more = [word for word in rest or () if data and ("=" not in word or Path(word).exists())]
    return [*(data or ()), *map(Path, more)], [word for word in rest or () if word not in more]
