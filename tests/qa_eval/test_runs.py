import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from gymnasium.spaces import Discrete
from typer.testing import CliRunner

from omnijarvis.cli import build_app
from omnijarvis.data_pipeline.store import open_dataset
from omnijarvis.data_pipeline.writer import DatasetWriter
from omnijarvis.qa_eval import runs
from omnijarvis.qa_eval.frames import frame_questions
from omnijarvis.qa_eval.generate import benchmark_questions
from omnijarvis.qa_eval.question import QuestionSet
from omnijarvis.qa_eval.respondents import Respondent, read_picture
from omnijarvis.qa_eval.scores import interval
from omnijarvis.worlds.gym_actions import GymActions
from omnijarvis.worlds.world import WorldSpec
from tests.servers import chat, serve


def qa(out, *arguments):
    result = CliRunner().invoke(build_app(), ["qa", "--out", str(out), *map(str, arguments)])
    assert result.exit_code == 0, result.exception
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


def test_intervals_are_wilsons_and_widen_when_questions_share_subjects():
    assert interval([[True]] * 81 + [[False]] * 182) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert interval([[True] * 10, [False] * 10] * 5) == pytest.approx(
        interval([[True], [False]] * 5)
    )


def test_an_interrupted_run_resumes_and_a_changed_respondent_starts_anew(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "SAVE_EVERY", 4)
    questions, asked = QuestionSet("few", benchmark_questions().questions[:10]), []

    def answer(batch):
        asked.append(len(batch))
        if len(asked) == 2:
            raise KeyboardInterrupt
        return [question.reference for question in batch]

    respondent = Respondent("oracle", "weights 1", False, answer)
    with pytest.raises(KeyboardInterrupt):
        runs.evaluate(questions, respondent, tmp_path)
    with next(tmp_path.rglob("answers.jsonl")).open("a") as file:
        file.write('\n{"cut sho')
    assert runs.evaluate(questions, respondent, tmp_path)["overall"]["accuracy"] == 1
    runs.evaluate(questions, respondent, tmp_path)
    assert asked == [4, 4, 4, 2]
    runs.evaluate(questions, replace(respondent, identity="weights 2"), tmp_path)
    assert asked[4:] == [4, 4, 2]


def test_endpoint_judge_and_report(tmp_path):
    file = tmp_path / "나의 quiz.csv"
    file.write_text(
        "question,answer,category\nHow do I make a chest?,8 planks,[b]\x1b[2J\n"
        "How do I make a furnace?,8 cobblestone,x\nWhat do pigs drop?,porkchop,x\n"
        "What do squids drop?,ink sac,x\n"
    )

    def model(messages):
        prompt = messages[0]["content"]
        if "pigs" in prompt:
            return 400, {}, b"too long"
        return (
            "8 planks" if "Fact: Chest takes 8 planks." in prompt else "<script>alert(1)</script>"
        )

    def judge(messages):
        case = json.loads(messages[1]["content"])
        return {"8 planks": "Score: 9/10", "8 cobblestone": "1"}.get(case["reference"], "Unsure.")

    with serve(chat(model)) as server, serve(chat(judge)) as marker:
        options = ("--questions", file, "--endpoint", server.url, "--judge-endpoint", marker.url)
        result = qa(tmp_path, *options, "--json")
        assert result["overall"] | {"interval": None} == {
            **{"questions": 4, "graded": 3, "failed": 1, "accuracy": 1 / 3, "interval": None},
            **{"judge": 5, "judge_failed": 1},
        }
        shown = qa(tmp_path, *options)
        assert (len(server.requests), len(marker.requests)) == (5, 3)  # only the failure again
        assert qa(tmp_path, *options, "--closed-book", "--json")["overall"]["accuracy"] == 0
    assert "33.3%" in shown and "[b]" in shown and "\x1b" not in shown
    page = Path(result["report"]).read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page
    assert "open-book" in page and "closed-book" in page


def test_the_looked_up_facts_answer_the_benchmark(tmp_path):
    result = qa(tmp_path, "--baseline", "facts", "--limit", 300, "--json")
    assert len(result["categories"]) == 13 and result["overall"]["accuracy"] > 0.98


def test_frame_questions_follow_the_logged_inventory(tmp_path):
    spec = WorldSpec("toy", (8, 8), GymActions(Discrete(2)), items=("wood", "gem"))
    writer = DatasetWriter(tmp_path / "data", spec)
    for number in range(12):
        with writer.episode(f"e{number}") as episode:
            for wood in range(1, 6):  # each frame shows its count
                episode.add(np.full((8, 8, 3), wood, np.uint8), 0, inventory={"wood": wood})
    dataset = open_dataset(tmp_path / "data")
    test, train = (frame_questions(dataset, tmp_path, 40, split) for split in ("test", "train"))
    assert not {q.subject for q in test} & {q.subject for q in train}
    for question in test + train:
        wood = read_picture(question.image)[0, 0, 0]
        if question.reference[0].isdigit():
            assert question.grade(f"You have {wood} wood.") and not question.grade(f"{wood + 1}")
        else:
            assert question.grade("yes") == ("wood" in question.text)
    with serve(chat(lambda messages: messages[0]["content"][0]["image_url"]["url"][:15])) as server:
        result = qa(tmp_path, "--frames", tmp_path / "data", "--endpoint", server.url, "--json")
    rows = json.loads(Path(result["answers"]).read_text())["rows"]
    assert {row["answer"] for row in rows} == {"data:image/png;"}
