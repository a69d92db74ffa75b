import pytest
from huggingface_hub import constants

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import write_json
from omnijarvis.vla.base import cached_base, find_base
from omnijarvis.vla.engine import Engine
from tests.vla.conftest import DIALOGUES, make_job, trained_state, unanswered

COMMIT = "c" * 40


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A tiny model in a Hub cache of its own, as `someone/model`, with the network off."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    repository, base = tmp_path / "models--someone--model", find_base("tiny-llava")
    folder = repository / "snapshots" / COMMIT
    base.load().save_pretrained(folder)
    base.tokenizer.save(str(folder / "tokenizer.json"))
    write_json(folder / "preprocessor_config.json", base.pixel_statistics)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(COMMIT)
    return folder


def test_a_cached_model_needs_no_network_and_its_revision_is_resolved(folder):
    base = find_base("someone/model")
    assert (base.folder, base.revision) == (folder, COMMIT)
    assert find_base("someone/model", "d" * 40, fingerprint=base.fingerprint).folder == folder


def test_a_model_that_cannot_be_reached_is_named(folder):
    (folder / "model.safetensors").unlink()
    assert cached_base("someone/model") is None
    assert find_base("someone/model", weights=False).config.model_type == "llava"
    for name in ("someone/other", "no/such/folder"):
        with pytest.raises(UserError, match=f"{name} is not a folder.*could not be downloaded"):
            find_base(name)


def test_an_adapter_refuses_a_base_whose_weights_changed(folder, tmp_path):
    job = make_job(str(folder))
    job.export(trained_state(job), tmp_path / "lm", {})
    assert Engine.load(tmp_path / "lm").generate([unanswered(DIALOGUES[0])], thought=[""])[0].code
    model = find_base("tiny-llava").load()
    model.lm_head.weight.data *= 2
    model.save_pretrained(folder)
    with pytest.raises(UserError, match="not those that the adapter was trained on"):
        Engine.load(tmp_path / "lm")


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_damaged_or_missing_file_is_reported(file, folder):
    (folder / file).write_bytes((folder / file).read_bytes()[:100])
    with pytest.raises(UserError, match="cannot be read"):
        find_base(str(folder)).load()
    (folder / file).unlink()
    with pytest.raises(UserError, match=f"has no {file}"):
        find_base(str(folder))


def test_an_unknown_family_is_refused(folder):
    write_json(folder / "config.json", {"model_type": "gpt2"})
    with pytest.raises(UserError, match="is a gpt2 model"):
        find_base(str(folder))
