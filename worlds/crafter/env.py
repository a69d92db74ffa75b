"""Crafter as a Gymnasium environment: the same rules and pixels, repeatable, and faster."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import crafter
import gymnasium
import numpy as np
from crafter import constants, objects

from omnijarvis.configs.errors import UserError
from omnijarvis.worlds.crafter.engine import Map
from omnijarvis.worlds.crafter.painter import Painter
from omnijarvis.worlds.crafter.rules import ACTIONS, FULL, ITEMS, LIFE
from omnijarvis.worlds.crafter.terrain import generate

_AWAKE_WITHIN = 18  # objects further from the player stand still


@cache
def _upstream() -> crafter.Env:
    """All games share its textures, which take longer to load than an episode does to play."""
    return crafter.Env(seed=0)


class Game(crafter.Env):
    """The upstream game with its slow parts replaced."""

    def __init__(self) -> None:
        self.__dict__.update(vars(_upstream()))
        self.map = self._world = Map(self._area, constants.materials, (12, 12))
        self.paint = Painter(self.map, self._textures, self._local_view, self._item_view)

    def begin(self, seed: int) -> None:
        """Make the world that `crafter.Env(seed=seed)` makes at its first reset."""
        self._step = 0
        self.map.reset(seed=hash((seed, 1)) % (2**31 - 1))
        self._update_time()
        self.player = self._player = objects.Player(self.map, (32, 32))
        self.map.add(self.player)
        generate(self.map, self.player)

    def advance(self, action: int) -> None:
        self._step += 1
        self._update_time()
        self.player.action = ACTIONS[action]
        player, *others = self.map.objects
        player.update()
        x, y = player.pos
        for obj in others:
            if abs(obj.pos[0] - x) + abs(obj.pos[1] - y) < _AWAKE_WITHIN:
                obj.update()
        if self._step % 10 == 0:
            for chunk, present in self.map.chunks.items():
                # Upstream despawns from a set, whose order changes from run to run.
                self._balance_chunk(chunk, sorted(present, key=lambda obj: obj.pos))

    def _balance_object(self, chunk: Any, objs: Any, cls: type, material: str, *rest: Any) -> None:
        count = len([obj for obj in objs if isinstance(obj, cls)])
        fewest, most = rest[-1](count, self.map.space(chunk, material))
        if not int(fewest) <= count <= int(most):
            super()._balance_object(chunk, objs, cls, material, *rest)


class CrafterEnv(gymnasium.Env):
    """`info` holds "inventory", vitals included, and "events": what the last step achieved."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 5}  # noqa: RUF012
    render_mode = "rgb_array"

    def __init__(self) -> None:
        self.observation_space = gymnasium.spaces.Box(0, 255, (64, 64, 3), np.uint8)
        self.action_space = gymnasium.spaces.Discrete(len(ACTIONS))
        self.game = Game()
        self._frame: np.ndarray | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        start = _checked((options or {}).get("inventory", {}))
        seed = None if seed is None else int(seed)
        super().reset(seed=seed)
        self.game.begin(int(self.np_random.integers(2**31 - 1)) if seed is None else seed)
        player = self.game.player
        player.inventory.update(start)
        player._last_health = player.health
        return self._observe({})

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if self._frame is None:
            raise UserError("The world has not begun. Call reset() before step().")
        if action not in range(len(ACTIONS)):
            raise UserError(f"Crafter's actions are 0 to {len(ACTIONS) - 1}, not {action!r}.")
        player = self.game.player
        health, before = player.health, player.achievements.copy()
        self.game.advance(int(action))
        events = {}
        if player.achievements != before:
            events = {k: n - before[k] for k, n in player.achievements.items() if n > before[k]}
        reward = (player.health - health) / 10 + any(not before[name] for name in events)
        frame, info = self._observe(events)
        return frame, reward, player.health <= 0, self.game._step >= LIFE, info

    def render(self) -> Any:
        # Painting again would use up random numbers at night, and so change the episode.
        return self._frame

    def _observe(self, events: dict[str, int]) -> tuple[np.ndarray, dict[str, Any]]:
        self._frame = self.game.paint(self.game.player)
        return self._frame, {"inventory": self.game.player.inventory.copy(), "events": events}


def _checked(inventory: Mapping[str, int]) -> dict[str, int]:
    for item, amount in inventory.items():
        if item not in ITEMS:
            raise UserError(f"Crafter has no item {item!r}. Choose from {', '.join(ITEMS)}.")
        least = int(item == "health")
        if amount not in range(least, FULL + 1):
            raise UserError(f"{item} must be a whole number, {least} to {FULL}, not {amount!r}.")
    return {item: int(amount) for item, amount in inventory.items()}
