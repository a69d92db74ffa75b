"""From a frame to a thought and its 5 tokens, against transformers' `generate` with PEFT.

An agent's own play is recorded, then both sides make each of its decisions in turn. The engine is
loaded anew for that, so it can draft only from the replies that it has written so far.
"""

import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from benchmarks import _llama_cpp
from benchmarks._stock_lm import pixel_values, stock_model
from benchmarks.harness import alternate, row
from omnijarvis.rollout.brain import Brain
from omnijarvis.vla import card, saved
from omnijarvis.vla.engine import Engine
from omnijarvis.vla.pieces import Dialogue, Reply, Text, Turn
from omnijarvis.vla.vocabulary import Vocabulary
from omnijarvis.worlds.registry import make_world

TASKS = ("make a stone pickaxe", "collect wood", "make a stone sword", "find water and drink")
MAX_TOKENS = 96
TOKENS = 16  # written to time one
clock = time.perf_counter
Side = Callable[[Sequence[Dialogue]], list[Reply]]


def run(name: str = "crafter", sizes: Sequence[tuple[int, int]] = ((1, 24), (16, 4))) -> list[dict]:
    """Each size is a number of episodes side by side, and of decisions in each."""
    brain = Brain(name, "cpu")
    folder, vocabulary = brain.folder / card.STAGE, brain.engine.vocabulary
    plays = [_play(brain, *size) for size in sizes]
    peers = {"fp32": torch.float32, "bf16": torch.bfloat16}
    sides = {key: _peer(folder, vocabulary, dtype) for key, dtype in peers.items()}
    trial = alternate(*(lambda s=s: s(plays[0][0]) for s in sides.values()), rounds=1, clock=clock)
    best = list(sides)[trial.index(min(trial))]
    rows = [_race(Engine.load(folder, "cpu"), sides[best], play) for play in plays]
    return [*(each | {"peer_precision": best} for each in rows), *_one_token(folder)]


def _play(brain: Brain, episodes: int, decisions: int) -> list[list[Dialogue]]:
    """The dialogues of each round of decisions. An episode that ends is followed by another."""
    world, played = make_world(brain.spec.name), []
    for seed in range(episodes):
        dialogues: list[Dialogue] = []
        ended = True
        while len(dialogues) < decisions:
            if ended:
                frame, info = world.reset(seed=seed + episodes * len(dialogues))
                mind = brain.mind(TASKS[seed % len(TASKS)], seed)
                mind.may_ask = False
            mind.see(frame, info["inventory"], info["events"])
            while (action := brain.act([mind])[0]) is None:
                dialogues.append(mind.prompt(mind.situation()))
                brain.think([mind])
            frame, _, terminated, truncated, info = world.step(action)
            ended = terminated or truncated
        played.append(dialogues)
    return [list(together) for together in zip(*played, strict=False)]


def _race(engine: Engine, peer: Side, rounds: list[list[Dialogue]]) -> dict[str, Any]:
    def ours(dialogues: Sequence[Dialogue]) -> list[Reply]:
        slots = range(len(dialogues))
        return engine.generate(dialogues, slots=slots, code="required", max_tokens=MAX_TOKENS)

    seconds = {ours: 0.0, peer: 0.0}
    replies: dict[Side, list[Reply]] = {ours: [], peer: []}
    for number, dialogues in enumerate(rounds):
        for side in (ours, peer) if number % 2 else (peer, ours):
            start = clock()
            replies[side] += side(dialogues)
            seconds[side] += clock() - start
    pairs = list(zip(replies[ours], replies[peer], strict=True))
    same_code = statistics.fmean(a.code == b.code for a, b in pairs)
    if same_code < 0.75:  # wordings that are equally likely differ with the last bit of precision
        raise AssertionError(f"only {same_code:.0%} of the codes agree")
    return row(
        f"{len(rounds[0])} x {len(rounds)} decisions",
        seconds[ours] / len(pairs),
        seconds[peer] / len(pairs),
        "s/decision",
        precision=engine.precision,
        same_code=same_code,
        same_reply=statistics.fmean(a == b for a, b in pairs),
    )


def _peer(folder: Path, vocabulary: Vocabulary, dtype: torch.dtype) -> Side:
    """With the adapter merged, and under the rules by which the engine decodes."""
    model = stock_model(folder, torch.float32).merge_and_unload().eval()
    for weight in model.parameters():
        weight.data = weight.data.to(dtype)
    starts, end = vocabulary.level_starts, vocabulary.end

    def constrain(ids: Tensor, scores: Tensor) -> Tensor:
        for last, line in zip(ids[:, -1].tolist(), scores, strict=True):
            level = sum(last >= start for start in starts[:-2])
            line[[*vocabulary.never_written, end]] = line[starts[level + 1] :] = -torch.inf
            if level or line[starts[0] : starts[1]].logsumexp(0) > line[: starts[0]].max():
                line[: starts[level]] = -torch.inf
        return scores

    def decide(dialogues: Sequence[Dialogue]) -> list[Reply]:
        encoded = [vocabulary.encode(dialogue) for dialogue in dialogues]
        ids = pad_sequence([torch.tensor(each.ids) for each in encoded], True, -1, "left")
        output = model.generate(
            input_ids=ids.clamp(min=0),
            attention_mask=(ids >= 0).long(),
            pixel_values=pixel_values(encoded, dtype),
            do_sample=False,
            max_new_tokens=MAX_TOKENS + len(vocabulary.levels),
            logits_processor=[constrain],
            eos_token_id=list(range(starts[-2], starts[-1])),
            pad_token_id=end,
        )
        return [vocabulary.decode(line) for line in output[:, ids.shape[1] :].tolist()]

    return decide


def _one_token(folder: Path) -> list[dict[str, Any]]:
    """An undrafted token, against reading as many bytes as its weights take, and llama.cpp."""
    model, adapters = saved.load(folder, saved.Record.read(folder))
    read = [model.network.text_rows, *(p.weight for _, p in model.network.projections())]
    count = sum(weight.numel() for weight in read)
    with tempfile.TemporaryDirectory() as scratch:
        peers: dict[str, Callable[[], float]] = {}
        if _llama_cpp.available():
            _llama_cpp.write_model(model.network, path := Path(scratch, "lm.gguf"))
            peers["llama.cpp"] = lambda: _llama_cpp.token_seconds(path, TOKENS)
        engine = Engine(model, adapters, "cpu")
        engine.drafting = False
        weights = torch.ones(count * {"int8": 1, "bf16": 2, "fp32": 4}[engine.precision] // 4)
        peers["the memory floor"] = lambda: alternate(weights.sum, clock=clock)[0]

        def ours() -> float:
            times: list[float] = []
            engine.generate(
                [(Turn((Text("Go on."),)),)],
                code="required",
                max_tokens=TOKENS,
                on_text=lambda *_: times.append(clock()),
            )
            # The last gaps are those of the behaviour tokens, which skip the head.
            gaps = [b - a for a, b in pairwise(times)]
            return statistics.fmean(gaps[: 1 - len(engine.levels)] or gaps)

        rounds = [[side() for side in (ours, *peers.values())] for _ in range(5)]
    own, *others = map(statistics.median, zip(*rounds, strict=True))
    pairs = zip(peers, others, strict=True)
    return [row(f"a token, against {name}", own, theirs, "s/token") for name, theirs in pairs]
