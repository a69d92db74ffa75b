"""Action spaces: between a game's own actions, the numbers stored and the decoder's heads."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from omnijarvis.configs.errors import UserError


class ActionSpace(Protocol):
    """An action is stored unrounded as a flat vector, and predicted as one class for each head."""

    @property
    def columns(self) -> tuple[str, ...]:
        """The name of each of the D stored numbers."""

    @property
    def heads(self) -> tuple[int, ...]:
        """How many classes each of the H heads has."""

    def noop(self) -> Any:
        """The game's own action that does nothing."""

    def flatten(self, action: Any) -> np.ndarray:
        """Map the game's own action to (D,) float32. One outside the space is a UserError."""

    def unflatten(self, flat: np.ndarray) -> Any:
        """Map a (D,) stored action back to the game's own."""

    def encode(self, flat: np.ndarray) -> np.ndarray:
        """Map (T, D) stored actions to (T, H) int64 classes."""

    def choose(self, scores: Sequence[np.ndarray]) -> np.ndarray:
        """From each head's (B, classes) scores, the best (B, H) classes that `encode` can give."""

    def decode(self, classes: np.ndarray) -> Any:
        """Map (H,) classes to the game's own action."""

    def describe(self, flat: np.ndarray) -> str:
        """A stored action in a few words, for display."""

    def to_json(self) -> dict[str, Any]:
        """A description with a "kind", from which `actions_from_json` rebuilds the space."""


def actions_from_json(record: dict[str, Any]) -> ActionSpace:
    if record["kind"] == "gymnasium":
        from omnijarvis.worlds.gym_actions import GymActions

        return GymActions.from_json(record)
    if record["kind"] == "keyboard_mouse":
        from omnijarvis.worlds.keyboard_mouse import KeyboardMouse

        return KeyboardMouse()
    raise UserError(f"Unknown kind of action space {record['kind']!r}. Upgrade omnijarvis.")
