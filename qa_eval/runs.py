"""Putting a set of questions to a respondent. Answers are saved as they come."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from omnijarvis.configs.files import fingerprint, sole_writer, write_json
from omnijarvis.configs.progress import say, track
from omnijarvis.data_pipeline.llm_client import Failure, LlmClient
from omnijarvis.qa_eval.judge import judge
from omnijarvis.qa_eval.question import Question, QuestionSet
from omnijarvis.qa_eval.report import FORMAT, write_report
from omnijarvis.qa_eval.respondents import Respondent, facts_for
from omnijarvis.qa_eval.scores import summarise

SAVE_EVERY = 128  # questions


def evaluate(
    questions: QuestionSet,
    respondent: Respondent,
    out: Path,
    limit: int | None = None,
    judge_client: LlmClient | None = None,
) -> dict[str, Any]:
    """Ask what has no saved answer, grade it all, and renew the report on this set's runs."""
    folder = out / f"{_slug(questions.name)}-{questions.fingerprint}"
    book = "open-book" if respondent.open_book else "closed-book"
    identity = fingerprint([respondent.name, respondent.identity])[:8]
    run = folder / f"{_slug(respondent.name)}-{book}-{identity}"
    asked = questions.questions[:limit]
    with sole_writer(run):
        answers = _answers(asked, respondent, run / "answers.jsonl")
        rows = [_row(q, a, respondent.open_book) for q, a in zip(asked, answers, strict=True)]
        if judge_client:
            _add_marks(rows, asked, judge_client)
        result = {
            "name": respondent.name,
            "run": identity,
            "player": {"weights": respondent.weights},
            "open_book": respondent.open_book,
            "questions": questions.name,
            "fingerprint": questions.fingerprint,
            "skipped": questions.skipped,
            **summarise(rows),
        }
        judged = (
            f"-judged-{fingerprint([judge_client.endpoint, judge_client.model])[:8]}"
            if judge_client
            else ""
        )
        path = run / f"result-{len(rows)}{judged}.json"
        write_json(path, {"format": FORMAT, **result, "rows": rows})
    for key, what in (("failure", "questions got no answer"), ("judge_failure", "got no mark")):
        if causes := [row[key] for row in rows if key in row]:
            say(f"{len(causes)} {what} and are left out of the scores. The first: {causes[0]}")
    return {**result, "answers": str(path), "report": str(write_report(folder, questions))}


def _slug(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-")[-48:]


def _answers(asked: Sequence[Question], respondent: Respondent, path: Path) -> list[str | Failure]:
    def key(question: Question) -> str:
        picture = question.image and [
            question.image.name,
            fingerprint(question.image.read_bytes().hex()),
        ]
        return fingerprint([question.text, facts_for(question, respondent.open_book), picture])

    known: dict[str, str | Failure] = {}
    for line in path.read_bytes().splitlines() if path.exists() else []:
        with suppress(ValueError):  # a line cut short by a crash is asked again
            known.update(json.loads(line))
    keys = [key(question) for question in asked]
    todo = {k: question for k, question in zip(keys, asked, strict=True) if k not in known}
    # Answers of one category are about equally long, so that no batch waits for one straggler.
    order = sorted(todo, key=lambda k: todo[k].category)
    with path.open("a", encoding="utf-8") as file:
        for start in track(range(0, len(order), SAVE_EVERY), "answering"):
            batch = order[start : start + SAVE_EVERY]
            replies = dict(zip(batch, respondent.answer([todo[k] for k in batch]), strict=True))
            known |= replies
            saved = {k: reply for k, reply in replies.items() if isinstance(reply, str)}
            print(f"\n{json.dumps(saved)}", end="", file=file, flush=True)
    return [known[k] for k in keys]


def _row(question: Question, answer: str | Failure, open_book: bool) -> dict[str, Any]:
    row = {
        "category": question.category,
        "subject": question.subject,
        "question": question.text,
        "facts": facts_for(question, open_book),
    }
    if isinstance(answer, Failure):
        return {**row, "answer": None, "correct": None, "failure": answer.cause}
    return {**row, "answer": answer, "correct": question.grade(answer)}


def _add_marks(rows: list[dict[str, Any]], asked: Sequence[Question], client: LlmClient) -> None:
    answered = [at for at, row in enumerate(rows) if row["answer"] is not None]
    marks = judge(client, [asked[at] for at in answered], [rows[at]["answer"] for at in answered])
    for at, mark in zip(answered, marks, strict=True):
        rows[at] |= {"judge_failure": mark.cause} if isinstance(mark, Failure) else {"judge": mark}
