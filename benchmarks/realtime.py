"""The share of steps that meet a 50 ms tick, thinking in a thread and thinking in the step."""

from typing import Any

from omnijarvis.rollout.brain import Brain
from omnijarvis.rollout.play import play
from omnijarvis.rollout.players import world_for
from omnijarvis.rollout.realtime import Clock
from omnijarvis.rollout.session import Session
from omnijarvis.worlds.world import FIRST_EVALUATION_SEED

RATE = 20


def run(
    agent: str = "crafter",
    episodes: int = 10,
    instruction: str = "make a stone pickaxe",
    steps: int | None = None,
) -> list[dict[str, Any]]:
    brain = Brain(agent)
    world = world_for(brain.spec, None)
    results: dict[bool, list[dict[str, Any]]] = {True: [], False: []}
    for seed in range(FIRST_EVALUATION_SEED, FIRST_EVALUATION_SEED + episodes):
        for threaded, played in results.items():
            with Session(brain, world, lambda *_: None, threaded) as session:
                played.append(play(session, instruction, seed, steps, clock=Clock(RATE)))
    ours, peer = (_pooled(played) for played in results.values())
    shares = {"ours": ours.pop("on_time"), "peer": peer.pop("on_time")}
    return [
        {"name": "realtime", **shares, "ratio": shares["ours"] / shares["peer"]}
        | {"unit": "of steps on time", "episodes": episodes, **ours}
        | {f"peer_{key}": peer[key] for key in ("success", "steps")}
    ]


def _pooled(results: list[dict[str, Any]]) -> dict[str, float]:
    steps = sum(result["steps"] for result in results)
    return {
        "on_time": sum((result["on_time"] or 0) * result["steps"] for result in results) / steps,
        "waiting": sum(result["waited"] for result in results) / steps,
        "success": sum(bool(result["success"]) for result in results) / len(results),
        "steps": steps / len(results),
    }
