from pathlib import Path
from typing import Annotated

import typer

from omnijarvis.commands._shared import JsonOption, report, show_fields


def command(
    dataset: Path,
    preset: Annotated[
        str | None, typer.Option(help="Whose chunks to use. By default, the world's own preset's.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write each chunk's instruction, memory and thought, beside the episodes."""
    from omnijarvis.configs.settings import settings_for
    from omnijarvis.data_pipeline.annotate import Hindsight, annotate
    from omnijarvis.data_pipeline.store import open_dataset

    opened = open_dataset(dataset)
    annotator = Hindsight(opened.spec, settings_for(opened.spec.name, preset).chunk)
    added = annotate(opened.episodes, annotator)
    report({"notes": annotator.name, "episodes": len(opened), "added": added}, as_json, show_fields)
