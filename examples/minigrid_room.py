"""MiniGrid from pixels: record a teacher, train an agent, export it and play.

pip install minigrid
python examples/minigrid_room.py runs/room [key=value ...]
"""

import sys
from collections import deque
from pathlib import Path

from minigrid.core.grid import Grid
from minigrid.core.world_object import Ball, Box, Key
from minigrid.envs import FetchEnv
from minigrid.wrappers import RGBImgPartialObsWrapper

import omnijarvis as oj

LEFT, RIGHT, FORWARD, PICK_UP = range(4)
THINGS = {"pick up the key": Key, "pick up the ball": Ball, "pick up the box": Box}


class Room(FetchEnv):
    """MiniGrid's Fetch with one thing of each kind. Picking up any of them ends the episode."""

    def _gen_grid(self, width, height):
        self.grid = Grid(width, height)
        self.grid.wall_rect(0, 0, width, height)
        for kind in THINGS.values():
            self.place_obj(kind(self._rand_color()))
        self.place_agent()
        self.targetType = self.targetColor = None


def teacher(env, instruction):
    """The first move of a shortest way to the thing. A teacher may see what the agent cannot."""
    room = env.unwrapped
    queue, seen = deque([((*room.agent_pos, *room.dir_vec), [])]), set()
    while queue:
        (x, y, dx, dy), way = queue.popleft()
        ahead = room.grid.get(x + dx, y + dy)
        if isinstance(ahead, THINGS[instruction]):
            return [*way, PICK_UP][0]
        moves = {} if ahead else {FORWARD: (x + dx, y + dy, dx, dy)}
        for move, pose in (moves | {RIGHT: (x, y, -dy, dx), LEFT: (x, y, dy, -dx)}).items():
            if pose not in seen:
                seen.add(pose)
                queue.append((pose, [*way, move]))
    return RIGHT  # the other two things block the way


def world():
    tasks = {
        text: lambda env, kind=kind: isinstance(env.unwrapped.carrying, kind)
        for text, kind in THINGS.items()
    }
    return oj.gym_world(
        lambda: RGBImgPartialObsWrapper(Room(size=7)), tasks=tasks, teacher=teacher, steps=32
    )


if __name__ == "__main__":
    out, name = Path(sys.argv[1]), f"{__file__}:world"
    settings = oj.load_settings("gym", [f"world={name}", *sys.argv[2:]])
    oj.run_pipeline(settings, out / "training")
    oj.export_agent(out / "training", out / "agent")

    agent, env = oj.Agent.load(out / "agent"), oj.make_world(name)
    for instruction in THINGS:
        frame, _ = env.reset(seed=1_000_000_000)
        agent.reset(instruction, seed=0)
        over = False
        while not over:
            frame, _, terminated, truncated, _ = env.step(agent.act(frame))
            over = terminated or truncated
        print(f"{instruction}: it holds {getattr(env.unwrapped.carrying, 'type', 'nothing')}")
