"""From generated conversations to `ask` and `qa`, on a tiny base model."""

import json
from pathlib import Path

import pytest
from PIL import Image
from typer.testing import CliRunner

from omnijarvis import Agent
from omnijarvis.cli import build_app
from omnijarvis.configs.errors import UserError
from omnijarvis.qa_eval.training_data import write_conversations


def invoke(*arguments):
    result = CliRunner().invoke(
        build_app(), [*map(str, arguments), "--json"], catch_exceptions=False
    )
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    folder = tmp_path_factory.mktemp("qa")
    write_conversations(folder / "talk.jsonl", 200)
    data = ("--data", folder / "talk.jsonl", "--out", folder / "agent")
    invoke("train", "vla", "smoke", *data, "world=minecraft", "train.steps=2")
    return folder / "agent"


def test_qa_records_what_the_agent_says_with_the_facts_it_was_given(agent, tmp_path):
    result = invoke("qa", "--agent", agent, "--limit", 3, "--out", tmp_path)
    rows = json.loads(Path(result["answers"]).read_text("utf-8"))["rows"]
    assert result["overall"]["graded"] == 3 and all(row["facts"] for row in rows)
    said = Agent.load(agent).ask_many([row["question"] for row in rows])
    assert [row["answer"] for row in rows] == said


def test_ask_takes_unquoted_words_and_a_screenshot(agent, tmp_path):
    answer = invoke("ask", "how", "do", "i", "make", "a", "torch", "--agent", agent)["answer"]
    assert answer == Agent.load(agent).ask("how do i make a torch")
    Image.new("RGBA", (64, 36), "red").save(tmp_path / "shot.png")
    seeing = invoke(
        "ask", "how do i make a torch", "--agent", agent, "--image", tmp_path / "shot.png"
    )
    assert seeing["answer"] != answer
    (tmp_path / "notes.png").write_text("no picture")
    with pytest.raises(UserError, match="Cannot read the picture"):
        invoke("ask", "what is this", "--agent", agent, "--image", tmp_path / "notes.png")
