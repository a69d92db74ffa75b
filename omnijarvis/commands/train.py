from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from omnijarvis.commands._shared import (
    DataOption,
    DeviceOption,
    JsonOption,
    LocalRankOption,
    Overrides,
    PresetArgument,
    report,
    show_fields,
    split_arguments,
)


class Stage(StrEnum):
    tokenizer = "tokenizer"
    vla = "vla"


def command(
    stage: Stage,
    preset: PresetArgument,
    overrides: Overrides = None,
    data: DataOption = None,
    out: Annotated[Path | None, typer.Option(help="The agent's folder.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run there.")] = False,
    start: Annotated[
        str | None, typer.Option("--from", help="Fine-tune this agent, keeping its codes.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only count parameters and estimate memory.")
    ] = False,
    device: DeviceOption = None,
    as_json: JsonOption = False,
    local_rank: LocalRankOption = 0,
) -> None:
    """Train the tokenizer with its decoder, or the language model."""
    from omnijarvis.configs.errors import UserError
    from omnijarvis.configs.settings import load_settings
    from omnijarvis.launch import ranks
    from omnijarvis.rollout.folders import find_agent

    paths, changes = split_arguments(data, overrides)
    settings = load_settings(preset, changes, stages=[stage])
    if dry_run:
        from omnijarvis.vla.dry_run import dry_run as estimate

        report(estimate(stage, settings, paths), as_json, show_fields)
        return
    if not paths or out is None:
        raise UserError("Training needs --data DATASET and --out DIR.")
    if stage == Stage.tokenizer:
        from omnijarvis.tokenizer.stage import train_tokenizer as run
    else:
        from omnijarvis.vla.stage import train_vla as run
    source = find_agent(start) if start else None
    result = run(settings, paths, out, resume=resume, device=device, start=source)
    if ranks.rank() == 0:
        report(result, as_json, show_fields)
