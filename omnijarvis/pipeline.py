"""Every stage in order. Each one checks what it has already done, so a run picks up anywhere."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import read_json, sole_writer, write_json
from omnijarvis.configs.progress import say
from omnijarvis.configs.settings import Settings
from omnijarvis.data_pipeline.collect import collect
from omnijarvis.data_pipeline.store import MANIFEST, open_dataset
from omnijarvis.rollout.dagger import dagger
from omnijarvis.rollout.evaluate import evaluate, make_trials, suite_tasks
from omnijarvis.rollout.players import load_player
from omnijarvis.tokenizer.stage import train_tokenizer
from omnijarvis.vla.stage import train_vla
from omnijarvis.worlds.registry import load_world

RECORD = "pipeline.json"
STAGES = ("collect", "tokenizer", "dagger", "vla", "eval")


def run_pipeline(
    settings: Settings,
    out: Path,
    data: Sequence[Path] = (),
    device: str | None = None,
    until: str = "eval",
) -> dict[str, Any]:
    """Train an agent in `out`, on `data` or on what the world's teacher plays, and evaluate it."""
    if until not in STAGES:
        raise UserError(f"There is no stage {until!r}. Choose from {', '.join(STAGES)}.")
    stages = STAGES[: STAGES.index(until) + 1]
    if not (out / RECORD).exists() and out.exists() and any(out.glob("[!.]*")):
        raise UserError(f"{out} is not empty and is not a pipeline's folder. Choose another --out.")
    if not data and not settings.world:
        raise UserError("There is nothing to learn from. Give --data DATASET or world=NAME.")
    result: dict[str, Any] = {"agent": str(out)}
    with sole_writer(out):
        if not (out / RECORD).exists():
            write_json(out / RECORD, {})
        played = [path for path in data if path.suffix.lower() != ".jsonl"]
        game = settings.world and load_world(settings.world).spec.name
        taught = not data or (played and open_dataset(played[0]).spec.name == game)
        if not data:
            data = played = [_collect(settings, out)]
        if played and "tokenizer" in stages:
            say("Training the tokenizer and decoder")
            result["tokenizer"] = train_tokenizer(settings, played, out, resume=True, device=device)
        if taught and (settings.dagger.rounds or settings.dagger.rehearse) and "dagger" in stages:
            dagger(settings, played, out, device)
        if "vla" in stages:
            say("Training the language model")
            result["vla"] = train_vla(settings, data, out, resume=True, device=device)
        if taught and settings.eval.suites and "eval" in stages:
            player, world = load_player(str(out), settings.world, device)
            for suite in settings.eval.suites:
                say(f"Evaluating: {suite}")
                trials = make_trials(world, suite_tasks(world, suite), settings.eval.episodes)
                result.setdefault("eval", {})[suite] = evaluate(world, player, trials, out / "eval")
                write_json(out / "eval" / f"{suite}.json", result["eval"][suite])
    return result


def _collect(settings: Settings, out: Path) -> Path:
    folder, world = out / "data", str(settings.world)
    load_world(world).need("teacher")
    wanted = {"world": world} | settings.sections("collect")["collect"]
    have = len(open_dataset(folder)) if (folder / MANIFEST).exists() else 0
    before = read_json(out / RECORD).get("collect", wanted) if have else wanted
    changed = [key for key in wanted if key != "episodes" and before[key] != wanted[key]]
    if changed or have > settings.collect.episodes:
        key = next(iter(changed), "episodes")
        raise UserError(f"{folder} was collected with {key}={before[key]}. Choose another --out.")
    write_json(out / RECORD, {"collect": wanted})
    if missing := settings.collect.episodes - have:
        say(f"Collecting {missing} episodes")
        collect(world, folder, replace(settings.collect, episodes=missing))
    return folder
