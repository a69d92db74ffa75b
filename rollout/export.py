"""Copying an agent into a folder that can be shared: its weights, its records and a model card."""

import filecmp
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download, metadata_load
from safetensors import SafetensorError, safe_open

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import atomic, read_json, read_record, write_json
from omnijarvis.configs.progress import say
from omnijarvis.launch import record as run
from omnijarvis.rollout.folders import find_agent
from omnijarvis.rollout.model_card import model_card
from omnijarvis.rollout.weights import weights_fingerprint
from omnijarvis.tokenizer import model
from omnijarvis.vla import card
from omnijarvis.vla.base import find_base
from omnijarvis.vla.card import FACTS
from omnijarvis.vla.saved import ADAPTER, BUNDLED, Record
from omnijarvis.vla.tiny import TINY

FORMAT = 1
_MODEL_FILES = (
    *("config.json", "generation_config.json", "*processor_config.json", "tokenizer.json"),
    *("tokenizer_config.json", "chat_template.*", "model*.safetensors*", "README.md", "LICEN?E*"),
)
_OF_A_RESULT = (
    *("suite", "wording", "player", "tasks", "groups", "crashes", "seeds", "remark"),
    *("questions", "open_book", "categories", "single_facts", "overall"),
)


def export_agent(
    agent: str | PathLike[str],
    out: str | PathLike[str],
    results: Sequence[str | PathLike[str]] = (),
) -> dict[str, Any]:
    """Write `out` whole or not at all. `results` are the output of `eval --json` or `qa --json`."""
    source, target = find_agent(agent), Path(out).resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UserError(f"{out} already exists. Choose another --out.")
    if not (source / card.RECORD).exists():
        raise UserError(f"{source} is not a trained agent. Finish it with `omnijarvis train vla`.")
    about, lm = read_record(source / card.RECORD, card.FORMAT), Record.read(source / card.STAGE)
    stage = model.stage_of(source)
    tokenizer = model.Tokenizer.load(stage, torch.device("cpu")) if stage else None
    if lm.tokenizer != (tokenizer and tokenizer.fingerprint):
        raise UserError(
            f"The language model in {source} was trained on another tokenizer's codes. "
            "Restore its own tokenizer, or run `omnijarvis train vla` again."
        )
    with atomic(target) as draft:
        _copy_lm(lm, source / card.STAGE, draft / card.STAGE)
        if stage:
            _copy_tokenizer(stage, draft / "tokenizer")
        write_json(draft / card.RECORD, about)
        facts = _facts(source, lm, [Path(path) for path in results])
        write_json(draft / FACTS, facts)
        (draft / "README.md").write_text(model_card(about, facts), encoding="utf-8")
        if target.exists():
            target.rmdir()
    return {
        "agent": str(out),
        "weights": facts["weights"],
        "bytes": sum(path.stat().st_size for path in target.rglob("*") if path.is_file()),
        "base_licence": facts["base"]["licence"],
        "results": len(facts["results"]),
    }


def _copy_tokenizer(stage: Path, out: Path) -> None:
    record = read_record(stage / model.RECORD, model.FORMAT)
    decoder = record["settings"]["decoder"]
    # A trained decoder no longer opens the files that it began from.
    decoder |= {k: Path(decoder[k]).name for k in ("vpt_model", "vpt_weights") if decoder.get(k)}
    write_json(out / model.RECORD, record)
    for name in ("encoder.safetensors", "decoder.safetensors"):
        shutil.copyfile(stage / name, out / name)


def _copy_lm(lm: Record, source: Path, out: Path) -> None:
    """A base model that is only a local folder goes along, since nobody else could fetch it."""
    name, local = lm.base, Path(lm.base).is_absolute()
    if lm.settings.tuning == "full":
        name = Path(name).name if local else name
        _copy_model(source / "model", lm, out / "model")
    else:
        if local:
            name = BUNDLED
            _copy_model(Path(lm.base), lm, out / BUNDLED)
        try:
            with safe_open(source / ADAPTER, "pt"):
                pass
        except (OSError, SafetensorError) as error:
            raise UserError(f"{source / ADAPTER} cannot be read ({error}). Restore it.") from None
        config = ADAPTER.with_name("adapter_config.json")
        write_json(out / config, read_json(source / config) | {"base_model_name_or_path": name})
        shutil.copyfile(source / ADAPTER, out / ADAPTER)
    shared = replace(lm, base=name, settings=replace(lm.settings, base=name))
    shared.write(out, read_json(source / "lm.json").get("metrics", {}))


def _copy_model(source: Path, lm: Record, out: Path) -> None:
    if not source.is_dir():
        raise UserError(f"The model {source} is missing. Restore it from a copy.")
    find_base(str(source), fingerprint=lm.base_fingerprint)
    out.mkdir(parents=True)
    for path in (path for pattern in _MODEL_FILES for path in source.glob(pattern)):
        if path.name.endswith("config.json"):
            write_json(out / path.name, _without_paths(read_json(path)))
        else:
            shutil.copyfile(path, out / path.name)


def _without_paths(value: Any) -> Any:
    """transformers notes in its configs where it loaded them from."""
    if not isinstance(value, dict):
        return value
    return {k: _without_paths(v) for k, v in value.items() if not k.endswith(("_path", "_file"))}


def _facts(source: Path, lm: Record, files: Sequence[Path]) -> dict[str, Any]:
    weights = weights_fingerprint(source)
    facts = read_record(source / FACTS, FORMAT) if (source / FACTS).exists() else {}
    if facts.get("weights") != weights:
        name = Path(lm.base).name if Path(lm.base).is_absolute() else lm.base
        stage = model.stage_of(source)
        tokenizer = read_json(stage / model.RECORD) if stage else None
        facts = {
            "format": FORMAT,
            "weights": weights,
            "base": {"name": name, "revision": lm.revision, "licence": None},
            "lm": {key: asdict(lm.settings)[key] for key in ("tuning", "rank", "image_size")},
            "levels": lm.levels,
            "codebook": tokenizer and tokenizer["report"],
            "from_vpt": bool(tokenizer and tokenizer["settings"]["decoder"].get("vpt_weights")),
            "stages": list(_stages(source, stage)),
            "results": [],
        }
    facts["base"]["licence"] = facts["base"]["licence"] or _licence(lm)
    for path in [*sorted((source / "eval").glob("*.json")), *files]:
        result = read_json(path)
        player = result.get("player") if isinstance(result, dict) else None
        if isinstance(player, dict) and player.get("weights") == weights:
            named = {"suite": path.stem} if "tasks" in result else {}
            kept = named | {key: result[key] for key in _OF_A_RESULT if key in result}
            facts["results"] = [r for r in facts["results"] if not _repeats(kept, r)] + [kept]
        elif path in files:
            raise UserError(
                f"{path} holds no result measured on this agent's weights. "
                "Give the output of `omnijarvis eval --json` or `qa --json` for this agent."
            )
        else:
            say(f"{path} was not measured on these weights, and is left out.")
    return facts


def _repeats(result: dict[str, Any], earlier: dict[str, Any]) -> bool:
    return all(result.get(key) == value for key, value in earlier.items())


def _stages(source: Path, stage: Path | None) -> Iterator[dict[str, Any]]:
    """The finished runs that led to these weights."""
    yield from read_json(source / card.RECORD)["training"]["earlier_stages"]
    folders = {"tokenizer and decoder": source / "tokenizer"}
    records = stage.glob(f"round-*/decoder/{model.RECORD}") if stage else ()
    rounds = {int(path.parts[-3].removeprefix("round-")): path.parent for path in records}
    for number, folder in sorted(rounds.items()):
        folders[f"decoder, DAgger round {number}"] = folder
        if filecmp.cmp(
            folder / "decoder.safetensors", folder.parents[1] / "decoder.safetensors", False
        ):
            break
    for name, folder in (folders | {"language model": source / card.STAGE}).items():
        if run.read_result(folder) is not None:
            train = read_json(folder / run.NAME)["train"]
            yield {"name": name} | {k: train[k] for k in ("steps", "batch_size", "lr", "precision")}


def _licence(lm: Record) -> str | None:
    """As the base model's own card states it."""
    if lm.base in TINY:
        return "mit"  # made by this package
    try:
        page = Path(lm.base, "README.md")
        if not page.is_absolute():
            page = Path(hf_hub_download(lm.base, page.name, revision=lm.revision))
        stated = metadata_load(page) or {}
        return str(stated.get("license_name") or stated["license"])
    except Exception:  # the Hub's client passes on the errors of whichever transport it uses
        say(f"No licence was found for {lm.base}. Add it to the card before you share the agent.")
        return None
