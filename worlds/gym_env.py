"""Any Gymnasium environment as a world's: RGB frames, and an inventory and events in `info`."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from omnijarvis.configs.errors import UserError

Check = Callable[[Any], bool]

# A smaller "image" is likelier to be a grid of symbols, as MiniGrid's is, than a picture.
SMALLEST_PICTURE = 16


class Framed(gymnasium.Wrapper):
    """Each of `checks` is asked after every step, and logs its name as an event on coming true."""

    def __init__(
        self,
        env: gymnasium.Env,
        camera: str | None = None,
        checks: Mapping[str, Check] | None = None,
    ) -> None:
        if not isinstance(env, gymnasium.Env):
            raise UserError(f"Expected a Gymnasium environment, not {type(env).__name__}.")
        super().__init__(env)
        self._checks, self._true = dict(checks or {}), set[str]()
        self._keys = _find_picture(env, camera)

    def __getattr__(self, name: str) -> Any:
        """A world's teacher and curriculum were written for the environment inside."""
        if name == "env" or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.env, name)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        frame, self._true = self._frame(observation), set()
        if self._observation_space is None:  # only a first frame tells what `render` gives
            self.observation_space = spaces.Box(0, 255, frame.shape, np.uint8)
        return frame, _completed(info)

    def step(self, action: Any) -> tuple[np.ndarray, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        info, before = _completed(info), self._true
        self._true = {name for name, check in self._checks.items() if check(self.env)}
        info["events"] |= dict.fromkeys(sorted(self._true - before), 1)
        return self._frame(observation), reward, bool(terminated), bool(truncated), info

    def frame_size(self) -> tuple[int, int]:
        """(height, width). An episode that is under way is left as it is."""
        if self._keys is not None:
            return _sides(_pictures(self.env.observation_space)[self._keys])
        try:
            frame = self._frame(None)
        except Exception:  # before its first reset, each environment fails in its own way
            frame, _ = self.reset(seed=0)
        return frame.shape[0], frame.shape[1]

    def _frame(self, observation: Any) -> np.ndarray:
        picture: Any = self.env.render() if self._keys is None else observation
        for key in self._keys or ():
            picture = picture[key]
        frame = np.asarray(picture)
        if frame.ndim == 3 and frame.shape[2] != 3:
            frame = np.moveaxis(frame, 0, 2)
        if frame.ndim != 3 or frame.shape[2] != 3 or frame.dtype != np.uint8:
            raise UserError(
                f"The environment's picture is {np.shape(picture)} {frame.dtype}. "
                "Make it (height, width, 3) uint8."
            )
        return frame.copy()  # games reuse their buffers


def _find_picture(env: gymnasium.Env, camera: str | None) -> tuple[str, ...] | None:
    """The keys that lead to the picture in an observation, or None if it has to be rendered."""
    found = _pictures(getattr(env, "observation_space", None))
    renders = env.render_mode == "rgb_array"
    named: dict[str, tuple[str, ...] | None] = {".".join(keys): keys for keys in found if keys}
    named |= {"render": None} if renders else {}
    if camera is None:
        large = [keys for keys, box in found.items() if min(_sides(box)) >= SMALLEST_PICTURE]
        if not large and renders:
            return None
        if not found:
            raise UserError(
                "The environment has no RGB frames. Give it (height, width, 3) uint8 observations, "
                'or make it with render_mode="rgb_array".'
            )
        if len(candidates := large or list(found)) == 1:
            return candidates[0]
    if camera not in named:
        raise UserError(
            "Say which picture the agent sees, with gym_world(make, camera=NAME). "
            f"The environment has: {', '.join(named) or 'only its observation'}."
        )
    return named[camera]


def _pictures(space: Any) -> dict[tuple[str, ...], spaces.Box]:
    if isinstance(space, spaces.Dict):
        return {
            (k, *rest): box for k, part in space.items() for rest, box in _pictures(part).items()
        }
    rgb = isinstance(space, spaces.Box) and len(space.shape) == 3 and 3 in space.shape[::2]
    return {(): space} if rgb and space.dtype == np.uint8 else {}


def _sides(box: spaces.Box) -> tuple[int, int]:
    first, second, third = box.shape
    return (first, second) if third == 3 else (second, third)


def _completed(info: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(info)
    for key in ("inventory", "events"):
        try:
            result[key] = {str(name): int(n) for name, n in info.get(key, {}).items()}
        except (AttributeError, TypeError, ValueError):
            raise UserError(
                f"The environment's info[{key!r}] must map names to counts. Convert it or leave it "
                f"out; it is now {info[key]!r:.80}."
            ) from None
    return result
