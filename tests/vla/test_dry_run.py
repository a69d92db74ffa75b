import pytest

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.lm import LmSettings
from omnijarvis.configs.settings import load_settings
from omnijarvis.tokenizer.model import Tokenizer
from omnijarvis.vla.dry_run import dry_run
from omnijarvis.vla.estimate import estimate
from omnijarvis.worlds.registry import load_world
from tests.vla.conftest import FAMILIES, LEVELS, make_job


@pytest.mark.parametrize("tuning", ["lora", "full"])
@pytest.mark.parametrize("name", FAMILIES)
def test_counts_are_those_of_the_real_job(name, tuning):
    footprint = estimate(LmSettings(name, tuning=tuning), LEVELS)
    weights = list(make_job(name, tuning=tuning).model.parameters())
    assert footprint.trainable == sum(w.numel() for w in weights if w.requires_grad)
    assert footprint.frozen == sum(w.numel() for w in weights if not w.requires_grad)


def test_the_papers_lm_fits_eight_large_gpus_only_when_sharded():
    result = dry_run("vla", load_settings("paper"), [])
    assert result["parameters"] == pytest.approx(7.06e9, rel=0.01)
    eight = {name: sizes["8"] for name, sizes in result["gb_a_device_by_ranks"].items()}
    assert eight["none"] > 80 > eight["zero2"] > eight["zero3"] > eight["offload"]


def test_the_tokenizers_count_is_real_and_its_memory_follows_the_batch():
    settings = load_settings("smoke")
    tokenizer = Tokenizer.new(load_world("crafter").spec, settings)
    real = sum(w.numel() for m in (tokenizer.encoder, tokenizer.decoder) for w in m.parameters())
    small, large = (
        dry_run("tokenizer", load_settings("smoke", [f"train.batch_size={n}"]), [])
        for n in (1000, 2000)
    )
    assert small["parameters"] == real
    assert large["gb_a_device"]["activations"] == pytest.approx(
        2 * small["gb_a_device"]["activations"], rel=0.01
    )
    with pytest.raises(UserError, match="world=NAME"):
        dry_run("tokenizer", load_settings("smoke", ["world=null"]), [])
