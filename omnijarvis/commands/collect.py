from typing import Annotated

import typer

from omnijarvis.commands._shared import JsonOption, OutOption, report


def command(
    world: Annotated[str, typer.Argument(help="A world that has a teacher.")],
    out: OutOption,
    episodes: Annotated[int, typer.Option(min=1, help="How many to add.")] = 100,
    seed: Annotated[int, typer.Option(help="The first seed. Used ones are skipped.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Record a world's scripted teacher into a dataset, on all cores."""
    from omnijarvis.configs.data import CollectSettings
    from omnijarvis.data_pipeline.collect import collect
    from omnijarvis.data_pipeline.store import open_dataset

    collect(world, out, CollectSettings(episodes=episodes), seed)
    report(
        open_dataset(out).summary(),
        as_json,
        lambda s: print(f"{out} holds {s['episodes']:,} episodes, {s['steps']:,} steps."),
    )
