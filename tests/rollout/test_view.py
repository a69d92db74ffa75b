import base64
import io
import json
import re
import shutil

import numpy as np
import pytest
from PIL import Image

from omnijarvis import DatasetWriter, open_dataset
from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.annotate import read_notes
from omnijarvis.data_pipeline.clips import read_clip
from omnijarvis.rollout.replay import captions
from omnijarvis.tokenizer.tokens import read_tokens
from tests.rollout.test_play import WORLD, invoke


def stored_tokens(episode):
    return read_tokens(episode, next((episode.path.parents[1] / "tokens").iterdir()).name)


def test_an_episode_is_drawn_with_its_own_keys_events_thoughts_and_tokens(smoke_agent, tmp_path):
    data = smoke_agent / "data"
    episode = next(episode for episode in open_dataset(data) if episode.events)
    log, drawn, codes = episode.log(), list(captions(episode)), stored_tokens(episode)
    for note in read_notes(episode, next((data / "annotations").iterdir()).name):
        assert (drawn[note.start].thought, drawn[note.start].tokens) == (
            note.thought,
            codes[note.start],
        )
    for t, events in enumerate(log.events):
        assert WORLD.spec.actions.describe(log.actions[t]) in drawn[t].status
        assert all(name.replace("_", " ") in drawn[t + 1].events for name in events)
    arguments = ("view", data, "--episode", episode.name, "--steps", 8, "--out", tmp_path / "a.mp4")
    invoke(*arguments)
    back = np.stack(list(read_clip(tmp_path / "a.mp4", WORLD.spec)))
    assert np.abs(back.astype(int) - episode.frames(0, 8)).mean() < 3
    with pytest.raises(UserError, match="already exists"):
        invoke(*arguments)
    assert invoke(*arguments, "--overwrite", "--agent", smoke_agent).exit_code == 0


def test_a_bare_dataset_is_drawn_and_left_as_it_was(smoke_agent, tmp_path):
    data = tmp_path / "data"
    shutil.copytree(smoke_agent / "data", data, ignore=shutil.ignore_patterns("tokens", "annot*"))
    before = set(data.rglob("*"))
    first = next(captions(open_dataset(data)[0]))
    assert first.task and first.thought and not first.tokens and set(data.rglob("*")) == before


def test_the_atlas_counts_every_chunk_and_shows_real_clips(smoke_agent, tmp_path):
    data, out = smoke_agent / "data", tmp_path / "atlas.html"
    result = json.loads(invoke("view", smoke_agent, "--data", data, "--out", out, "--json").stdout)
    dataset, page = open_dataset(data), out.read_text(encoding="utf-8")
    codes = [code for episode in dataset for code in stored_tokens(episode).values()]
    assert result["chunks"] == len(codes)
    assert result["codes_in_use"] == len(set(codes)) == page.count("<circle")
    assert f'id="code-{"-".join(map(str, max(codes, key=codes.count)))}"' in page
    clip, name, start = re.search(r'base64,([^"]+)" alt="(.+?), steps (\d+)', page).groups()
    episode = next(episode for episode in dataset if episode.name == name)
    shown = Image.open(io.BytesIO(base64.b64decode(clip))).convert("RGB")
    assert np.array_equal(shown, episode.frames()[int(start)])


def test_names_stay_text_in_an_atlas_of_one_chunk(smoke_agent, tmp_path):
    with DatasetWriter(tmp_path / "data", WORLD.spec).episode('"><script>') as episode:
        episode.add(np.zeros((64, 64, 3), np.uint8), 0, events={"<script>": 1})
    invoke("view", smoke_agent, "--data", tmp_path / "data", "--out", tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page and "<script>" not in page and '"nan"' not in page


def test_what_cannot_be_viewed_is_refused(smoke_agent, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DatasetWriter("empty", WORLD.spec)
    for arguments, cause in (
        ([smoke_agent], "add --data"),
        ([smoke_agent / "data", "--episode", "99"], "no episode '99'"),
        (["empty"], "no episodes"),
        ([smoke_agent, "--data", "empty"], "no episodes"),
        ([smoke_agent, "--data", "empty", "--out", "a.mp4"], "must end in .html"),
    ):
        with pytest.raises(UserError, match=cause):
            invoke("view", *arguments)
