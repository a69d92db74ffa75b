"""Run the benchmarks: `python -m benchmarks [NAME…] [--json]`."""

import importlib
import pkgutil
import sys
from contextlib import redirect_stdout
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

import benchmarks
from omnijarvis.commands._shared import JsonOption, report
from omnijarvis.configs.progress import say

MODULES = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if not module.ispkg]
# A module named after a keyword ends in an underscore.
NAMES = {m.rstrip("_").replace("_", "-"): m for m in MODULES if m != "harness" and m[0] != "_"}


def main(
    names: Annotated[list[str] | None, typer.Argument(help=f"Of {', '.join(NAMES)}.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Measure omnijarvis beside its peers. With no name, run every benchmark."""
    if unknown := sorted(set(names or ()) - set(NAMES)):
        raise typer.BadParameter(f"{', '.join(unknown)}. Choose from {', '.join(NAMES)}.")
    rows = []
    for name in names or NAMES:
        say(f"Running {name}")
        with redirect_stdout(sys.stderr):  # peers print, and standard output holds the results
            results = importlib.import_module(f"benchmarks.{NAMES[name]}").run()
        rows += [{"benchmark": name, **row} for row in results]
    report(rows, as_json, show)


def show(rows: list[dict[str, Any]]) -> None:
    columns = ("benchmark", "name", "ours", "peer", "unit", "ratio")
    table = Table(*columns, "details", box=None)
    for row in rows:
        details = ", ".join(f"{key} {cell(row[key])}" for key in row if key not in columns)
        table.add_row(*(Text(cell(row.get(key))) for key in columns), Text(details))
    Console().print(table)


def cell(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else "" if value is None else str(value)


if __name__ == "__main__":
    typer.run(main)
