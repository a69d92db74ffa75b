import json
import tempfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from omnijarvis import DatasetWriter, UserError, open_dataset
from omnijarvis.configs.data import DataSettings
from omnijarvis.data_pipeline.mixture import Mixture
from omnijarvis.worlds.teacher import Goal
from tests.episodes import TOY, record

counts = st.dictionaries(st.text(max_size=4), st.integers(1, 99), max_size=2)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.sampled_from([1, 2, 63, 64, 65, 128, 150]), counts, st.text(max_size=30), st.data())
def test_an_episode_comes_back_exactly(length, held, name, data):
    rng = np.random.default_rng(length)
    frames = rng.integers(256, size=(length + 1, 8, 8, 3), dtype=np.uint8)
    actions, marked = rng.integers(4, size=length), data.draw(st.integers(0, length - 1))
    with tempfile.TemporaryDirectory() as folder:
        with DatasetWriter(folder, TOY).episode(name) as writer:
            for t in range(length):
                extra = {"events": held, "goal": Goal("g", 2), "code": (1, 2), "teacher_action": 3}
                writer.add(frames[t], actions[t], inventory=held, **(extra if t == marked else {}))
            writer.end(frames[-1], {"end": 1})
        (episode,) = open_dataset(folder)
        start = data.draw(st.integers(0, length))
        stop = data.draw(st.integers(start + 1, length + 1))
        assert np.array_equal(episode.frames(start, stop), frames[start:stop])
        log = episode.log()
    assert log.actions[:, 0].tolist() == actions.tolist()
    assert log.advised[:, 0].tolist() == [3 if t == marked else a for t, a in enumerate(actions)]
    assert log.inventory == [held] * length + [{"end": 1}]
    assert log.events[marked] == episode.events == held
    assert (log.goals, log.codes) == ({marked: Goal("g", 2)}, {marked: (1, 2)})


def test_a_reused_frame_buffer_is_copied(tmp_path):
    frame = np.zeros((8, 8, 3), np.uint8)
    with DatasetWriter(tmp_path, TOY).episode() as writer:
        for value in (1, 2):
            frame[:] = value
            writer.add(frame, 0)
    assert open_dataset(tmp_path)[0].frames()[:, 0, 0, 0].tolist() == [1, 2, 2]


def test_datasets_opens_the_shards_and_nothing_beside_them(tmp_path):
    import datasets

    episode = record(tmp_path / "d", [{"action": 2}] * 70)
    notes = episode.beside("annotations", "someone")
    notes.parent.mkdir(parents=True)
    notes.write_text("[]")
    rows = datasets.load_dataset(str(tmp_path / "d"), cache_dir=str(tmp_path / "cache"))["train"]
    assert [(row["start"], len(row["action"])) for row in rows] == [(0, 64), (64, 6)]


def test_a_failed_episode_leaves_nothing_and_a_name_is_not_overwritten(tmp_path):
    record(tmp_path, [{}])
    with pytest.raises(UserError, match="from 0 to 3"):
        record(tmp_path, [{}] * 70 + [{"action": 4}], name="two")
    with pytest.raises(UserError, match="already has an episode"):
        record(tmp_path, [{}] * 5)
    assert [episode.steps for episode in open_dataset(tmp_path)] == [1]
    assert len(list((tmp_path / "episodes").iterdir())) == 1


def test_what_is_not_our_dataset_is_refused(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(UserError, match="is not a dataset"):
        open_dataset(tmp_path)
    with pytest.raises(UserError, match="is not a dataset"):
        DatasetWriter(tmp_path, TOY)
    episode = record(tmp_path / "d", [{}])
    with pytest.raises(UserError, match="frame_size"):
        DatasetWriter(tmp_path / "d", replace(TOY, frame_size=(4, 4)))
    episode.path.write_bytes(episode.path.read_bytes()[:-20])
    with pytest.raises(UserError, match="damaged"):
        open_dataset(tmp_path / "d").summary()
    manifest = tmp_path / "d" / "dataset.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(UserError, match="newer"):
        open_dataset(tmp_path / "d")


def test_adding_episodes_moves_none_across_the_split(tmp_path):
    split = DataSettings(validation=0.4)
    record(tmp_path, [{}], name="0", seed=0)
    with pytest.raises(UserError, match="Too few episodes"):
        Mixture([tmp_path], split)
    for seed in range(1, 10):
        record(tmp_path, [{}], name=str(seed), seed=seed)
    before = {episode.seed for episode in Mixture([tmp_path], split).validation}
    for seed in range(10):
        record(tmp_path, [{}], name=f"again {seed}", seed=seed)
    after = [episode.seed for episode in Mixture([tmp_path], split).validation]
    assert sorted(after) == sorted([*before, *before])


def test_datasets_are_drawn_by_weight_not_size(tmp_path):
    for seed in range(8):
        record(tmp_path / "small", [{}], name=str(seed), seed=seed)
        record(tmp_path / "large", [{}] * 20, name=str(seed), seed=seed)
    settings = DataSettings(validation=0.4, weights=(3, 1))
    mixture = Mixture([tmp_path / "small", tmp_path / "large"], settings)
    small = [episode.steps == 1 for episode in mixture.training]
    assert mixture.shares[small].sum() == pytest.approx(0.75)
