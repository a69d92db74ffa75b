"""The `vla` training stage."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import read_json, write_json
from omnijarvis.configs.settings import Settings
from omnijarvis.data_pipeline.annotate import Hindsight, annotate
from omnijarvis.data_pipeline.mixture import Mixture
from omnijarvis.launch import ranks
from omnijarvis.launch.devices import pick_device
from omnijarvis.launch.loop import train
from omnijarvis.tokenizer.model import Tokenizer, stage_of
from omnijarvis.tokenizer.tokens import tokenize
from omnijarvis.vla.card import FACTS, FORMAT, RECORD, STAGE
from omnijarvis.vla.conversations import Conversations
from omnijarvis.vla.examples import Decisions, Examples
from omnijarvis.vla.job import LmJob
from omnijarvis.worlds.registry import load_world


def train_vla(
    settings: Settings,
    data: Sequence[Path],
    out: Path,
    *,
    resume: bool = False,
    device: str | None = None,
    start: Path | None = None,
) -> dict[str, float]:
    """Tune the LM on datasets and JSONL conversations, with the tokenizer in `out`.

    With `start`, an agent's folder, it goes on from that agent's LM and keeps its tokenizer.
    """
    chats = [path for path in data if path.suffix.lower() == ".jsonl"]
    played = [path for path in data if path not in chats]
    where = pick_device(device)
    if start and stage_of(start) and not ranks.on_first(lambda: stage_of(out)):
        ranks.on_first(lambda: Tokenizer.of_agent(start, where).save(out / "tokenizer"))
    tokenizer = Tokenizer.of_agent(out, where) if played or stage_of(out) else None
    mixture = Mixture(played, settings.data) if played else None
    if tokenizer and mixture:
        tokenizer.spec.require_same(mixture.spec, f"The dataset {played[0]}")
    # Loading an outside world is also what lets the annotator find its tasks and facts.
    named = load_world(settings.world) if settings.world else None
    if not (described := tokenizer or named):
        raise UserError("Conversations alone do not say which game they are about. Add world=NAME.")
    spec = described.spec
    files = [Conversations(path, settings.data.validation) for path in chats]
    if not mixture and not any(file.offsets[True] for file in files):
        raise UserError("Too few conversations to split. Add more, or raise data.validation.")

    def make_job() -> LmJob:
        decisions, notes = None, settings.sequence.notes
        if tokenizer and mixture:
            if notes is None:
                annotator = Hindsight(spec, tokenizer.chunk)
                annotate(ranks.share(mixture.episodes), annotator)
                notes = annotator.name
            tokenize(mixture.episodes, tokenizer)
            decisions = Decisions(mixture, notes, tokenizer, settings)
        inputs = settings.sections("data", "lm") | {
            "sequence": asdict(replace(settings.sequence, notes=notes, temperature=0)),
            "datasets": mixture.fingerprints if mixture else [],
            "conversations": [file.fingerprint for file in files],
            "tokenizer": tokenizer.fingerprint if tokenizer else None,
        }
        levels = tokenizer.levels if tokenizer else settings.encoder.levels
        examples = Examples(decisions, files, settings)
        lm = replace(settings.lm, int8=settings.lm.int8 and settings.vla.precision != "fp32")
        return LmJob(lm, levels, examples, inputs, start and start / STAGE)

    result = train(make_job, settings.vla, out / STAGE, resume=resume, device=device)
    before = read_json(start / RECORD)["training"]["examples"] if start else 0
    stages = read_json(start / FACTS)["stages"] if start and (start / FACTS).exists() else []
    record = {
        "format": FORMAT,
        "world": spec.to_json(),
        "sequence": asdict(settings.sequence),
        "training": {
            "episodes": len(mixture.episodes) if mixture else 0,
            "steps_of_play": sum(e.steps for e in mixture.episodes) if mixture else 0,
            "conversations": sum(len(file.offsets[False]) for file in files),
            "examples": before + settings.vla.steps * settings.vla.batch_size,
            "earlier_stages": stages,
            "validation": result,
        },
    }
    ranks.on_first(lambda: write_json(out / RECORD, record))
    return result
