"""Who can be evaluated: an agent, the world's teacher, or random actions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from omnijarvis.configs.errors import UserError
from omnijarvis.rollout.runner import Player, Seat
from omnijarvis.worlds.registry import known_worlds, load_world
from omnijarvis.worlds.teacher import Pursuit
from omnijarvis.worlds.world import World, WorldSpec

if TYPE_CHECKING:
    from omnijarvis.rollout.brain import Brain
    from omnijarvis.rollout.mind import Mind


def is_baseline(name: str) -> bool:
    """Whether `--agent` names a player with no language model."""
    return name in ("teacher", "random") or name.endswith((".model", ".weights"))


def load_player(
    name: str, world: str | None, device: str | None = None, guidance: float | None = None
) -> tuple[Player, World]:
    """The player that `--agent` names, and the world that `--world` does or that it is for."""
    if name in ("teacher", "random"):
        loaded = load_world(world or "crafter")
        return TeacherPlayer(loaded) if name == "teacher" else RandomPlayer(loaded.spec), loaded
    if is_baseline(name):
        from omnijarvis.rollout.vpt_baseline import VptPlayer

        return VptPlayer(name, device), world_for(VptPlayer.spec, world)
    from omnijarvis.rollout.brain import Brain

    player = AgentPlayer(Brain(name, device, guidance))
    return player, world_for(player.brain.spec, world)


def world_for(spec: WorldSpec, name: str | None) -> World:
    """The world to play an agent in."""
    if name is None and spec.name not in known_worlds():
        raise UserError(f"This agent plays {spec.name!r}. Say where that is with --world.")
    world = load_world(name or spec.name)
    world.spec.require_same(spec, "This agent")
    return world


class AgentPlayer:
    def __init__(self, brain: "Brain") -> None:
        from omnijarvis.rollout.weights import weights_fingerprint

        self.brain, self.minds = brain, dict[Seat, "Mind"]()
        self.identity = {
            "weights": weights_fingerprint(brain.folder),
            "precision": brain.engine.precision,
            "guidance": brain.motor.guidance,
            "temperatures": [brain.settings.temperature, brain.motor.temperature],
        }

    def join(self, seat: Seat) -> None:
        self.minds[seat] = self.brain.mind(seat.trial.instruction, seat.trial.seed)

    def act(self, seats: Sequence[Seat]) -> list[Any]:
        for seat in seats:
            self.minds[seat].see(seat.frame, seat.info["inventory"], seat.info["events"])
        return self.brain.act([self.minds[seat] for seat in seats])

    def think(self, seats: Sequence[Seat]) -> list[Any]:
        minds = [self.minds[seat] for seat in seats]
        self.brain.think(minds)
        return self.brain.act(minds)

    def leave(self, seat: Seat) -> dict[str, Any]:
        mind = self.minds.pop(seat)
        self.brain.forget(mind)
        thought = mind.decision.thought if mind.decision else ""
        return {"decisions": mind.decisions, "question": mind.question, "last_thought": thought}


class QuickPlayer:
    """A base for players that never need time to think."""

    def think(self, seats: Sequence[Seat]) -> list[Any]:
        return []


@dataclass
class _Lesson:
    pursuit: Pursuit
    action: Any = None
    decisions: int = 0


class TeacherPlayer(QuickPlayer):
    def __init__(self, world: World) -> None:
        self.make, self.patience = world.need("teacher"), world.patience
        self.identity, self.lessons = {"player": "teacher"}, dict[Seat, _Lesson]()

    def join(self, seat: Seat) -> None:
        self.lessons[seat] = _Lesson(Pursuit(self.make(seat.env), seat.progress, self.patience))

    def act(self, seats: Sequence[Seat]) -> list[Any]:
        for seat in seats:
            now = self.lessons[seat]
            if now.decisions:
                now.pursuit.teacher.observe(now.action, seat.info["events"])
            goal, now.action = now.pursuit.advise()
            now.decisions += goal is not None
        return [self.lessons[seat].action for seat in seats]

    def leave(self, seat: Seat) -> dict[str, Any]:
        return {"decisions": self.lessons.pop(seat).decisions}


class RandomPlayer(QuickPlayer):
    def __init__(self, spec: WorldSpec) -> None:
        self.actions, self.identity = spec.actions, {"player": "random"}
        self.rngs: dict[Seat, np.random.Generator] = {}

    def join(self, seat: Seat) -> None:
        self.rngs[seat] = np.random.default_rng(seat.trial.seed)

    def act(self, seats: Sequence[Seat]) -> list[Any]:
        return [self.actions.decode(self.rngs[s].integers(self.actions.heads)) for s in seats]

    def leave(self, seat: Seat) -> dict[str, Any]:
        del self.rngs[seat]
        return {}
