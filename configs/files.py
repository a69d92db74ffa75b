"""Writing files whole or not at all, and reading back the JSON records that describe them."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from omnijarvis.configs.errors import UserError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden name beside `path`; the file or folder made there becomes `path` at the end.

    A file replaces an older one. A folder needs `path` to be free.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield draft
        for file in [draft] if draft.is_file() else filter(Path.is_file, draft.rglob("*")):
            with file.open("r+b") as handle:
                os.fsync(handle.fileno())
        draft.replace(path)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink(missing_ok=True)


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Hold a lock on `folder` that dies with the process, or refuse if another holds it."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise UserError(f"Another process is writing to {folder}. Wait for it to end.") from None
    try:
        yield
    finally:
        lock.release()


def write_json(path: Path, value: Any) -> None:
    with atomic(path) as draft:
        draft.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        raise UserError(f"{path} is missing. Check the path.") from None
    except ValueError as error:
        raise UserError(f"{path} is damaged ({error}). Restore it from a copy.") from None


def read_record(path: Path, version: int) -> dict[str, Any]:
    """Read a JSON object of ours whose `format` is at most `version`."""
    record = read_json(path)
    if not isinstance(record, dict) or not isinstance(record.get("format"), int):
        raise UserError(f"{path} is damaged (it has no format version). Restore it from a copy.")
    if record["format"] > version:
        raise UserError(
            f"{path} has format {record['format']}, newer than this version's {version}. "
            "Upgrade omnijarvis."
        )
    return record


def in_share(key: Any, share: float) -> bool:
    """Whether `key` falls in a random `share` of all keys. The answer depends on nothing else."""
    return int(fingerprint(key), 16) / 16**16 < share


def fingerprint(value: Any) -> str:
    """A short, stable hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
