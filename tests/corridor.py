"""A user's own world: a corridor with two ends, and every way to describe it."""

import gymnasium
import numpy as np
from gymnasium import spaces

from omnijarvis import GymActions, Objective, Task, World, WorldSpec, gym_world

PICTURE = spaces.Box(0, 255, (16, 56, 3), np.uint8)


class Corridor(gymnasium.Env):
    action_space = spaces.Discrete(3, start=-1)

    def __init__(self, space=PICTURE, observe=lambda frame: frame, render_mode=None, logs=False):
        self.observation_space, self.observe = space, observe
        self.render_mode, self.logs = render_mode, logs
        self.buffer = np.zeros(PICTURE.shape, np.uint8)

    def render(self):
        self.buffer[:] = 0
        self.buffer[:, 8 * self.at : 8 * self.at + 8, 0] = 255
        return self.buffer

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at = int(self.np_random.integers(2, 5))
        return self.observe(self.render()), {}

    def step(self, action):
        self.at = min(max(self.at + int(action), 0), 6)
        info = {"events": {"bump": np.int64(self.at == 6)}} if self.logs else {}
        return self.observe(self.render()), 0.0, False, False, info


ENDS = {"go left": lambda env: env.at == 0, "go {right}": lambda env: env.at == 6}


def teacher(env, instruction):
    return -1 if instruction == "go left" else 1


def taught():
    return gym_world(Corridor, name="corridor", tasks=ENDS, teacher=teacher, steps=20)


def untaught():
    return gym_world(Corridor, tasks=ENDS)


def taskless():
    return gym_world(Corridor, teacher=teacher)


def logged():
    task = Task("bump", "bump the wall", (Objective("bump", 2),), steps=20)
    return gym_world(lambda: Corridor(logs=True), tasks=[task], teacher=teacher)


def by_hand():
    return World(WorldSpec("by hand", (16, 56), GymActions(Corridor.action_space)), Corridor)


def broken():
    return 1 / 0


def number():
    return 7
