"""`omnijarvis import`."""

from typing import Annotated, Any

import typer

from omnijarvis.commands._shared import JsonOption, OutOption, WorldOption, report


def command(
    sources: Annotated[
        list[str], typer.Argument(help="Files, folders, or the path or address of an index.")
    ],
    out: OutOption,
    world: WorldOption = None,
    camera: Annotated[str | None, typer.Option(help="Which LeRobot camera to use.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Only the first N recordings.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="By default all cores.")] = None,
    cache_gb: Annotated[
        float | None, typer.Option(min=0.001, help="Room for downloads. By default 1 a worker.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count and size.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Add recordings to a dataset: contractor, MineStudio, Crafter, LeRobot, or video + table."""
    from omnijarvis.data_pipeline.importers.run import import_recordings
    from omnijarvis.worlds.registry import load_world

    result = import_recordings(
        sources,
        out,
        spec=load_world(world).spec if world else None,
        camera=camera,
        limit=limit,
        workers=workers,
        cache_gb=cache_gb,
        dry_run=dry_run,
    )
    report(result, as_json, _show_sizes if dry_run else _show)
    _list("warning", result.get("warnings", []))
    _list("failed", result["failures"])
    if result["failures"]:
        raise typer.Exit(1)


def _show(result: dict[str, Any]) -> None:
    print(
        f"Recordings imported: {result['imported']:,} ({result['steps']:,} steps); "
        f"already there: {result['skipped']:,}; failed: {len(result['failures']):,}."
    )


def _show_sizes(result: dict[str, Any]) -> None:
    from rich.filesize import decimal

    remote = result["download_bytes"]
    size = "unknown" if remote is None else "about " * result["estimated"] + decimal(remote)
    print(
        f"Recordings: {result['recordings']:,}; on disk: {decimal(result['local_bytes'])}; "
        f"to download: {size}. Nothing was written."
    )


def _list(label: str, notes: list[dict[str, str]]) -> None:
    from omnijarvis.configs.progress import say

    for note in notes:
        line = f"{label}: {note['source']}: {note['cause']}"
        # Names and cells come from files, and must not be able to steer the terminal.
        say("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line))
