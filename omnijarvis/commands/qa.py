"""`omnijarvis qa`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from omnijarvis.commands._shared import DeviceOption, JsonOption, OutOption, printable, report
from omnijarvis.configs.errors import UserError


class Baseline(StrEnum):
    common = "common"
    facts = "facts"


def command(
    agent: Annotated[
        str | None, typer.Option(help="A shipped name, a folder or a Hub id. By default minecraft.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="A Hugging Face chat model, or a model at the endpoint.")
    ] = None,
    endpoint: Annotated[str | None, typer.Option(help="An OpenAI-compatible address.")] = None,
    baseline: Annotated[
        Baseline | None, typer.Option(help="The most common answer, or looked-up facts alone.")
    ] = None,
    questions: Annotated[
        Path | None, typer.Option(help="Your own JSON, JSONL or CSV, or a MineSys2 file.")
    ] = None,
    frames: Annotated[
        Path | None, typer.Option(help="A dataset: ask about its frames instead.")
    ] = None,
    open_book: Annotated[
        bool, typer.Option("--open-book/--closed-book", help="Put looked-up facts in the prompt.")
    ] = True,
    limit: Annotated[int | None, typer.Option(min=1, help="Ask only the first so many.")] = None,
    judge_endpoint: Annotated[
        str | None, typer.Option(help="Also have a model at this address mark from 0 to 10.")
    ] = None,
    judge_model: Annotated[str | None, typer.Option(help="That model's name.")] = None,
    batch_size: Annotated[
        int, typer.Option(min=1, help="For --model; with an endpoint, the calls in flight.")
    ] = 16,
    max_tokens: Annotated[int, typer.Option(min=1, help="For --model and --endpoint.")] = 256,
    out: OutOption = Path("runs/qa"),
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Grade an agent, a chat model or an endpoint on questions about Minecraft."""
    if sum(map(bool, (agent, model or endpoint, baseline))) > 1:
        raise UserError("Give only one of --agent, --baseline, and --model or --endpoint.")
    if questions and frames:
        raise UserError("Give --questions or --frames, not both.")
    if judge_model and not judge_endpoint:
        raise UserError("--judge-model names a model at an address. Give --judge-endpoint too.")
    if baseline is Baseline.facts and not open_book:
        raise UserError("The facts baseline is the open book itself. Leave out --closed-book.")

    from omnijarvis.data_pipeline.llm_client import LlmClient
    from omnijarvis.qa_eval import respondents
    from omnijarvis.qa_eval.runs import evaluate

    asked = _question_set(questions, frames, out)
    judge = None
    if judge_endpoint:
        judge = LlmClient(judge_model, judge_endpoint, out / "judge-cache", batch_size)
    if baseline is Baseline.facts:
        respondent = respondents.facts_baseline()
    elif baseline is Baseline.common:
        respondent = respondents.common_baseline(asked.questions)
    elif model or endpoint:
        client = LlmClient(model, endpoint, None, batch_size, max_tokens=max_tokens, device=device)
        respondent = respondents.chat_respondent(client, open_book)
    else:
        respondent = respondents.agent_respondent(agent or "minecraft", device, open_book)
    report(evaluate(asked, respondent, out, limit, judge), as_json, _show)


def _question_set(file: Path | None, frames: Path | None, out: Path) -> Any:
    from omnijarvis.data_pipeline.store import open_dataset
    from omnijarvis.qa_eval.frames import frame_questions
    from omnijarvis.qa_eval.generate import benchmark_questions
    from omnijarvis.qa_eval.question import QuestionSet
    from omnijarvis.qa_eval.question_files import read_questions

    if frames:
        dataset = open_dataset(frames)
        return QuestionSet(f"{dataset.spec.name}-frames", frame_questions(dataset, out / "frames"))
    return read_questions(file) if file else benchmark_questions()


def _show(result: dict[str, Any]) -> None:
    from rich.console import Console
    from rich.table import Table

    from omnijarvis.qa_eval.scores import table

    judged = result["overall"]["judge"] is not None
    grid = Table("category", "graded", "right", "95% interval", *["judge"] * judged, box=None)
    for heading, score in table(result).items():
        cells = [printable(heading), f"{score['graded']} of {score['questions']}", "", ""]
        if score["graded"]:
            cells[2:] = f"{score['accuracy']:.1%}", "{:.0%} to {:.0%}".format(*score["interval"])
        grid.add_row(*cells, *[] if score["judge"] is None else [f"{score['judge']:.2f}"])
    book = "open-book" if result["open_book"] else "closed-book"
    print(f"{result['name']}, {book}, on {result['questions']}")
    Console(markup=False, emoji=False).print(grid)
    if result["skipped"]:
        print(f"{result['skipped']} questions were skipped, because their pictures are missing.")
    if result["overall"]["graded"] + result["overall"]["failed"] < result["overall"]["questions"]:
        print("Questions with a long reference answer are graded only with --judge-endpoint.")
    print(f"Every answer: {result['report']}")
