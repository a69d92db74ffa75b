from pathlib import Path
from typing import Annotated, Any

import typer

from omnijarvis.commands._shared import JsonOption, report, show_fields


def command(
    path: Annotated[str, typer.Argument(help="A dataset or an agent.")], as_json: JsonOption = False
) -> None:
    """Describe a dataset or an agent."""
    from omnijarvis.data_pipeline.store import MANIFEST, open_dataset

    if (Path(path) / MANIFEST).exists():
        report(open_dataset(path).summary(), as_json, show_fields)
    else:
        report(_agent(path), as_json, show_fields)


def _agent(name: str) -> dict[str, Any]:
    from omnijarvis.configs.errors import UserError
    from omnijarvis.configs.files import read_record
    from omnijarvis.rollout.folders import find_agent, shipped_agents
    from omnijarvis.tokenizer import model
    from omnijarvis.vla import card

    if not Path(name).exists() and name not in shipped_agents():
        raise UserError(f"{name} is neither a dataset nor an agent. Check the path.")
    folder, about = find_agent(name), {}
    if stage := model.stage_of(folder):
        record = read_record(stage / model.RECORD, model.FORMAT)
        about["world"] = record["world"]["name"]
        about["tokenizer"] = {"fingerprint": record["fingerprint"], **record["report"]}
    if (folder / card.RECORD).exists():
        record = read_record(folder / card.RECORD, card.FORMAT)
        about |= {"world": record["world"]["name"], "language_model": record["training"]}
    if not about:
        raise UserError(f"{name} is neither a dataset nor an agent. Check the path.")
    return about
