import platform
from collections.abc import Callable
from functools import partial
from importlib import metadata
from typing import Any

from omnijarvis.commands._shared import JsonOption, report
from omnijarvis.configs.errors import UserError


def command(as_json: JsonOption = False) -> None:
    """Say what is installed and usable, and how to get the rest. Never uses the network."""
    from omnijarvis.worlds.registry import known_worlds

    checks: dict[str, Callable[[], str]] = {
        "versions": _versions,
        "devices": _devices,
        "deepspeed": _deepspeed,
        "base model": _base_model,
        **{f"world {name}": partial(_world, name) for name in sorted(known_worlds())},
    }
    report({name: _outcome(check) for name, check in checks.items()}, as_json, _show)


def _outcome(check: Callable[[], str]) -> dict[str, Any]:
    try:
        return {"ok": True, "detail": check()}
    except UserError as error:
        return {"ok": False, "detail": str(error)}
    except Exception as error:  # a broken installation is what this command is for
        detail = f"{type(error).__name__}: {error}. Find what is amiss with: pip check"
        return {"ok": False, "detail": detail}


def _show(outcomes: dict[str, dict[str, Any]]) -> None:
    width = max(map(len, outcomes))
    for name, outcome in outcomes.items():
        print(f"{'ok' if outcome['ok'] else 'MISSING':8}{name:{width}}  {outcome['detail']}")


def _versions() -> str:
    names = ("omnijarvis", "torch", "transformers", "peft", "accelerate")
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in names)
    return f"Python {platform.python_version()}, {versions}"


def _devices() -> str:
    import torch

    from omnijarvis.launch.devices import pick_device, pick_dtype, usable_devices

    def describe(kind: str) -> str:
        dtype = str(pick_dtype(pick_device(kind))).removeprefix("torch.")
        if kind == "cuda":
            return f"cuda ({torch.cuda.device_count()} x {torch.cuda.get_device_name()}, {dtype})"
        return f"{kind} ({dtype})"

    return ", ".join(map(describe, usable_devices()))


def _deepspeed() -> str:
    from omnijarvis.launch.zero import require_deepspeed

    return require_deepspeed()


def _base_model() -> str:
    from omnijarvis.configs.lm import LmSettings
    from omnijarvis.vla.base import cached_base

    name = LmSettings().base
    if folder := cached_base(name):
        return f"{name} in {folder}"
    raise UserError(
        f'{name} is not downloaded. Fetch it by running: omnijarvis play "collect wood"'
    )


def _world(name: str) -> str:
    from omnijarvis.worlds.registry import load_world

    world = load_world(name)
    if world.make is None:
        return "for datasets and questions; it has no game of its own to play in"
    world.make().close()
    return "ready to play"
