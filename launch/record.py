"""`run.json`: what a run was given and, once it has finished, what came of it."""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import read_record, write_json

FORMAT = 1
NAME = "run.json"
# Settings that do not change what a step computes. `steps` may rise.
FREE = ("steps", "save_every", "validate_every", "keep", "workers", "tracker")


def read_result(folder: Path) -> dict[str, float] | None:
    """The final validation metrics of the run in `folder`, or None unless one finished there."""
    path = folder / NAME
    return read_record(path, FORMAT).get("result") if path.exists() else None


def claim(folder: Path, resume: bool) -> None:
    """Refuse a folder that holds other files, or a run that was not asked to go on."""
    if not (folder / NAME).exists():
        if any(not path.name.startswith(".") for path in folder.iterdir()):
            raise UserError(f"{folder} is not empty and holds no run. Choose another --out.")
        write_json(folder / NAME, {"format": FORMAT})
    elif "inputs" in read_record(folder / NAME, FORMAT) and not resume:
        raise UserError(
            f"{folder} already holds a run. Add --resume to go on with it, or choose another --out."
        )


def begin(folder: Path, given: dict[str, Any], started: bool) -> dict[str, float] | None:
    """Record `given` ("inputs", "train", "ranks"), unless it would change a run that has `started`.

    Returns the result if the run has finished already.
    """
    new = json.loads(json.dumps(given))
    old = read_record(folder / NAME, FORMAT)
    if started or "result" in old:
        finished = "result" in old and old["train"]["steps"] == new["train"]["steps"]
        before, now = _decisive(old, finished), _decisive(new, finished)
        changes = [
            f"{name} was {_brief(before.get(name))} and is now {_brief(now.get(name))}"
            for name in sorted(before.keys() | now.keys())
            if before.get(name) != now.get(name)
        ]
        if (steps := new["train"]["steps"]) < old["train"]["steps"]:
            changes.append(f"train.steps was {old['train']['steps']} and is now only {steps}")
        if changes:
            raise UserError(
                f"Cannot resume {folder}: {'; '.join(changes[:5])}. "
                "Restore that, or choose another --out."
            )
        if finished:
            return old["result"]
    write_json(folder / NAME, {"format": FORMAT, **new})
    return None


def finish(folder: Path, result: dict[str, float]) -> None:
    write_json(folder / NAME, {**read_record(folder / NAME, FORMAT), "result": result})


def _decisive(record: dict[str, Any], finished: bool) -> dict[str, Any]:
    values = dict(_flatten(record["inputs"], ""))
    # How a run was spread over machines no longer matters once no step is left to take.
    free = (*FREE, "deepspeed", "precision") if finished else FREE
    values |= _flatten({k: v for k, v in record["train"].items() if k not in free}, "train.")
    return values if finished else {**values, "the number of ranks": record["ranks"]}


def _flatten(values: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _brief(value: Any) -> str:
    return textwrap.shorten(json.dumps(value, ensure_ascii=False), 100)
