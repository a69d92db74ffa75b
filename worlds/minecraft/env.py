"""Minecraft as a Gymnasium environment, over either client."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from omnijarvis.configs.errors import UserError
from omnijarvis.worlds.child import ChildGame
from omnijarvis.worlds.keyboard_mouse import KeyboardMouse, gym_space
from omnijarvis.worlds.minecraft.clients import minestudio_folder, playable_python
from omnijarvis.worlds.minecraft.recipes import DATA
from omnijarvis.worlds.minecraft.spec import EVENT_KINDS

FRAME_SHAPE = (360, 640, 3)
_SLOTS = 36


class MinecraftEnv(gymnasium.Env):
    """Survival in a new world, until death. A crash or a hang raises WorldCrashError.

    The time-outs are in seconds; that of `reset` includes starting the game.
    """

    def __init__(self, client: str, reset_timeout: float = 600, step_timeout: float = 60) -> None:
        self.reset_timeout, self.step_timeout = reset_timeout, step_timeout
        self.observation_space = spaces.Box(0, 255, FRAME_SHAPE, np.uint8)
        self.action_space = gym_space()
        self._game = ChildGame(
            client,
            playable_python(client),
            Path(__file__).with_name("client_game.py"),
            client=client,
            installed=str(minestudio_folder()),
            kinds=EVENT_KINDS,
        )
        self._totals: Counter[str] = Counter()
        self._playing = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        stacks = _stacks((options or {}).get("inventory", {}))
        super().reset(seed=None if seed is None else int(seed))
        world = int(self.np_random.integers(2**31) if seed is None else seed)
        frame, state = self._call("reset", self.reset_timeout, seed=world, stacks=stacks)
        self._totals = Counter(state["totals"])
        return frame, {"inventory": state["inventory"], "events": {}}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            raise gymnasium.error.ResetNeeded("No episode is under way. Call reset first.")
        # Every button goes as the integer 0 or 1: the game cannot parse True.
        plain = KeyboardMouse().unflatten(KeyboardMouse().flatten(action))
        plain["camera"] = plain["camera"].tolist()
        frame, state = self._call("step", self.step_timeout, action=plain)
        events = Counter(state["totals"]) - self._totals
        self._totals += events
        info = {"inventory": state["inventory"], "events": dict(events)}
        return frame, 0.0, state["dead"], False, info

    def close(self) -> None:
        self._playing = False
        self._game.close()

    def _call(self, method: str, timeout: float, **arguments: Any) -> tuple[np.ndarray, Any]:
        self._playing = False
        state, pixels = self._game.call(method, timeout, **arguments)
        self._playing = not state["dead"]
        return np.frombuffer(pixels, np.uint8).reshape(FRAME_SHAPE).copy(), state


def _stacks(inventory: Mapping[str, int]) -> list[dict[str, Any]]:
    """Deal a starting inventory into slots."""
    stacks: list[dict[str, Any]] = []
    for item, count in inventory.items():
        if item not in DATA.items_name:
            raise UserError(f"Minecraft has no item {item!r}. Use a name such as oak_log.")
        size = DATA.items_name[item]["stackSize"]
        if not 0 <= count <= size * (_SLOTS - len(stacks)):
            raise UserError(f"{count} {item} do not fit into the inventory's {_SLOTS} slots.")
        stacks += [{"type": item, "quantity": min(size, n)} for n in range(count, 0, -size)]
    return stacks
