"""Tables of actions in CSV, JSONL or Parquet, read into rows with plain column names."""

import csv
import json
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.importers.job import reading

SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet")
_TITLE_ROWS = 20  # how far down the header may be

Row = tuple[int, dict[str, Any]]  # its number as an editor shows it, and its cells


def plain(name: object) -> str:
    """`Action 0`, `action_0` and `action[0]` all name the column `action.0`."""
    return re.sub(r"[\s_.\[\]-]+", ".", str(name).casefold()).strip(".")


def cells(record: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Spread lists and objects over columns: {"action": [1, 2]} has action.0 and action.1."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        name = plain(f"{prefix}.{key}")
        if isinstance(value, list):
            value = dict(enumerate(value))
        flat |= cells(value, name) if isinstance(value, dict) else {name: value}
    return flat


def read_table(path: Path, is_action: Callable[[str], bool]) -> list[Row]:
    """The rows that hold anything. `is_action` tells a header from a title above it."""
    with reading(path.name, csv.Error, pa.ArrowException, RecursionError):
        try:
            match path.suffix.lower():
                case ".parquet":
                    rows = list(enumerate(pq.read_table(path).to_pylist(), 1))
                case ".jsonl":
                    rows = list(_json_lines(path))
                case _:
                    rows = list(_delimited(path, is_action))
        except UnicodeDecodeError:
            raise UserError(f"{path.name} is not UTF-8. Save it as UTF-8 (CSV UTF-8).") from None
        if not rows:
            raise UserError(f"{path.name} has no rows.")
        return [(number, cells(row)) for number, row in rows]


def _json_lines(path: Path) -> Iterator[Row]:
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                try:
                    row = json.loads(line)
                except ValueError:
                    row = None
                if not isinstance(row, dict):
                    raise UserError(f"{path.name}, row {number}: it is not a JSON object.")
                yield number, row


def _delimited(path: Path, is_action: Callable[[str], bool]) -> Iterator[Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = list(file)
    # The header is the row, and the delimiter the one, that show the most action columns.
    best, above, delimiter = (0, 0), 0, ","
    for mark in ",;\t":
        for number, row in enumerate(islice(csv.reader(lines, delimiter=mark), _TITLE_ROWS)):
            names = list(filter(None, map(plain, row)))
            if (score := (sum(map(is_action, names)), len(names))) > best:
                best, above, delimiter = score, number, mark
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    header = [plain(cell) for cell in next(islice(rows, above, None), [])]
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise UserError(f"{path.name} has two columns named {twice[0]}. Rename one.")
    for number, row in enumerate(rows, above + 2):
        texts = [cell.strip() for cell in row]
        if any(texts[len(header) :]):
            raise UserError(f"{path.name}, row {number}: it has more cells than the header.")
        if any(texts):
            values = (_value(text, delimiter) for text in texts + [""] * len(header))
            yield number, dict(zip(header, values, strict=False))


def _value(text: str, delimiter: str) -> Any:
    # Spreadsheets separate cells by semicolons where the comma is the decimal mark.
    if delimiter == ";" and re.fullmatch(r"[-+]?\d*,\d+([eE][-+]?\d+)?", text):
        return text.replace(",", ".")
    if re.fullmatch(r"\[[-+\d\s.,eE]+\]", text):  # a list, as pandas writes one
        return text[1:-1].replace(",", " ").split()
    return text
