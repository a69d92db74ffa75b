"""Run a study: `python -m benchmarks.studies NAME… [--agent A] [--episodes N]`."""

import json
from typing import Annotated

import typer

from benchmarks.studies.behaviours import STUDIES, Study
from omnijarvis.commands._shared import AgentOption
from omnijarvis.rollout.brain import Brain


def main(
    names: Annotated[list[str], typer.Argument(help=f"Of {', '.join(STUDIES)}.")],
    agent: AgentOption = "crafter",
    episodes: int = 50,
) -> None:
    if unknown := set(names) - set(STUDIES):
        raise typer.BadParameter(f"{', '.join(unknown)}. Choose from {', '.join(STUDIES)}.")
    study = Study(Brain(agent), episodes)
    for name in names:
        print(json.dumps({name: STUDIES[name](study)}), flush=True)


if __name__ == "__main__":
    typer.run(main)
