from pathlib import Path
from typing import Annotated, Any

import typer

from omnijarvis.commands._shared import DeviceOption, JsonOption, report, show_fields


def command(
    dataset: Path,
    preset: Annotated[
        str | None, typer.Option(help="Whose chunks to use. By default, the world's own preset's.")
    ] = None,
    llm: Annotated[
        str | None,
        typer.Option(help="Have an LLM write them: its name at --endpoint, a Hub id or a folder."),
    ] = None,
    endpoint: Annotated[
        str | None,
        typer.Option(help="An OpenAI-compatible address. The key is in OMNIJARVIS_API_KEY."),
    ] = None,
    concurrency: Annotated[int, typer.Option(min=1, help="LLM calls at once.")] = 8,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count the LLM calls.")] = False,
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write each chunk's instruction, memory and thought, beside the episodes."""
    from omnijarvis.configs.progress import say, track
    from omnijarvis.configs.settings import settings_for
    from omnijarvis.data_pipeline.annotate import KIND, Hindsight, annotate
    from omnijarvis.data_pipeline.llm_annotator import MAX_TOKENS, LlmAnnotator
    from omnijarvis.data_pipeline.llm_client import LlmClient
    from omnijarvis.data_pipeline.store import open_dataset

    opened = open_dataset(dataset)
    hindsight = Hindsight(opened.spec, settings_for(opened.spec.name, preset).chunk)
    writer = None
    if llm or endpoint:
        cache = dataset / KIND / "replies"
        client = LlmClient(llm, endpoint, cache, concurrency, max_tokens=MAX_TOKENS, device=device)
        writer = LlmAnnotator(hindsight, client)
    name = (writer or hindsight).name
    missing = [episode for episode in opened if not episode.beside(KIND, name).exists()]
    result: dict[str, Any] = {"notes": name, "episodes": len(opened)}
    failures: list[str] = []
    if dry_run:
        calls = writer.calls(track(missing, "counting")) if writer else 0
        result |= {"missing": len(missing), "calls": calls}
    elif writer:
        failures = writer.annotate(missing)
        result |= {"added": len(missing) - len(failures), "failed": len(failures)}
        say("\n".join(failures) or f"To train on these, add sequence.notes={name}")
    else:
        result["added"] = annotate(missing, hindsight)
    report(result, as_json, show_fields)
    if failures:
        raise typer.Exit(1)
