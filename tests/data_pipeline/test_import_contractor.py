import json
import shutil
from datetime import timedelta

import numpy as np
import pytest
from typer.testing import CliRunner

from omnijarvis.cli import build_app
from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import sole_writer
from omnijarvis.data_pipeline.frames import fit
from omnijarvis.data_pipeline.importers import download
from omnijarvis.data_pipeline.importers.run import import_recordings
from omnijarvis.data_pipeline.importers.video import open_video
from omnijarvis.data_pipeline.store import open_dataset
from tests.contractor import EVENTS, START, picture, ticks_of, write_play, write_video
from tests.servers import serve


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return write_play(tmp_path_factory.mktemp("play"), steps=40, segments=3)[0].parent


@pytest.fixture
def videos(original, tmp_path):
    """Three consecutive segments of 40 steps, which the test may spoil."""
    return sorted(shutil.copytree(original, tmp_path / "녹화 files").glob("*.mp4"))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def load(out, *sources, **options):
    return import_recordings(sources, out, **{"workers": 1, **options})


def ticks(out):
    return [ticks_of(episode.frames()[:-1]) for episode in open_dataset(out)]


def span(start, stop):
    return list(range(start, stop))


def cut(path, share):
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share)])
    return data


def test_segments_join_with_frames_actions_inventory_and_events_in_step(videos, out):
    before = {file: file.read_bytes() for file in videos[0].parent.iterdir()}
    result = load(out, videos[0].parent)
    assert (result["imported"], result["steps"], result["failures"]) == (3, 120, [])
    assert not result["warnings"] and ticks(out) == [span(0, 120)]
    (episode,) = open_dataset(out)
    log, frames = episode.log(), episode.frames()
    assert episode.events == EVENTS
    assert log.events[107] == {"craft_item:wooden_pickaxe": 1}
    assert "wooden_pickaxe" in log.inventory[108].keys() - log.inventory[107].keys()
    assert log.actions[:12, 2].all() and not log.actions[108:].any()  # forward; idle steps stay
    assert np.ptp(frames[50, 48:]) > 150 > np.ptp(frames[20, 48:])  # a cursor in the GUI alone
    assert before == {file: file.read_bytes() for file in videos[0].parent.iterdir()}


def test_frames_have_the_pixels_of_an_opencv_loop(tmp_path):
    import cv2

    noise = np.random.default_rng(0).integers(0, 256, (2, 360, 640, 3), np.uint8)
    write_video(tmp_path / "v.mp4", noise)
    theirs = cv2.resize(cv2.VideoCapture(str(tmp_path / "v.mp4")).read()[1], (128, 128))[..., ::-1]
    with open_video(tmp_path / "v.mp4") as video:
        assert np.abs(fit(next(video.frames()), (128, 128)).astype(int) - theirs).max() <= 3


def test_nothing_joins_across_a_gap_or_between_players(videos, out):
    videos[1].unlink()
    videos[1].with_suffix(".jsonl").unlink()
    later = START + timedelta(seconds=6)
    write_play(videos[0].parent, 40, player="zed-02e496ce4abb", start=later)
    assert not load(out, videos[0].parent, workers=2)["failures"]
    assert ticks(out) == [span(0, 40), span(80, 120), span(0, 40)]
    first, second, other = open_dataset(out)
    assert first.group == second.group != other.group


def test_without_a_clock_the_names_decide(videos, out):
    for video in videos:
        log = video.with_suffix(".jsonl")
        log.write_text(log.read_text().replace('"milli"', '"gone"'))
    load(out, videos[0], videos[2])
    assert len(ticks(out)) == 2
    load(out, videos[1])
    assert ticks(out) == [span(0, 120)]


def test_a_second_run_skips_and_later_neighbours_join_in(videos, out):
    load(out, videos[1])
    stamp = open_dataset(out)[0].path.stat().st_mtime_ns
    assert load(out, videos[1], videos[1].with_suffix(".jsonl"))["skipped"] == 1
    assert open_dataset(out)[0].path.stat().st_mtime_ns == stamp
    load(out, videos[2])
    assert load(out, videos[0])["steps"] == 40
    assert ticks(out) == [span(0, 120)] and open_dataset(out)[0].events == EVENTS


def test_an_episode_left_by_a_kill_during_joining_is_cleared(videos, out):
    load(out, videos[1])
    shard = open_dataset(out)[0].path
    data = shard.read_bytes()
    load(out, videos[0])
    shard.write_bytes(data)
    load(out, videos[0])
    assert ticks(out) == [span(0, 80)]


@pytest.mark.parametrize("suffix", [".jsonl", ".mp4"])
def test_a_cut_copy_keeps_its_sound_part_until_a_whole_one_comes(videos, out, suffix):
    spoilt = videos[1].with_suffix(suffix)
    whole = cut(spoilt, 0.8)
    result = load(out, *videos)
    assert not result["failures"] and "ends early" in result["warnings"][0]["cause"]
    first, second = ticks(out)
    assert 45 < len(first) < 80 and first == span(0, len(first)) and second == span(80, 120)
    spoilt.write_bytes(whole)
    assert load(out, videos[1])["imported"] == 1 and ticks(out) == [span(0, 120)]
    cut(spoilt, 0.8)
    assert load(out, videos[1])["skipped"] == 1 and ticks(out) == [span(0, 120)]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_cut_video_with_reordered_frames_never_skips_one(tmp_path, threads):
    path = tmp_path / "v.mp4"
    write_video(path, [picture(t, size=(48, 80)) for t in range(40)], preset="fast")
    data, lengths = path.read_bytes(), set()
    for end in range(len(data) - 400, len(data) - 1, 9):
        path.write_bytes(data[:end])
        with open_video(path, threads) as video:
            seen = ticks_of(np.stack(list(video.frames())))
        assert seen == span(0, len(seen)) and video.damaged
        lengths.add(len(seen))
    assert len(lengths) > 3


def test_bad_recordings_are_named_while_the_rest_go_in(videos, out):
    videos[0].write_bytes(b"not a video")
    videos[1].with_suffix(".jsonl").unlink()
    arguments = ["import", str(videos[0].parent), "nowhere\x1b[2J", "--out", str(out), "--json"]
    result = CliRunner().invoke(build_app(), arguments)
    assert result.exit_code == 1 and ticks(out) == [span(80, 120)]
    assert len(json.loads(result.stdout)["failures"]) == 3 and "\x1b" not in result.stderr
    assert f"{videos[0].name}: The video cannot be opened" in result.stderr
    assert f"{videos[1].name}: Its log or table of actions is missing" in result.stderr


def test_limit_and_dry_run(videos, out):
    size = sum(file.stat().st_size for file in videos[0].parent.iterdir())
    result = load(out, videos[0].parent, dry_run=True)
    assert (result["recordings"], result["local_bytes"]) == (3, size) and not out.exists()
    load(out, videos[0].parent, limit=2)
    assert ticks(out) == [span(0, 80)]
    with sole_writer(out / ".importing"), pytest.raises(UserError, match="Another process"):
        load(out, videos[2])


class Host:
    """Serves the segments, and an index of them. `spoil` may replace an answer."""

    def __init__(self, videos, spoil=lambda request, answer: answer):
        self.videos, self.spoil = videos, spoil

    def __call__(self, request):
        file = self.videos[0].parent / request.path.rpartition("/")[2]
        if request.path == "/index.json":
            names = [f"data/6.9/{self.videos[0].name}", *(v.stem for v in self.videos[1:])]
            index = {"basedir": f"http://{request.headers['Host']}/", "relpaths": names}
            return 200, {}, json.dumps(index).encode()
        if not file.exists():
            return 404, {}, b""
        data, start = file.read_bytes(), int(request.headers.get("Range", "bytes=0-")[6:-1])
        headers = {"Content-Length": len(data) - start, "ETag": '"1"'}
        return self.spoil(request, (206 if start else 200, headers, data[start:]))


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(download, "FIRST_WAIT", 0)


def cached(out):
    return sum(file.stat().st_size for file in out.glob(".importing/downloads/*/data"))


def test_an_index_is_fetched_in_resumed_pieces_and_only_once(videos, out):
    most = []

    def drop(request, answer):
        most.append(cached(out))
        return (503, {}, b"") if len(most) == 1 else (*answer[:2], answer[2][:6000])

    with serve(Host(videos, drop)) as server:
        index = f"{server.url}/index.json"
        assert not load(out, index)["failures"] and ticks(out) == [span(0, 120)]
        assert any(request.headers.get("If-Range") == '"1"' for request in server.requests)
        total = sum(file.stat().st_size for file in videos[0].parent.iterdir())
        assert 0 < max(most) < total / 2 and not cached(out)
        assert load(out, index, dry_run=True)["download_bytes"] == total
        server.requests.clear()
        assert load(out, index)["skipped"] == 3 and len(server.requests) == 1


def test_a_download_that_fails_resumes_in_the_next_run(videos, out):
    def stall(request, answer):
        return (500, {}, b"") if answer[0] == 206 else (*answer[:2], answer[2][:1000])

    host = Host(videos[:1], stall)
    with serve(host) as server:
        (failure,) = load(out, f"{server.url}/index.json")["failures"]
        assert "HTTP 500" in failure["cause"] and cached(out) == 1000
        host.spoil = lambda request, answer: answer
        server.requests.clear()
        assert load(out, f"{server.url}/index.json")["imported"] == 1
        assert server.requests[1].headers["Range"] == "bytes=1000-"


def test_a_missing_entry_and_a_small_cache_are_reported(videos, out):
    videos[1].unlink()
    with serve(Host(videos)) as server:
        tight = load(out, f"{server.url}/index.json", cache_gb=1e-5)
        assert ["--cache-gb" in failure["cause"] for failure in tight["failures"]] == [True] * 3
        assert cached(out) <= 1e4
        (failure,) = load(out, f"{server.url}/index.json")["failures"]
    assert videos[1].stem in failure["source"] and "404" in failure["cause"]
    assert ticks(out) == [span(0, 40), span(80, 120)]


def test_the_recorders_version_is_read_from_the_path(videos, out, tmp_path):
    shutil.copytree(videos[0].parent, tmp_path / "data" / "6.9")
    index = {"basedir": ".", "relpaths": [f"data/6.9/{videos[1].name}", "../elsewhere"]}
    (tmp_path / "index.json").write_text(json.dumps(index))
    assert "refused" in load(out, tmp_path / "index.json")["failures"][0]["cause"]
    load(tmp_path / "plain", videos[1])
    scaled, plain = (open_dataset(d)[0].log().actions[:, -1] for d in (out, tmp_path / "plain"))
    assert plain.any() and np.allclose(scaled, 2 * plain)
