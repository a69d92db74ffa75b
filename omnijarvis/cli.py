"""The `omnijarvis` command."""

import importlib
import pkgutil
import sys

import typer

from omnijarvis import commands
from omnijarvis.configs.errors import UserError
from omnijarvis.launch import ranks


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Train, evaluate and steer an OmniJARVIS agent.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        if not module.name.startswith("_"):
            command = importlib.import_module(f"{commands.__name__}.{module.name}").command
            app.command(module.name.rstrip("_"))(command)
    return app


def main() -> None:
    with ranks.safe_exit():
        try:
            build_app()(prog_name="omnijarvis")
        except (UserError, OSError) as error:
            print(f"error: {error}", file=sys.stderr)
            sys.exit(1)
