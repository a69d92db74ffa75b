import pytest

from omnijarvis import UserError
from omnijarvis.configs.settings import load_settings, preset_names


def test_train_means_the_stage_at_hand_and_other_defaults_stay():
    settings = load_settings("smoke", ["train.steps=7", "encoder.vision.blocks=3"], stages=["vla"])
    assert (settings.vla.steps, settings.tokenizer.steps) == (7, 20)
    assert (settings.encoder.vision.blocks, settings.encoder.vision.patch) == (3, 7)


@pytest.mark.parametrize("name", preset_names())
def test_each_preset_keeps_the_papers_35_tokens(name):
    assert sum(load_settings(name).encoder.levels) == 35


def test_a_file_from_windows_extends_a_preset(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_bytes(b"\xef\xbb\xbfextends: smoke\r\n\r\nvla:\r\n  lr: 1e-4\r\n")
    assert load_settings(str(path)) == load_settings("smoke", ["vla.lr=0.0001"])


@pytest.mark.parametrize(
    ("preset", "override", "message"),
    [
        ("smok", "world=crafter", "Unknown preset 'smok'"),
        ("smoke", "train.step=3", "Did you mean tokenizer.steps"),
        ("smoke", "vla.steps=many", "vla.steps cannot be 'many'"),
        ("smoke", "vla=3", "is a group"),
        ("smoke", "steps", "key=value"),
        ("smoke", "data.validation=2", "between 0 and 1"),
        ("smoke", "data.weights=[1", "cannot be read"),
    ],
)
def test_a_mistake_is_named(preset, override, message):
    with pytest.raises(UserError, match=message):
        load_settings(preset, [override])
