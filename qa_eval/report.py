"""One HTML page that sets all runs on a set of questions side by side."""

from pathlib import Path
from typing import Any

import jinja2

from omnijarvis.configs.files import atomic, read_record
from omnijarvis.qa_eval.question import QuestionSet
from omnijarvis.qa_eval.respondents import data_url
from omnijarvis.qa_eval.scores import table

FORMAT = 1


def write_report(folder: Path, questions: QuestionSet) -> Path:
    """Of each run in `folder`, the page shows the result with the most questions."""
    best: dict[Path, tuple[tuple[int, bool], dict[str, Any]]] = {}
    for path in sorted(folder.glob("*/result-*.json")):
        result = read_record(path, FORMAT)
        size = (len(result["rows"]), result["overall"]["judge"] is not None)
        if path.parent not in best or size > best[path.parent][0]:
            best[path.parent] = (size, {**result, "table": table(result)})
    runs = [result for _, result in best.values()]
    longest = max(runs, key=lambda run: len(run["rows"]))
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    page = environment.get_template("report.jinja").render(
        title=questions.name,
        runs=runs,
        headings=list(longest["table"]),
        questions=questions.questions[: len(longest["rows"])],
        thumbnail=lambda path: data_url(path, 240, "JPEG"),
    )
    with atomic(folder / "report.html") as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
    return folder / "report.html"
