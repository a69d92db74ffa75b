"""Either Minecraft client as a `Game` for child_server.py. It runs under the client's Python."""

from __future__ import annotations

import os
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

_BLACK_FRAMES = 20  # a new world shows nothing at first


class MineRL:
    def __init__(self) -> None:
        from minerl.herobraine.env_specs.human_survival_specs import HumanSurvival
        from minerl.herobraine.hero.handlers import SimpleInventoryAgentStart

        self.stacks: list[dict[str, Any]] = []
        spec = HumanSurvival(resolution=(640, 360))
        usual = spec.create_agent_start  # called anew at every reset
        spec.create_agent_start = lambda: [*usual(), SimpleInventoryAgentStart(self.stacks)]
        self.env = spec.make()

    def reset(self, seed: int, stacks: list[dict[str, Any]]) -> dict[str, Any]:
        self.stacks = stacks
        self.env.seed(seed)
        self.env.reset()
        for _ in range(_BLACK_FRAMES):
            seen, _ = self.step(self.env.action_space.no_op())
        return seen

    def step(self, action: dict[str, Any]) -> tuple[dict[str, Any], bool]:
        observation, _, done, info = self.env.step(action)
        if "error" in info:  # and the observation is random
            raise ConnectionError(f"the connection to the game was lost: {info['error']}")
        return observation, done

    def inventory(self, seen: dict[str, Any]) -> dict[str, Any]:
        return dict(seen["inventory"])


class MineStudio:
    def __init__(self, installed: Path) -> None:
        # MineStudio keeps locks, a queue of resets and process ids in its folder, and a killed
        # client leaves them stale for the next. So each gets its own, with links to the game.
        for part in ("engine", "runtime"):
            if (installed / part).exists():
                Path(part).symlink_to(installed / part)
        os.environ["MINESTUDIO_DIR"] = str(Path.cwd())
        from minestudio.simulator import MinecraftSim

        self.sim = MinecraftSim(action_type="env", num_empty_frames=_BLACK_FRAMES, callbacks=[])

    def reset(self, seed: int, stacks: list[dict[str, Any]]) -> dict[str, Any]:
        self.sim.env.task.inventory = dict(enumerate(stacks))
        self.sim.env.seed(seed)
        return dict(self.sim.reset()[1])

    def step(self, action: dict[str, Any]) -> tuple[dict[str, Any], bool]:
        try:
            _, _, done, _, info = self.sim.step(action)
        except TypeError as error:  # it fails in making up a random observation
            raise ConnectionError(f"the connection to the game was lost: {error}") from error
        if "error" in info:
            raise ConnectionError(f"the connection to the game was lost: {info['error']}")
        return info, done

    def inventory(self, seen: dict[str, Any]) -> dict[str, Any]:
        counts: Counter[str] = Counter()
        for slot in seen["inventory"].values():
            counts[slot["type"]] += slot["quantity"]
        return counts


class Game:
    def __init__(self, client: str, installed: str, kinds: list[str]) -> None:
        self.client = MineRL() if client == "minerl" else MineStudio(Path(installed))
        self.kinds = kinds

    def reset(self, seed: int, stacks: list[dict[str, Any]]) -> tuple[dict[str, Any], bytes]:
        return self._report(self.client.reset(seed, stacks), False)

    def step(self, action: dict[str, Any]) -> tuple[dict[str, Any], bytes]:
        camera = np.array(action["camera"], np.float32)
        return self._report(*self.client.step({**action, "camera": camera}))

    def _report(self, seen: dict[str, Any], dead: bool) -> tuple[dict[str, Any], bytes]:
        held = self.client.inventory(seen)
        inventory = {item: int(n) for item, n in held.items() if n and item not in ("air", "none")}
        totals = {
            f"{kind}:{name}": int(n) for kind in self.kinds for name, n in seen[kind].items() if n
        }
        return {"inventory": inventory, "totals": totals, "dead": bool(dead)}, seen["pov"].tobytes()
