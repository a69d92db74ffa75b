"""`omnijarvis view`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from omnijarvis.commands._shared import DeviceOption, JsonOption, report, show_fields
from omnijarvis.configs.errors import UserError

if TYPE_CHECKING:
    from omnijarvis.data_pipeline.store import Dataset
    from omnijarvis.tokenizer.model import Tokenizer


def command(
    path: Annotated[str, typer.Argument(help="A dataset, or an agent with --data.")],
    data: Annotated[Path | None, typer.Option(help="The dataset for an agent's atlas.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="An .mp4 or .gif, or the atlas's .html. By default, here.")
    ] = None,
    episode: Annotated[str, typer.Option(help="Its number or its name.")] = "0",
    steps: Annotated[int | None, typer.Option(min=1, help="Draw only the first so many.")] = None,
    agent: Annotated[
        str | None, typer.Option(help="Whose tokens to draw. By default, the latest stored.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the output.")] = False,
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Draw a dataset's episode as a video, or an agent's codebook as an HTML atlas."""
    from omnijarvis.data_pipeline.film import Film, check_output
    from omnijarvis.data_pipeline.store import MANIFEST, open_dataset

    result: dict[str, Any]
    if data:
        dataset, out = open_dataset(data), out or Path("atlas.html")
        check_output(out, (".html",), overwrite)
        tokenizer = _tokenizer(path, dataset, device)

        from omnijarvis.rollout.atlas import write_atlas

        title = f"{Path(path).resolve().name} on {data.resolve().name}"
        result = {"atlas": str(out), **write_atlas(tokenizer, dataset.episodes, out, title)}
    elif not (Path(path) / MANIFEST).exists():
        raise UserError(f"{path} is not a dataset. For an agent's atlas, add --data DATASET.")
    else:
        from omnijarvis.rollout.replay import find_episode, replay

        dataset = open_dataset(path)
        chosen = find_episode(dataset, episode)
        out = out or Path(f"{chosen.path.stem}.mp4")
        with Film(out, dataset.spec.tick_rate, overwrite) as film:
            replay(chosen, film, _tokenizer(agent, dataset, device) if agent else None, steps)
        result = {"video": str(out), "episode": chosen.name, "frames": film.frames}
    report(result, as_json, show_fields)


def _tokenizer(agent: str, dataset: "Dataset", device: str | None) -> "Tokenizer":
    from omnijarvis.rollout.folders import find_agent

    folder = find_agent(agent)

    from omnijarvis.launch.devices import pick_device
    from omnijarvis.tokenizer.model import Tokenizer

    tokenizer = Tokenizer.of_agent(folder, pick_device(device))
    tokenizer.spec.require_same(dataset.spec, f"The dataset {dataset.path}")
    return tokenizer
