import subprocess
import sys
import time

import numpy as np
import pytest

from omnijarvis import UserError, open_dataset
from omnijarvis.configs.data import CollectSettings
from omnijarvis.data_pipeline.collect import collect
from omnijarvis.worlds.world import FIRST_EVALUATION_SEED

SHORT = CollectSettings(episodes=2, max_steps=40, noise=0.3)


def test_a_repeat_goes_on_with_unused_seeds_and_never_those_of_evaluation(tmp_path):
    assert collect("crafter", tmp_path, SHORT, seed=1) == [1, 2]
    assert collect("crafter", tmp_path, SHORT) == [0, 3]
    with pytest.raises(UserError, match="kept for evaluation"):
        collect("crafter", tmp_path, SHORT, seed=FIRST_EVALUATION_SEED - 1)
    log = open_dataset(tmp_path)[1].log()
    noisy = np.array(log.controllers) == "noise"
    assert (log.actions != log.advised)[noisy].any()
    assert (log.actions == log.advised)[~noisy].all()


def test_a_seed_fixes_the_episode(tmp_path):
    for name in "ab":
        collect("crafter", tmp_path / name, SHORT)
    assert open_dataset(tmp_path / "a").fingerprint == open_dataset(tmp_path / "b").fingerprint


def test_a_killed_run_leaves_a_dataset_that_can_be_added_to(tmp_path):
    command = [sys.executable, "-m", "omnijarvis", "collect", "crafter", "--out", str(tmp_path)]
    with subprocess.Popen([*command, "--episodes", "5000"]) as process:
        while process.poll() is None and not any(tmp_path.glob("episodes/*.parquet")):
            time.sleep(0.05)
        process.kill()
    kept = len(open_dataset(tmp_path))
    collect("crafter", tmp_path, SHORT, seed=9000)
    dataset = open_dataset(tmp_path)
    assert len(dataset) >= kept + 2 > 2
    assert all(len(episode.frames()) == len(episode.log()) + 1 for episode in dataset)
