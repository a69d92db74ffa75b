"""Open-book questions: `Agent.ask_many` beside transformers' batched `generate`, same weights."""

import copy
import statistics
from collections.abc import Callable, Sequence
from typing import Any

import torch
from peft import PeftModel

from benchmarks.harness import alternate, compare
from omnijarvis.qa_eval.generate import benchmark_questions
from omnijarvis.qa_eval.question import Question
from omnijarvis.qa_eval.scores import interval
from omnijarvis.rollout.agent import Agent
from omnijarvis.rollout.brain import LONGEST_ANSWER
from omnijarvis.vla import card
from omnijarvis.vla.base import find_base, quietly
from omnijarvis.vla.conversations import question_turn
from omnijarvis.vla.saved import Record
from omnijarvis.worlds.minecraft.lookup import look_up

BATCH = 64
WARM_UP = 16  # questions
Side = Callable[[Sequence[Question]], list[str]]


def run(name: str = "minecraft", sizes: Sequence[int] = (50, 500)) -> list[dict[str, Any]]:
    agent = Agent.load(name)
    unasked = iter(benchmark_questions().questions)

    def draw(size: int) -> list[Question]:
        # By category, as `omnijarvis qa` asks them, which also spares the peer most padding.
        return sorted((next(unasked) for _ in range(size)), key=lambda q: q.category)

    dtype, peer = _best_peer(agent, draw(WARM_UP))
    details = {"precision": agent.brain.engine.precision, "peer_precision": dtype}

    def ours(questions: Sequence[Question]) -> list[str]:
        return agent.ask_many([question.text for question in questions])

    # New questions each round: we draft from earlier answers, and would know a repeat by heart.
    return [_race(ours, peer, [draw(WARM_UP), draw(n)]) | details for n in sizes]


def _race(ours: Side, peer: Side, rounds: list[list[Question]]) -> dict[str, Any]:
    our_answers: list[str] = []
    peer_answers: list[str] = []
    our_turns, peer_turns = iter(rounds), iter(rounds)
    row = compare(
        f"{len(rounds[-1])} questions",
        lambda: our_answers.extend(ours(next(our_turns))),
        lambda: peer_answers.extend(peer(next(peer_turns))),
        rounds=len(rounds) - 1,
    )
    asked = [question for questions in rounds for question in questions]
    our_marks, peer_marks = (
        [bool(question.grade(answer)) for question, answer in zip(asked, answers, strict=True)]
        for answers in (our_answers, peer_answers)
    )
    accuracy, (lowest, _) = statistics.fmean(our_marks), interval([[m] for m in peer_marks])
    same = statistics.fmean(a == b for a, b in zip(our_answers, peer_answers, strict=True))
    if same < 0.8 or accuracy < lowest - 1e-9:
        raise AssertionError(f"{same:.0%} of the answers agree; {accuracy:.0%} of ours are right")
    return row | {"same": same, "accuracy": accuracy, "peer_accuracy": statistics.fmean(peer_marks)}


def _best_peer(agent: Agent, trial: Sequence[Question]) -> tuple[str, Side]:
    """With the adapter merged, at whichever precision is faster here."""
    folder, engine = agent.brain.folder / card.STAGE, agent.brain.engine
    record, vocabulary = Record.read(folder), engine.vocabulary
    with quietly():
        model = find_base(record.base, record.revision).load().float()
        model.resize_token_embeddings(vocabulary.size, mean_resizing=False)
        model = PeftModel.from_pretrained(model, folder / "adapter").merge_and_unload()
    barred = [*vocabulary.never_written, *range(vocabulary.text_size, vocabulary.size)]

    def at(dtype: torch.dtype) -> Side:
        stock = copy.deepcopy(model).to(engine.device, dtype).eval()

        def answer(questions: Sequence[Question]) -> list[str]:
            turns = [question_turn(q.text, look_up(q.text)) for q in questions]
            prompts = [torch.tensor(vocabulary.encode((turn,)).ids) for turn in turns]
            answers = []
            for start in range(0, len(prompts), BATCH):
                batch = prompts[start : start + BATCH]
                ids = torch.nn.utils.rnn.pad_sequence(batch, True, -1, "left").to(engine.device)
                output = stock.generate(
                    input_ids=ids.clamp(min=0),
                    attention_mask=(ids >= 0).long(),
                    do_sample=False,
                    max_new_tokens=LONGEST_ANSWER,
                    eos_token_id=vocabulary.end,
                    pad_token_id=vocabulary.end,
                    suppress_tokens=barred,
                )
                answers += [vocabulary.decode(r).text for r in output[:, ids.shape[1] :].tolist()]
            return answers

        return answer

    sides = {"fp32": at(torch.float32), "bf16": at(torch.bfloat16)}
    times = alternate(*(lambda side=side: side(trial) for side in sides.values()), rounds=1)
    return list(sides.items())[times.index(min(times))]
