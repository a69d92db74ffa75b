"""Users' own questions as JSON, JSONL or CSV, and MineSys2's files as they are."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from omnijarvis.configs.errors import UserError
from omnijarvis.qa_eval import checks
from omnijarvis.qa_eval.answers import Answer, final_part
from omnijarvis.qa_eval.plan_checks import Plan
from omnijarvis.qa_eval.question import Question, QuestionSet
from omnijarvis.worlds.minecraft.lookup import LONGEST_QUESTION
from omnijarvis.worlds.minecraft.names import read
from omnijarvis.worlds.minecraft.request import parse

LONGEST_REFERENCE = 40  # words; a longer one, unless it is a plan, is left to the judge
_MINESYS2_PLAN = re.compile(r"Given that you already have (.+), how to get (.+?) ?\?")
_GO_ON, _REPLAN = r"\b(continue|proceed)\b", r"\bre ?plan|\b(cannot|not|cant) (continue|proceed)"


def read_questions(path: Path) -> QuestionSet:
    questions, skipped = [], 0
    for place, record in _records(path):
        try:
            question = _question(record, path.parent)
        except ValueError as error:
            raise UserError(f"{path}, {place}: {error}.") from None
        if question.image and not question.image.is_file():
            skipped += 1
        else:
            questions.append(question)
    if not questions:
        cause = "none of its pictures is there" if skipped else "it has no questions"
        raise UserError(f"Nothing to ask in {path}: {cause}.")
    return QuestionSet(path.stem, questions, skipped)


def _records(path: Path) -> Iterator[tuple[str, Any]]:
    """Each record, after its place in the file."""
    suffix = path.suffix.lower()
    if suffix not in (".json", ".jsonl", ".csv", ".tsv"):
        raise UserError(f"{path} is not a .json, .jsonl, .csv or .tsv file. Save it as one.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}, line {line}: this is not UTF-8. Save it as UTF-8.") from None
    if suffix == ".json":
        records = _json(text, path, 1)
        if not isinstance(records, list):
            raise UserError(f"{path}, line 1: expected a list of questions, in [ ].")
        yield from ((f"item {n}", record) for n, record in enumerate(records, 1))
    elif suffix == ".jsonl":
        lines = enumerate(text.split("\n"), 1)
        yield from ((f"line {n}", _json(line, path, n)) for n, line in lines if line.strip())
    else:
        yield from _rows(text, path)


def _json(text: str, path: Path, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise UserError(f"{path}, line {line}: not valid JSON ({error.msg}).") from None


def _rows(text: str, path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    heading = re.search(r"(?im)^(?=.*\banswer\b)(?=.*\bquestion\b)(.*?)([,;\t])", text)
    if not heading:
        raise UserError(f"{path}, line 1: expected a heading with the columns question and answer.")
    above = text.count("\n", 0, heading.start())  # a title, or empty rows
    body = io.StringIO(text[heading.start() :])
    rows = csv.reader(body, delimiter=heading[2], skipinitialspace=True, strict=True)
    try:
        columns = next(rows)
        for cells in rows:
            place = f"line {above + rows.line_num}"
            if any(cell.strip() for cell in cells[len(columns) :]):
                raise UserError(f"{path}, {place}: more cells than columns. Put text in quotes.")
            if any(cell.strip() for cell in cells) and cells != columns:
                yield place, dict(zip(columns, cells, strict=False))
    except csv.Error as error:
        raise UserError(f"{path}, line {above + rows.line_num}: not valid CSV ({error}).") from None


def _question(record: Any, folder: Path) -> Question:
    if not isinstance(record, dict):
        raise ValueError('expected an object with "question" and "answer"')
    fields = {key.strip().lower(): value for key, value in record.items()}
    if "messages" in fields:
        fields = _from_chat(fields)
    text, reference = _text(fields, "question"), _text(fields, "answer")
    if len(text) > LONGEST_QUESTION:
        raise ValueError(f"the question is over {LONGEST_QUESTION} characters long")
    category = _text(fields, "category", "other").lower()
    image = _text(fields, "image", "")
    check = check_for(text, reference, category)
    return Question(
        category, text, reference, check, text + image, folder / image if image else None
    )


def _text(fields: Mapping[str, Any], key: str, default: str | None = None) -> str:
    value = fields.get(key)
    if isinstance(value, list | dict):
        raise ValueError(f'"{key}" must be text or a number')
    text = "" if value is None else str(value).strip()
    if not text and default is None:
        raise ValueError(f'"{key}" is missing or empty')
    return text or default or ""


def _from_chat(fields: Mapping[str, Any]) -> dict[str, Any]:
    """MineSys2's layout. Its preamble asks for reasoning in tags, and is no part of a question."""
    try:
        said = {message["role"]: message["content"] for message in reversed(fields["messages"])}
        question = said["user"].rpartition("instruction is:")[2].replace("<image>", "")
        answer = final_part(said["assistant"])
        (image,) = fields.get("images") or [None]
    except (KeyError, TypeError, AttributeError, ValueError):
        raise ValueError(
            "expected \"messages\" with a user's and an assistant's text, and at most one image"
        ) from None
    task = "reflection" if fields.get("task") == 2 else fields.get("task")
    return {"question": question, "answer": answer, "image": image, "category": task}


def check_for(question: str, reference: str, category: str) -> checks.Check | None:
    """How to grade against a reference that someone wrote as free text."""
    if category == "plan":
        return _plan_check(question)
    expected = Answer("", reference)
    if category == "reflection":
        replan = re.search(_REPLAN, expected.text)
        return (
            checks.Choice(_REPLAN, r"\bcan continue|continue or|or continue")
            if replan
            else checks.Choice(_GO_ON, _REPLAN)
        )
    if len(reference.split()) > LONGEST_REFERENCE:
        return None
    if re.search(r"\bno such\b|\b(not|doesnt) exist|^there is no\b", expected.text):
        return checks.Denial()
    if opening := re.match(r"(yes|true|no|false)( \W|$)", expected.text):
        return checks.YesNo(opening[1] in ("yes", "true"))
    against = Answer(question, reference)
    new = [m for m in against.claims if not against.repeats(m) and not against.loose_numbers()]
    if items := {m.name: m.count for m in new if m.name not in checks.STATIONS or len(new) == 1}:
        return checks.Ingredients([items])
    words = checks.key_words(expected.reading.words) or list(expected.reading.words)
    asked = checks.key_words(against.asked.words)
    return checks.Keywords([word for word in words if word not in asked] or words)


def _plan_check(question: str) -> Plan:
    # Read by its own pattern, so that a slip in look-up's reading cannot also move the goal.
    if (form := _MINESYS2_PLAN.fullmatch(question)) and (goals := read(form[2]).mentions):
        held = {m.name: m.count or 1 for m in read(form[1]).mentions}
        return Plan(goals[0].name, goals[0].count or 1, held)
    request = parse(question)
    if request.subject is None:
        raise ValueError("a question in the category plan must name a Minecraft item as its goal")
    return Plan(request.subject, request.count or 1, request.held)
