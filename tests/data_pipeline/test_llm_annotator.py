import json

import pytest
from typer.testing import CliRunner

from omnijarvis.cli import build_app
from omnijarvis.data_pipeline.annotate import read_notes
from omnijarvis.data_pipeline.importers.run import import_recordings
from omnijarvis.data_pipeline.llm_annotator import ASKS
from omnijarvis.data_pipeline.store import open_dataset
from omnijarvis.data_pipeline.writer import DatasetWriter
from omnijarvis.worlds.minecraft.spec import MINECRAFT
from tests.contractor import picture, write_play
from tests.servers import chat, serve


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("OMNIJARVIS_API_KEY", "sk-made-up")
    write_play(tmp_path / "in", steps=300)
    import_recordings([tmp_path / "in"], tmp_path / "data", workers=1)
    return tmp_path / "data"


def run(data, *options):
    result = CliRunner().invoke(build_app(), ["annotate", str(data), "--json", *options])
    assert result.stdout, result.exception
    return result.exit_code, json.loads(result.stdout)


def field_of(messages):
    return next(field for field, ask in ASKS.items() if messages[-1]["content"].endswith(ask))


def test_the_llm_writes_every_field_and_a_dry_run_counts_its_calls(data):
    prompts = []

    def reply(messages):
        prompts.append((field_of(messages), messages[-1]["content"]))
        return f'<think>hm</think> "My\n{field_of(messages)}."'

    with serve(chat(reply)) as server:
        options = ("--llm", "m", "--endpoint", server.url)
        calls = run(data, *options, "--dry-run")[1]["calls"]
        assert not server.requests and not (data / "annotations").exists()
        status, result = run(data, *options)
        assert (status, result["added"], len(server.requests)) == (0, 1, calls)
        assert run(data, *options)[1]["added"] == 0 and len(server.requests) == calls

    (episode,) = open_dataset(data)
    notes, plain = read_notes(episode, result["notes"]), read_notes(episode, run(data)[1]["notes"])
    assert (notes[0].task, notes[0].caption) == ("My task.", "My caption.")
    assert [note.thought for note in notes[:2]] == ["My thought.", "My memory. My thought."]
    assert [(n.start, n.memory) for n in notes] == [(n.start, n.memory) for n in plain]
    # The pickaxe is made in the last chunk: the task may know of it, what looks back may not.
    knowing = {field for field, text in prompts if "wooden_pickaxe" in text}
    assert "task" in knowing and not knowing & {"memory", "caption"}
    assert not any(b"sk-made-up" in f.read_bytes() for f in data.rglob("*") if f.is_file())


def test_a_failed_call_spares_other_episodes_and_is_the_only_one_made_again(data):
    with DatasetWriter(data, MINECRAFT).episode("told") as episode:
        episode.add(picture(0), {}, instruction="go and find a cave")
    broken = {"task"}

    def reply(messages):
        return (400, {}, b"no") if field_of(messages) in broken else "words"

    with serve(chat(reply)) as server:
        status, result = run(data, "--endpoint", server.url)
        assert (status, result["added"], result["failed"]) == (1, 1, 1)
        broken.clear()
        server.requests.clear()
        assert run(data, "--endpoint", server.url)[0] == 0 and len(server.requests) == 1
    assert read_notes(open_dataset(data)[1], result["notes"])[0].task == "go and find a cave"
