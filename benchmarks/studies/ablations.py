"""Train and evaluate small agents that each lack one part.

python -m benchmarks.studies.ablations [NAME…] --out DIR
"""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from omnijarvis.configs.files import read_json
from omnijarvis.configs.settings import load_settings
from omnijarvis.pipeline import run_pipeline
from omnijarvis.rollout.brain import Brain
from omnijarvis.rollout.evaluate import evaluate, make_trials, suite_tasks
from omnijarvis.rollout.players import AgentPlayer, world_for
from omnijarvis.rollout.runner import Seat

PRESET = str(Path(__file__).with_name("ablation.yaml"))
SEEDS, FIRST_SEED = 30, 1000
TASKS = {
    "atomic": ("wood", "stone"),
    "programmatic": ("wood_pickaxe", "stone_pickaxe"),
    "crafter": (),
}
ABLATIONS = {
    "whole": (),
    "no-thought": ("sequence.thought=false",),
    "no-memory": ("sequence.memory=false",),
    "no-image": ("sequence.image=false",),
    "no-tokens": ("loss.code_dropout=1", "vla.steps=1"),  # its LM is never asked
    "no-event-loss": ("loss.events=0", "loss.intent=0"),
    "full-chunks": (
        "chunk.end_early=false",
        "chunk.window=128",
        "data.span=128",
        "tokenizer.batch_size=8",
    ),
    "quarter-data": ("collect.episodes=125",),
}


class Unguided(AgentPlayer):
    """The decoder with no code."""

    def think(self, seats: Sequence[Seat]) -> list[Any]:
        minds = [self.minds[seat] for seat in seats]
        for mind in minds:
            mind.body.command(None)
            mind.due = False
        return self.brain.act(minds)


def train(name: str, out: Path) -> Path:
    """What an ablation has in common with the whole agent is made once."""
    changes, whole, folder = ABLATIONS[name], out / "whole", out / name
    sections = {change.partition(".")[0] for change in changes}
    data = []
    if changes and "collect" not in sections:
        run_pipeline(load_settings(PRESET), whole, until="tokenizer")
        data = [whole / "data"]
    if sections == {"sequence"} and not folder.exists():
        shutil.copytree(
            whole, folder, ignore=shutil.ignore_patterns("data", "vla", "eval", "agent.json")
        )
    run_pipeline(load_settings(PRESET, changes), folder, data, until="vla")
    return folder


def measure(name: str, folder: Path) -> dict[str, Any]:
    brain = Brain(folder)
    world = world_for(brain.spec, None)
    tasks = [task for suite, names in TASKS.items() for task in suite_tasks(world, suite, names)]
    player = (Unguided if name == "no-tokens" else AgentPlayer)(brain)
    result = evaluate(world, player, make_trials(world, tasks, SEEDS, FIRST_SEED), folder / "eval")
    return result["tasks"] | {
        "validation": read_json(folder / "agent.json")["training"]["validation"]
    }


def main(
    out: Annotated[Path, typer.Option(help="Run it again to pick up where it stopped.")],
    names: Annotated[list[str] | None, typer.Argument(help=f"Of {', '.join(ABLATIONS)}.")] = None,
) -> None:
    if unknown := set(names or ()) - set(ABLATIONS):
        raise typer.BadParameter(f"{', '.join(unknown)}. Choose from {', '.join(ABLATIONS)}.")
    for name in names or ABLATIONS:
        print(json.dumps({name: measure(name, train(name, out))}), flush=True)


if __name__ == "__main__":
    typer.run(main)
