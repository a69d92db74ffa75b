from typing import Annotated, Any

import typer

from omnijarvis.commands._shared import (
    DataOption,
    DeviceOption,
    JsonOption,
    OutOption,
    Overrides,
    PresetArgument,
    report,
    split_arguments,
)


def command(
    preset: PresetArgument,
    out: OutOption,
    overrides: Overrides = None,
    data: DataOption = None,
    until: Annotated[
        str, typer.Option(help="The last stage: collect, tokenizer, dagger, vla or eval.")
    ] = "eval",
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Collect, train and evaluate an agent. Run it again to pick up where it stopped."""
    from omnijarvis.configs.settings import load_settings

    paths, changes = split_arguments(data, overrides)
    settings = load_settings(preset, changes)

    from omnijarvis.pipeline import run_pipeline
    from omnijarvis.rollout.report import show_evaluation

    def show(result: dict[str, Any]) -> None:
        for evaluation in result.get("eval", {}).values():
            show_evaluation(evaluation)
        print(f"The results are in {out}.")

    report(run_pipeline(settings, out, paths, device, until), as_json, show)
