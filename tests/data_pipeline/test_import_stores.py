"""MineStudio's LMDB and Crafter's .npz."""

import io
import pickle
from pathlib import Path

import lmdb
import numpy as np
import pytest

from omnijarvis.data_pipeline.importers.plain_pickle import loads
from omnijarvis.data_pipeline.importers.run import import_recordings
from omnijarvis.data_pipeline.store import open_dataset
from omnijarvis.worlds.keyboard_mouse import BUTTONS
from tests.contractor import picture, ticks_of, write_play, write_video

LOG = "minecraft.mine_block:minecraft.oak_log"


def put(folder, entries):
    folder.mkdir(parents=True, exist_ok=True)
    with lmdb.open(str(folder)) as store, store.begin(write=True) as transaction:
        for key, value in entries.items():
            data = value if isinstance(value, bytes) else pickle.dumps(value)
            transaction.put(str(key).encode(), data)


def chunk(modality, ticks):
    if modality == "image":
        write_video(clip := io.BytesIO(), [picture(tick, size=(56, 56)) for tick in ticks])
        return clip.getvalue()
    if modality == "action":
        buttons = {button: (ticks % 20 == i).astype(np.uint8) for i, button in enumerate(BUTTONS)}
        return {**buttons, "camera": np.stack([ticks / 4, -ticks / 4], -1)}
    slots = [{"type": "oak_log", "quantity": 1}]
    events = {LOG: np.int64(1), "minecraft.custom:minecraft.jump": 1}
    return [{"inventory": slots * int(t >= 8), "events": events if t == 8 else {}} for t in ticks]


def write_minestudio(root, modalities=("image", "action", "meta_info")):
    """Episodes a and b of 16 frames. Their indexes differ from one modality to the next."""
    for modality in modalities:
        entries = {"__chunk_size__": 8, "__chunk_infos__": []}
        for index, name in enumerate("ba" if modality == "action" else "ab"):
            entries["__chunk_infos__"] += [
                {"episode": name, "episode_idx": index, "num_frames": 16}
            ]
            for start in (0, 8):
                first = start + 100 * (name == "b")
                entries[index, start] = chunk(modality, np.arange(first, first + 8))
        put(root / modality / "part-1", entries)
    events = {"__event_info__": {LOG: {"__num_items__": 1}}, (LOG, 0): ("0", 8, 1)}
    put(root / "event", events | {"__codebook__": {"a": "0"}})
    return root


def load(source, out):
    return import_recordings([source], out, workers=1)


@pytest.mark.parametrize("meta", [["meta_info"], []])
def test_minestudio(tmp_path, meta):
    root, out = write_minestudio(tmp_path / "in", ["image", "action", *meta]), tmp_path / "out"
    before = {file: file.stat().st_mtime_ns for file in root.rglob("*")}
    assert load(root, out)["failures"] == [] and load(root, out)["skipped"] == 2
    a, b = open_dataset(out)
    assert ticks_of(b.frames(0, 16)) == list(range(100, 116))
    assert b.log().actions[3].tolist() == [0, 0, 0, 1, *[0] * 16, 25.75, -25.75]
    assert a.events == a.log().events[7] == {"mine_block:oak_log": 1}
    assert a.log().inventory[7:9] == [{}, {"oak_log": 1} if meta else {}]
    assert before == {file: file.stat().st_mtime_ns for file in root.rglob("*")}


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_pickle_that_names_code_fails_its_episode_alone(tmp_path):
    root = write_minestudio(tmp_path / "in")
    put(root / "action" / "part-1", {(0, 8): Touch(tmp_path / "ran")})
    result = load(root, tmp_path / "out")
    assert result["imported"] == 1 and "refused" in result["failures"][0]["cause"]
    assert not (tmp_path / "ran").exists()


def test_a_shard_that_is_cut_short_is_reported(tmp_path):
    file = write_minestudio(tmp_path / "in") / "image" / "part-1" / "data.mdb"
    file.write_bytes(file.read_bytes()[:-5000])
    causes = [failure["cause"] for failure in load(tmp_path / "in", tmp_path / "out")["failures"]]
    assert any("cut short" in cause for cause in causes)


@pytest.mark.parametrize("protocol", [3, 4, 5])
def test_numeric_arrays_unpickle_exactly_and_object_arrays_not_at_all(protocol):
    rng = np.random.default_rng(0)
    for dtype in ("u1", ">i4", "<f8", "?"):
        array = rng.integers(0, 9, (3, 2)).astype(dtype)
        for value in (array, array.T, array[::2], array[0, 0]):
            assert np.array_equal(loads(pickle.dumps(value, protocol)), value)
    with pytest.raises(pickle.UnpicklingError):
        loads(pickle.dumps(np.array([None]), protocol))


def test_crafters_recorder(tmp_path):
    import crafter

    game = crafter.Env(area=(24, 24), length=30, seed=1)
    env = crafter.Recorder(game, tmp_path / "in", save_video=False)
    frames, actions, infos = [env.reset()], [5, 5, 5, 1, 5, 3] * 5, []
    for action in actions:
        frame, _, _, info = env.step(action)
        frames.append(frame)
        infos.append(info)
    (tmp_path / "in" / "broken.npz").write_bytes(b"PK")
    np.savez(tmp_path / "in" / "objects.npz", image=np.array([None]), action=[0])
    write_play(tmp_path / "minecraft", 20)

    result = load(tmp_path / "in", tmp_path / "out")
    assert [Path(f["source"]).stem for f in result["failures"]] == ["broken", "objects"]
    (episode,) = open_dataset(tmp_path / "out")
    log = episode.log()
    assert np.array_equal(episode.frames(), frames) and log.actions[:, 0].tolist() == actions
    assert log.inventory[0]["health"] == 9
    assert log.inventory[1:] == [info["inventory"] for info in infos]
    assert episode.events == {k: n for k, n in infos[-1]["achievements"].items() if n} != {}
    assert load(tmp_path / "in", tmp_path / "out")["skipped"] == 1
    (failure,) = load(tmp_path / "minecraft", tmp_path / "out")["failures"]
    assert "for minecraft, not crafter" in failure["cause"]
