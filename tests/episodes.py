"""Small episodes for tests, written through the real writer."""

import gymnasium
import numpy as np

from omnijarvis.data_pipeline.store import open_dataset
from omnijarvis.data_pipeline.writer import DatasetWriter
from omnijarvis.worlds.gym_actions import GymActions
from omnijarvis.worlds.world import WorldSpec

TOY = WorldSpec("toy", (8, 8), GymActions(gymnasium.spaces.Discrete(4)))


def record(folder, steps, spec=TOY, name="one", **about):
    """Each step is a dict of `add`'s keywords. Frame t is filled with t."""
    with DatasetWriter(folder, spec).episode(name, **about) as episode:
        for t, step in enumerate(steps):
            frame = np.full((*spec.frame_size, 3), t % 256, np.uint8)
            episode.add(**{"frame": frame, "action": 0, **step})
    return next(episode for episode in open_dataset(folder) if episode.name == name)
