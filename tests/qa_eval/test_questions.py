import json
import re
from collections import Counter

import pytest

from omnijarvis.configs.errors import UserError
from omnijarvis.qa_eval.cases import kinds
from omnijarvis.qa_eval.generate import WORDINGS, benchmark_questions, is_test_subject
from omnijarvis.qa_eval.question_files import read_questions
from omnijarvis.qa_eval.training_data import write_conversations
from omnijarvis.worlds.minecraft.lookup import look_up
from omnijarvis.worlds.minecraft.request import parse


def test_version_1_stays_as_published():
    published = benchmark_questions()
    assert (published.name, published.fingerprint) == ("minecraft-v1", "1c65c38a")
    assert len({question.text for question in published.questions}) == 3140
    assert min(Counter(question.category for question in published.questions).values()) >= 70
    assert all(is_test_subject(question.subject) for question in published.questions)


def test_no_wording_is_on_both_sides():
    def bare(split):
        wordings = (wording for kind in WORDINGS.values() for wording in kind[split])
        return {re.sub(r"\{\w+\}|\W", "", wording.lower()) for wording in wordings}

    assert not bare("train") & bare("test")


def test_training_conversations_keep_clear_of_the_test(tmp_path):
    path = tmp_path / "talk.jsonl"
    write_conversations(path, 600, seed=1)
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    asked = [line["messages"][0]["content"] for line in lines]
    assert len(lines) == 600
    assert not set(asked) & {question.text for question in benchmark_questions().questions}
    held_out = {s for kind in kinds().values() for s in kind.subjects if is_test_subject(s)}
    open_book = [
        (q, line["facts"]) for q, line in zip(asked, lines, strict=True) if "facts" in line
    ]
    assert len(open_book) == 150
    for question, facts in open_book:
        assert facts == look_up(question)
        assert parse(question).unknown or parse(question).subject not in held_out
    write_conversations(tmp_path / "again.jsonl", 600, seed=1)
    assert (tmp_path / "again.jsonl").read_bytes() == path.read_bytes()
    with pytest.raises(UserError, match="exists"):
        write_conversations(path, 1)


OWN = [("How do I make a bow?", "3 sticks, 3 string"), ("How tall is a door?", "2")]
RECORDS = [{"question": question, "answer": answer} for question, answer in OWN]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", json.dumps([RECORDS[0], {"Question": OWN[1][0], "Answer": 2}])),
        ("a.JSONL", "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS))),
        (
            "a.csv",
            'question,answer\nHow do I make a bow?,"3 sticks, 3 string"\nHow tall is a door?,2',
        ),
        (
            "a.csv",
            "\ufeffMy quiz;\r\n;\r\nAnswer ; QUESTION\r\n"
            "3 sticks, 3 string;How do I make a bow?\r\n"
            ";\r\n2;How tall is a door?\r\n",
        ),
    ],
)
def test_own_questions_as_people_save_them(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    bow, door = read_questions(tmp_path / name).questions
    assert [(q.text, q.reference) for q in (bow, door)] == OWN
    assert bow.grade("three string and three sticks") and not bow.grade("3 sticks")
    assert door.grade("Two blocks.") and not door.grade("2 or 3")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", json.dumps(RECORDS[0]) + '\n{"question": ', "line 2: not valid JSON"),
        ("a.jsonl", '\n{"question": "Why?"}', 'line 2: "answer" is missing'),
        ("a.json", '[\n{"question": "Why?",}\n]', "line 2: not valid JSON"),
        ("a.json", '[{"messages": []}]', 'item 1: expected "messages"'),
        ("a.csv", "question,answer\nBow?,3 sticks, 3 string", "line 2: more cells"),
        ("a.csv", 'question,answer\n"Bow?,3 sticks', "line 2: not valid CSV"),
        ("a.csv", "q,a\n1,2", "columns question and answer"),
        ("a.csv", "question,answer\ncaf\xe9,2", "line 2: this is not UTF-8"),
        ("a.csv", "question,answer\n", "no questions"),
        ("a.xlsx", "", "Save it as"),
    ],
)
def test_a_malformed_file_gets_its_line_and_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content.encode("latin-1"))
    with pytest.raises(UserError, match=message):
        read_questions(tmp_path / name)


def test_minesys2_layout(tmp_path):
    def item(task, question, answer, **more):
        said = {"system": "Be good.", "user": f"Think. The user's instruction is: {question}"}
        messages = [{"role": r, "content": c} for r, c in {**said, "assistant": answer}.items()]
        return {"messages": messages, "task": task, **more}

    (tmp_path / "here.png").touch()
    items = [
        item(
            "plan",
            "Given that you already have 2 logs, how to get 1 crafting_table ?",
            "<think>Hm.</think><answer>"
            "step 1: craft 4 planks\nstep 2: craft 1 crafting_table</answer>",
        ),
        item(2, "<image> Go on?", "It cannot proceed and needs re-planning.", images=["here.png"]),
        item("perception", "<image> Describe it.", "word " * 50, images=["here.png"]),
        item("perception", "<image> What is it?", "A cow.", images=["gone.png"]),
    ]
    (tmp_path / "m.json").write_text(json.dumps(items))
    found = read_questions(tmp_path / "m.json")
    plan, reflection, caption = found.questions
    assert found.skipped == 1 and plan.text.startswith("Given") and "Hm" not in plan.reference
    assert plan.grade(plan.reference) and not plan.grade("step 1: craft 1 crafting_table")
    verdicts = map(reflection.grade, ["re-planning", "continue", "re-planning or continue"])
    assert list(verdicts) == [True, False, False]
    assert caption.grade("word") is None
