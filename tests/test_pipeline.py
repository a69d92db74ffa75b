import json
import subprocess
import sys

import pytest

from omnijarvis import Agent, UserError
from omnijarvis.cli import main
from omnijarvis.configs.settings import load_settings
from omnijarvis.pipeline import run_pipeline


@pytest.fixture
def cli(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["omnijarvis", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_every_stage_ran_and_learned(smoke_agent):
    for stage in ("tokenizer", "vla"):
        rows = map(json.loads, (smoke_agent / stage / "metrics.jsonl").read_text().splitlines())
        losses = {row["step"]: row["loss"] for row in rows}
        assert list(losses) == list(range(1, len(losses) + 1))
        assert min(list(losses.values())[-3:]) < losses[1]
    report = json.loads((smoke_agent / "eval" / "atomic.json").read_text())
    assert list(report["tasks"]) == ["wood", "stone", "saplings", "cows", "drink"]


def test_a_second_run_does_nothing_again_and_other_settings_are_refused(smoke_agent):
    def weights():
        return {p: p.stat().st_mtime_ns for p in smoke_agent.glob("[tv]*/**/*.safetensors")}

    before = weights()
    assert "atomic" in run_pipeline(load_settings("smoke"), smoke_agent)["eval"]
    for change in ("decoder.width=16", "collect.noise=0.5", "sequence.image=false"):
        with pytest.raises(UserError, match=change.split("=")[0].split(".")[1]):
            run_pipeline(load_settings("smoke", [change]), smoke_agent)
    assert weights() == before


def test_fine_tuning_keeps_the_codes_and_mixes_in_conversations(cli, smoke_agent, tmp_path):
    chats = tmp_path / "chats.jsonl"
    lines = [
        json.dumps(
            {
                "messages": [
                    {"role": "user", "content": f"q{i}"},
                    {"role": "assistant", "content": "a"},
                ]
            }
        )
        for i in range(9)
    ]
    chats.write_text("\ufeff" + "\r\n\r\n".join(lines), encoding="utf-8")
    out, data = tmp_path / "tuned", ["--data", smoke_agent / "data", chats]
    command = ["train", "vla", "smoke", *data, "--out", out, "--from", smoke_agent, "train.steps=2"]
    assert cli(*command)[0] == 0
    old, new = (Agent.load(f).brain.engine.tokenizer_fingerprint for f in (smoke_agent, out))
    assert old == new
    assert json.loads(cli("info", out, "--json")[1])["language_model"]["conversations"] > 0
    assert "--resume" in cli(*command)[2]
    chats.write_text(lines[0] + "\n{}\n")
    assert "line 2" in cli(*command)[2]


def test_info_gives_one_json_document(cli, smoke_agent):
    status, output, _ = cli("info", smoke_agent / "data", "--json")
    info = json.loads(output)
    assert (status, info["episodes"]) == (0, 12)
    assert info["bytes"] > info["steps"] > info["events"]["collect_wood"] > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("collect krafter --out x", "Unknown world 'krafter'"),
        ("collect minecraft --out x", "has no environment"),
        ("eval atomic --agent nobody", "no agent 'nobody'"),
        ("eval atomik --agent random", "no suite 'atomik'"),
        ("pipeline quick --out x", "Unknown preset"),
        ("pipeline smoke --out .", "is not empty"),
        ("train tokenizer smoke --data nowhere --out x", "is not a dataset"),
        ("info .", "neither a dataset nor an agent"),
    ],
)
def test_a_mistake_gets_one_line(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    status, output, error = cli(*arguments.split())
    assert (status, output, error.count("\n")) == (1, "", 1)
    assert message in error
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_help_does_not_import_torch():
    check = "from omnijarvis.cli import build_app; build_app(); import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True).stdout
    assert "typer" in loaded.split()
    assert "torch" not in loaded.split()


def test_a_baseline_plays_and_is_filmed(cli, tmp_path):
    video = tmp_path / "teacher.mp4"
    _, output, _ = cli("play", "get 2 wood", "--agent", "teacher", "--video", video, "--json")
    assert json.loads(output)["events"]["collect_wood"] == 2
    assert video.stat().st_size > 1000
