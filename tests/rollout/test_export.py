import json
import shutil

import pytest
from huggingface_hub import ModelCard
from typer.testing import CliRunner

from omnijarvis import Agent, UserError, export_agent, load_settings, make_world, run_pipeline
from omnijarvis.cli import build_app
from omnijarvis.configs.files import read_json, write_json
from omnijarvis.qa_eval.training_data import write_conversations
from omnijarvis.vla.base import find_base


def invoke(*arguments):
    result = CliRunner().invoke(
        build_app(), [*map(str, arguments), "--json"], catch_exceptions=False
    )
    return json.loads(result.stdout)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def mentions(folder, word):
    return [name for name, data in contents(folder).items() if word.encode() in data]


def moves(folder):
    agent, env = Agent.load(folder), make_world("crafter")
    frame, info = env.reset(seed=0)
    agent.reset("collect wood", seed=0)
    actions = []
    for _ in range(20):
        actions.append(agent.act(frame, info["inventory"], info["events"]))
        frame, _, _, _, info = env.step(actions[-1])
    return actions, agent.decision


@pytest.fixture
def trained(smoke_agent, tmp_path):
    return shutil.copytree(
        smoke_agent, tmp_path / "trained", ignore=shutil.ignore_patterns("data*")
    )


def test_an_export_plays_the_same_and_holds_only_what_it_needs(smoke_agent, tmp_path):
    out = tmp_path / "공유 copy"
    assert invoke("export", smoke_agent, "--out", out)["results"] == 1
    files = contents(out)
    assert set(files) == {
        *("README.md", "agent.json", "card.json", "vla/lm.json", "tokenizer/tokenizer.json"),
        *("tokenizer/encoder.safetensors", "tokenizer/decoder.safetensors"),
        *("vla/adapter/adapter_config.json", "vla/adapter/adapter_model.safetensors"),
    }
    best = (smoke_agent / "dagger" / "decoder.safetensors").read_bytes()
    assert files["tokenizer/decoder.safetensors"] == best
    assert not mentions(out, smoke_agent.parent.name) and moves(out) == moves(smoke_agent)
    card, wood = ModelCard.load(out / "README.md"), read_json(smoke_agent / "eval/atomic.json")
    assert card.data.license == "mit" and "| decoder, DAgger round 1 | 4 | 4 |" in card.text
    assert f"| wood | 1 | {wood['tasks']['wood']['success']:.0%} (" in card.text

    export_agent(out, tmp_path / "again")
    assert contents(tmp_path / "again") == files


def test_only_results_of_these_weights_are_reported(trained, tmp_path):
    result = read_json(trained / "eval/atomic.json")
    write_json(trained / "eval/stale.json", result | {"player": {"weights": "0" * 16}})
    mine = result | {"suite": "<b>mine</b>", "tasks": {"a|b": result["tasks"]["wood"]}}
    (tmp_path / "mine.json").write_text(json.dumps(mine), encoding="utf-16")  # as PowerShell does
    with pytest.raises(UserError, match=r"stale\.json holds no result measured on this agent"):
        export_agent(trained, tmp_path / "out", [trained / "eval/stale.json"])
    assert {path.name for path in tmp_path.iterdir()} == {"trained", "mine.json"}

    assert export_agent(trained, tmp_path / "out", [tmp_path / "mine.json"] * 2)["results"] == 2
    text = (tmp_path / "out/README.md").read_text("utf-8")
    assert r"### \<b\>mine\</b\>" in text and r"| a\|b |" in text and "stale" not in text

    shutil.copy(trained / "tokenizer/decoder.safetensors", tmp_path / "out/tokenizer")
    assert export_agent(tmp_path / "out", tmp_path / "changed")["results"] == 0


def test_nothing_is_overwritten_but_an_empty_folder_will_do(trained, tmp_path):
    before = contents(trained)
    for taken in (trained, trained / "agent.json"):
        with pytest.raises(UserError, match="already exists"):
            export_agent(trained, taken)
    assert contents(trained) == before
    (tmp_path / "empty").mkdir()
    export_agent(trained, tmp_path / "empty")
    assert (tmp_path / "empty/agent.json").exists()


@pytest.mark.parametrize(
    ("lost", "cause"),
    [
        ("agent.json", "not a trained agent"),
        ("dagger/decoder.safetensors", "damaged"),
        ("vla/adapter/adapter_model.safetensors", "cannot be read"),
    ],
)
def test_a_broken_agent_leaves_no_folder(trained, tmp_path, lost, cause):
    (trained / lost).unlink()
    with pytest.raises(UserError, match=cause):
        export_agent(trained, tmp_path / "out")
    assert list(tmp_path.iterdir()) == [trained]


@pytest.mark.parametrize("tuning", ["lora", "full"])
def test_an_agent_for_questions_on_a_local_base_needs_nothing_left_behind(tmp_path, tuning):
    home, tiny = tmp_path / "private", find_base("tiny-smolvlm")
    base, agent = home / "my-base", home / "agent"
    tiny.load().save_pretrained(base)
    tiny.tokenizer.save(str(base / "tokenizer.json"))
    write_json(base / "preprocessor_config.json", tiny.pixel_statistics)
    write_json(base / "tokenizer_config.json", {"name_or_path": str(base)})
    (base / "README.md").write_text("---\nlicense: cc-by-nc-4.0\n---\n")
    write_conversations(home / "talk.jsonl", 100)
    changes = ["world=minecraft", "train.steps=1", f"lm.base={base}", f"lm.tuning={tuning}"]
    run_pipeline(load_settings("smoke", changes), agent, [home / "talk.jsonl"])
    write_json(home / "qa.json", invoke("qa", "--agent", agent, "--limit", 2, "--out", home / "qa"))
    answer = Agent.load(agent).ask("How do I make a torch?")

    export_agent(agent, tmp_path / "out", [home / "qa.json"])
    shutil.rmtree(home)
    assert not mentions(tmp_path / "out", "private")
    assert Agent.load(tmp_path / "out").ask("How do I make a torch?") == answer
    card = ModelCard.load(tmp_path / "out/README.md")
    assert card.data.license == "cc-by-nc-4.0"
    assert "does not play" in card.text and "| all | 2 |" in card.text
    export_agent(tmp_path / "out", tmp_path / "again")
    assert contents(tmp_path / "again") == contents(tmp_path / "out")
