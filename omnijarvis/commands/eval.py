from pathlib import Path
from typing import Annotated

import typer

from omnijarvis.commands._shared import (
    DeviceOption,
    GuidanceOption,
    JsonOption,
    LocalRankOption,
    WorldOption,
    report,
)


def command(
    suite: Annotated[str, typer.Argument(help="atomic, programmatic or crafter.")],
    agent: Annotated[
        str, typer.Option(help="An agent, `teacher`, `random` or VPT's .weights file.")
    ] = "crafter",
    world: WorldOption = None,
    episodes: Annotated[
        int | None, typer.Option(min=1, help="For each task: 50, or 100 if there is only one.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Where in the evaluation seeds to begin.")] = 0,
    wording: Annotated[str, typer.Option(help="unseen, seen or plain instructions.")] = "unseen",
    task: Annotated[list[str] | None, typer.Option(help="Only this task of the suite.")] = None,
    out: Annotated[Path, typer.Option(help="Where episodes are saved.")] = Path("runs/eval"),
    guidance: GuidanceOption = None,
    device: DeviceOption = None,
    as_json: JsonOption = False,
    local_rank: LocalRankOption = 0,
) -> None:
    """Measure an agent on a suite of tasks. A stopped run goes on where it left off."""
    from omnijarvis.configs.files import fingerprint
    from omnijarvis.configs.progress import say
    from omnijarvis.launch import ranks
    from omnijarvis.rollout.evaluate import evaluate, make_trials, suite_tasks
    from omnijarvis.rollout.players import load_player
    from omnijarvis.rollout.report import chart_achievements, show_evaluation

    player, loaded = load_player(agent, world, device, guidance)
    tasks = suite_tasks(loaded, suite, task or ())
    count = episodes or (100 if len(loaded.suites[suite]) == 1 else 50)
    result = evaluate(loaded, player, make_trials(loaded, tasks, count, seed, wording), out)
    if ranks.rank():
        return
    for row in result["tasks"].values():
        if "achievements" in row:
            chart = out / f"achievements-{fingerprint(result)}.png"
            chart_achievements(row, chart)
            say(f"The chart is {chart}")
    report({"suite": suite, "wording": wording} | result, as_json, show_evaluation)
    if result["crashes"]:
        raise typer.Exit(1)
