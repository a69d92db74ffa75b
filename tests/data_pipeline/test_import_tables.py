import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from gymnasium import spaces
from PIL import Image

from omnijarvis.data_pipeline.importers.run import import_recordings
from omnijarvis.data_pipeline.store import open_dataset
from omnijarvis.worlds.gym_actions import GymActions
from omnijarvis.worlds.keyboard_mouse import COLUMNS
from omnijarvis.worlds.world import WorldSpec
from tests.contractor import picture, ticks_of, write_lines, write_video

SIZE = (48, 80)
WALK = WorldSpec("walk", SIZE, GymActions(spaces.Discrete(3), ["wait", "go_left", "go_right"]))
CAR = spaces.Dict({"brake": spaces.Discrete(2), "steer": spaces.Box(-1, 1, ())})
DRIVE = WorldSpec("drive", SIZE, GymActions(CAR))


def film(path, ticks, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_video(path, [picture(tick, size=SIZE) for tick in ticks], rate=10, **options)


@pytest.fixture
def load(tmp_path):
    """Import a video of three frames with this table; give the log, or the cause of failure."""
    film(tmp_path / "in" / "run.MP4", range(3))

    def load(content, spec=None, name="run.csv"):
        if content is not None:
            data = content if isinstance(content, bytes) else content.encode()
            (tmp_path / "in" / name).write_bytes(data)
        result = import_recordings([tmp_path / "in"], tmp_path / "out", spec=spec, workers=1)
        if result["failures"]:
            return result["failures"][0]["cause"]
        (episode,) = open_dataset(tmp_path / "out")
        assert ticks_of(episode.frames(0, 3)) == [0, 1, 2]
        return episode.log()

    return load


@pytest.mark.parametrize(
    "text",
    [
        'brake,steer,instruction\n0,0.5,"park, gently"\n1,-1,\n0,0,stop\n',
        '\ufeffInstruction, Steer ,BRAKE\r\n"park, gently",.5,FALSE\r\n,,\r\n,-1,TRUE\r\nstop,0,0',
        "Drive 7;;\n;;\nbrake;steer;instruction\n0;0,5;park, gently\n1,0;-1\n0;0;stop\n;;\n",
        "action_brake\taction.steer\tinstruction\r0\t.5\tpark, gently\r1\t-1\r0\t0\tstop",
    ],
)
def test_tables_as_spreadsheets_save_them(load, text):
    log = load(text, DRIVE)
    assert log.actions.tolist() == [[0, 0.5], [1, -1], [0, 0]]
    assert log.instructions == ["park, gently", "park, gently", "stop"]


def test_jsonl_and_parquet_hold_the_same_and_another_table_is_not_written_over(load, tmp_path):
    rows = [{"action": {"brake": i % 2, "steer": i / 4}} for i in range(3)]
    write_lines(tmp_path / "in" / "run.jsonl", rows)
    assert load(None, DRIVE).actions.tolist() == [[0, 0], [1, 0.25], [0, 0.5]]
    (tmp_path / "in" / "run.jsonl").unlink()
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "in" / "run.parquet")
    assert len(load(None)) == 3
    pq.write_table(pa.Table.from_pylist(rows[::-1]), tmp_path / "in" / "run.parquet")
    assert "another table" in load(None)


def test_choices_by_name_and_a_last_frame_that_is_the_outcome(load):
    assert load("action\nGo Right\n1\n", WALK).actions.tolist() == [[2], [1]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("action\n0\n\n3\n0", "run.csv, row 4: action is 3, but must be a whole number from 0"),
        ("action\n0\n1.5\n0", "row 3: action is 1.5"),
        ("action\n0\nfly\n0", "row 3: action is 'fly'"),
        ("action\n0\nnan\n0", "row 3: action is 'nan'"),
        ("action\n0\n1e300\n0", "row 3: "),
        ("t,action\n0,0\n1,\n2,0", "row 3: action is empty"),
        ("frame,action\n0,0\n2,0\n1,0", "row 4: frame does not rise"),
        ("action\n0\n0,5\n0", "row 3: it has more cells"),
        ("action.0,action.1\n0,0\n0,0\n0,0", "row 2: it has action.1"),
        ("action\n0\n0\n0\n0", "row 5: the table has 4 rows, but run.MP4 has 3 frames"),
        ("action\n0", "the table has 1 rows, but run.MP4 has 3 frames"),
        ("move\n0\n0\n0", "no column action"),
        ("action,Action\n0,1", "two columns"),
        ("action\n", "no rows"),
        ("action,instruction\n0,café".encode("cp1252"), "UTF-8"),
    ],
)
def test_a_bad_table_gets_its_row_and_cause_and_leaves_nothing(load, tmp_path, text, cause):
    assert cause in load(text, WALK)
    assert not list((tmp_path / "out").glob("episodes/*"))


@pytest.mark.parametrize(
    ("text", "heads", "last"),
    [
        ("time,action\n0.1,1\n0.2,4\n0.3,2", (5,), [2]),
        ("action\nup\nDown\nUP", (2,), [1]),
        ("action_0,action_1\n0.5,1\n-1,0\n0.25,3", (21, 21), [0.25, 3]),
        ('action\n"[0, 1]"\n"[1, 1]"\n"[1, 2]"', (2, 3), [1, 2]),
        ("action.fire,action.turn\n0,-0.5\n1,0\n1,0.5", (2, 21), [1, 0.5]),
        (",".join(COLUMNS) + ("\n" + "0," * 21 + "2.5") * 3, (8641, 121), [0] * 21 + [2.5]),
    ],
    ids=range(6),
)
def test_a_space_is_inferred_from_action_columns(load, tmp_path, text, heads, last):
    assert load(text).actions[-1].tolist() == last
    assert open_dataset(tmp_path / "out").spec.actions.heads == heads


def test_other_columns_are_not_guessed_to_be_actions(load):
    assert "--world" in load("x,reward\n0,1\n0,1\n0,1")


def test_two_files_given_by_name_are_a_pair_and_equal_names_do_not_collide(tmp_path):
    for i in range(2):
        film(tmp_path / str(i) / "video.mp4", [i, i])
        (tmp_path / str(i) / "actions.csv").write_text("action\n0\n1\n")
        files = list((tmp_path / str(i)).iterdir())
        assert import_recordings(files, tmp_path / "out", spec=WALK)["imported"] == 1
    assert len(open_dataset(tmp_path / "out")) == 2


CAMERA, SPANS, TASKS = "observation.images.top", (range(7), range(7, 30)), ("push it", "lift it")


def write_lerobot(root, version, pictures=False):
    def save(rows, name):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.Table.from_pylist(rows), root / name)

    def row(episode, tick):
        cells = {"action": [tick / 32, -0.5], "task_index": 1 - episode, "episode_index": episode}
        if pictures:
            Image.fromarray(picture(tick, size=SIZE)).save(png := io.BytesIO(), "PNG")
            cells[CAMERA] = {"bytes": png.getvalue(), "path": None}
        return cells | {"frame_index": tick - SPANS[episode].start}

    (root / "meta").mkdir(parents=True)
    rows = [[row(episode, tick) for tick in span] for episode, span in enumerate(SPANS)]
    if version == "v2.1":
        data = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"
        video = "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4"
        for i, span in enumerate(SPANS):
            save(rows[i], data.format(episode_chunk=0, episode_index=i))
            film(root / video.format(episode_chunk=0, video_key=CAMERA, episode_index=i), span)
        write_lines(root / "meta/episodes.jsonl", [{"episode_index": i} for i in (0, 1)])
        tasks = [{"task_index": i, "task": task} for i, task in enumerate(TASKS)]
        write_lines(root / "meta/tasks.jsonl", tasks)
    else:
        data = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
        video = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
        save(rows[0] + rows[1], "data/chunk-000/file-000.parquet")
        film(root / f"videos/{CAMERA}/chunk-000/file-000.mp4", range(30), preset="fast")
        keys = ("data", f"videos/{CAMERA}")
        where = {f"{key}/{name}_index": 0 for key in keys for name in ("chunk", "file")}
        episodes = [
            {"episode_index": i, f"videos/{CAMERA}/from_timestamp": span.start / 10, **where}
            for i, span in enumerate(SPANS)
        ]
        save(episodes, "meta/episodes/chunk-000/file-000.parquet")
        tasks = [{"task_index": i, "__index_level_0__": task} for i, task in enumerate(TASKS)]
        save(tasks, "meta/tasks.parquet")
    features = {CAMERA: {"dtype": "image" if pictures else "video"}, "action": {"dtype": "float32"}}
    info = {"codebase_version": version, "fps": 10, "chunks_size": 1000, "features": features}
    (root / "meta/info.json").write_text(
        json.dumps(info | {"data_path": data, "video_path": video})
    )
    return root


@pytest.mark.parametrize("pictures", [False, True])
@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_lerobot(tmp_path, version, pictures):
    root, out = write_lerobot(tmp_path / "robot", version, pictures), tmp_path / "out"
    assert import_recordings([root], out, camera="top", workers=1)["failures"] == []
    dataset = open_dataset(out)
    assert dataset.spec.tick_rate == 10
    for episode, span, task in zip(dataset, SPANS, TASKS[::-1], strict=True):
        assert ticks_of(episode.frames()[:-1]) == list(span)
        assert np.allclose(episode.log().actions, [[tick / 32, -0.5] for tick in span])
        assert set(episode.log().instructions) == {task}
    assert import_recordings([root], out, workers=1)["skipped"] == 2


def test_lerobot_faults(tmp_path):
    root = write_lerobot(tmp_path / "robot", "v2.1")

    def causes(**options):
        result = import_recordings([root], tmp_path / "out", workers=1, **options)
        return " ".join(failure["cause"] for failure in result["failures"])

    assert CAMERA in causes(camera="wrist")
    film(next(root.rglob("episode_000001.mp4")), range(5))
    assert "23 rows, but its video ends after 5" in causes()
    assert len(open_dataset(tmp_path / "out")) == 1
    info = root / "meta" / "info.json"
    info.write_text(info.read_text().replace('"data/', '"../data/'))
    assert "outside its folder" in causes()
