"""Minetest as a Gymnasium environment, with MineRL's actions and Minecraft's names."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import gymnasium
import numpy as np

from omnijarvis.configs.errors import UserError
from omnijarvis.worlds.child import ChildGame
from omnijarvis.worlds.keyboard_mouse import HOTBAR, KeyboardMouse, gym_space
from omnijarvis.worlds.minetest import install, window
from omnijarvis.worlds.minetest.blocks import NAMES, NODES, OBSIDIAN, PICKAXES, named
from omnijarvis.worlds.minetest.maps import HEIGHT, SIDE, make_map, standing_place
from omnijarvis.worlds.world import WorldCrashError

PIXELS, FOV, VIEW = 128, 80, 30  # the picture's side, its angle, and the nodes seen into the fog
PIXELS_A_DEGREE = {False: 5, True: 2}  # of mouse movement, by whether the window is open
_KEYS = {
    **{"forward": "w", "back": "s", "left": "a", "right": "d", "jump": "space"},
    **{"sneak": "Shift_L", "drop": "q", "attack": "attack", "use": "use"},
    **{slot: slot[-1] for slot in HOTBAR[:8]},
}
_LISTS = ("main", "craft", "craftresult", "craftpreview")
_SLOTS, _STACK = 32, 99
_STILL = 6  # steps, and as many hundredths of a second, without change before a map has arrived


class MinetestEnv(gymnasium.Env):
    """There is no death and no time limit. A crash or a hang raises WorldCrashError.

    The time-outs are in seconds; that of `reset` includes starting the game. The public
    attributes are for the teacher.
    """

    def __init__(self, reset_timeout: float = 120, step_timeout: float = 30) -> None:
        install.require_installed()
        self.reset_timeout, self.step_timeout = reset_timeout, step_timeout
        self.observation_space = gymnasium.spaces.Box(0, 255, (PIXELS, PIXELS, 3), np.uint8)
        self.action_space = gym_space()
        self._game = ChildGame(
            "minetest",
            Path(sys.executable),
            Path(__file__).with_name("game.py"),
            binary=str(install.BINARY),
            mods=str(install.MODS),
            side=PIXELS,
            view=VIEW,
            fov=FOV,
            degrees_a_pixel=1 / PIXELS_A_DEGREE[False],
        )
        self._running = self.window_open = False
        self._request: dict[str, Any] | None = None
        self.yaw = self.pitch = 0.0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        stacks = _stacks((options or {}).get("inventory", {}))
        super().reset(seed=None if seed is None else int(seed))
        self.nodes, size = make_map(self.np_random), [SIDE, HEIGHT, SIDE]
        deadline = time.monotonic() + self.reset_timeout

        def settle(taps: Sequence[str] = ()) -> dict[str, Any]:
            if time.monotonic() > deadline:
                self.close()
                raise WorldCrashError(f"Minetest drew no map in {self.reset_timeout:g} s.")
            return self._advance([], taps, (0, 0), self.reset_timeout)

        if not self._running:
            self.window_open, self._request = False, {"name": "generate", "size": size}
            self._await("generated", settle)
            settle(["F2"])  # hides the chat
        settle(["i"] * self.window_open)
        settle(["1"])
        self.move()
        assert self._request
        letters = (self.nodes.T + ord("a")).tobytes().decode()
        self._request |= {"name": "build", "size": size, "names": NODES, "blocks": letters}
        self._request |= {"stacks": stacks}
        self._await("built", settle)
        # Blocks arrive and are made into meshes in real time.
        still, before = 0, None
        while still < _STILL:
            settle()
            view = self._frame[:48, :, 0].tobytes()  # the tool sways and the cyan outline pulses
            still, before = (still + 1) * (view == before), view
            time.sleep(0.01)
        self.buttons: set[str] = set()
        self._owed, self._resting = np.zeros(2), 0
        return self._frame, {"inventory": self.inventory, "events": {}}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise gymnasium.error.ResetNeeded("No episode is under way. Call reset first.")
        action = KeyboardMouse().unflatten(KeyboardMouse().flatten(action))
        down = {name for name in (*_KEYS, "inventory") if action[name]}
        pressed, self.buttons = down - self.buttons, down
        keys, taps, mouse = [_KEYS[name] for name in down & _KEYS.keys()], [], np.zeros(2, int)
        if "inventory" in pressed:
            keys, taps, self._owed = [], ["i"], np.zeros(2)
        else:
            # The pointer cannot leave the screen, so what is left of a turn comes in later steps.
            self._owed += action["camera"][::-1] * PIXELS_A_DEGREE[self.window_open]
            mouse = np.rint(self._owed).clip(-60, 60).astype(int)
            self._owed = np.zeros(2) if self.window_open else self._owed - mouse
        if self.window_open and not taps:
            # A click is whole within its step, so nothing is dragged.
            keys = [_KEYS["sneak"]] * ("sneak" in down)
            taps = sorted(pressed & {"attack", "use"})[:1]
            for tap in taps:
                self.hand.click(window.slot_at(self.pointer), tap == "use", bool(keys), self.lists)
        turn = mouse * (not self.window_open) / PIXELS_A_DEGREE[False]
        state = self._advance(keys, taps, mouse.tolist(), self.step_timeout)
        # The reported angles can trail the picture by a step, so they count only at rest.
        self._resting = 0 if turn.any() else self._resting + 1
        self.yaw, self.pitch = self.yaw - turn[0], min(max(self.pitch + turn[1], -89.5), 89.5)
        if self._resting > 2:
            self.yaw, self.pitch = state["yaw"], state["pitch"]
        events: Counter[str] = Counter()
        for kind, name, count in state["events"]:
            events[f"{kind}:{named(name)}"] += int(count)
        for x, y, z, name in state["changes"]:
            if min(x, y, z) >= 0 and max(x, z) < SIDE and y < HEIGHT:
                self.nodes[int(x), int(y), int(z)] = (
                    NODES.index(name) if name in NODES else OBSIDIAN
                )
        return self._frame, 0.0, False, False, {"inventory": self.inventory, "events": dict(events)}

    def move(self) -> None:
        """Put the player somewhere else, with the next step."""
        place = standing_place(self.nodes, self.np_random)
        self._request = {"name": "move", **place}
        self.yaw, self.pitch, self._resting = place["yaw"], place["pitch"], 0

    def jolt(self) -> None:
        """Bump the mouse, with the next step."""
        self._owed += self.np_random.normal(size=2) * (12 if self.window_open else (60, 30))

    def give(self, item: str) -> None:
        """Add one to the inventory, with the next step."""
        self._request = {"name": "give", "stack": _stacks({item: 1})[0]}

    def close(self) -> None:
        self._running = False
        self._game.close()

    def _await(self, news: str, settle: Callable[[], dict[str, Any]]) -> None:
        while not any(event[0] == news for event in settle()["events"]):
            pass

    def _advance(
        self, keys: Sequence[str], taps: Sequence[str], mouse: Sequence[int], timeout: float
    ) -> dict[str, Any]:
        request, self._request, self._running = self._request, None, False
        arguments = {"keys": keys, "taps": taps, "mouse": mouse, "request": request}
        state, pixels = self._game.call("step", timeout, **arguments)
        self._running = True
        picture = np.frombuffer(pixels, np.uint8).reshape(PIXELS, PIXELS, 4)
        self._frame = cv2.cvtColor(picture, cv2.COLOR_BGRA2RGB)
        self.window_open = window.is_open(self._frame)
        if not self.window_open:
            self.hand = window.Hand()
        self.position, self.pointer = state["position"], state["pointer"]
        self.wielded, self.clock = state["wielded"], state["clock"]
        self.lists = {name: [(named(i), n) for i, n in state[name]] for name in _LISTS}
        self.held = self.hand.holding(self.lists) if self.window_open else None
        self.inventory: dict[str, int] = {}
        for item, count in (stack for name in _LISTS[:3] for stack in self.lists[name]):
            if count:
                self.inventory[item] = self.inventory.get(item, 0) + count
        return dict(state)


def _stacks(inventory: Mapping[str, int]) -> list[str]:
    """Deal a starting inventory into slots, in its own order."""
    known = {name: node for node, name in reversed(NAMES.items()) if node != "air"}
    stacks: list[str] = []
    for item, count in inventory.items():
        if item not in known:
            raise UserError(f"Cannot start with {item!r}. Choose from {', '.join(sorted(known))}.")
        size = 1 if item in PICKAXES else _STACK
        if not 0 <= count <= size * (_SLOTS - len(stacks)):
            raise UserError(f"{count} {item} do not fit into the inventory's {_SLOTS} slots.")
        stacks += [f"{known[item]} {min(size, n)}" for n in range(count, 0, -size)]
    return stacks
