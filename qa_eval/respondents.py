"""Whoever answers the questions: an agent, a chat model, an endpoint or a baseline."""

import base64
import io
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.llm_client import Failure, LlmClient, Messages
from omnijarvis.qa_eval.question import Question
from omnijarvis.worlds.minecraft.lookup import look_up

INSTRUCTION = "Answer this question about Minecraft 1.16.5 briefly, with amounts where they matter."


@dataclass(frozen=True)
class Respondent:
    name: str
    identity: Any  # whatever its answers depend on; saved answers are reused only if it is equal
    open_book: bool
    answer: Callable[[Sequence[Question]], Sequence[str | Failure]]
    weights: str | None = None  # an agent's fingerprint, by which `export` knows its results


def facts_for(question: Question, open_book: bool) -> list[str]:
    """A question about a picture is answered from the picture."""
    return look_up(question.text) if open_book and question.image is None else []


def read_picture(path: Path) -> np.ndarray:
    """(H, W, 3) uint8."""
    try:
        with Image.open(path) as picture:
            return np.array(picture.convert("RGB"))
    except (OSError, Image.DecompressionBombError) as error:
        raise UserError(f"Cannot read the picture {path} ({error}). Give a PNG or JPEG.") from None


def data_url(path: Path, longest_side: int, encoding: str = "PNG") -> str:
    picture, data = Image.fromarray(read_picture(path)), io.BytesIO()
    picture.thumbnail((longest_side, longest_side))
    picture.save(data, encoding)
    return f"data:image/{encoding.lower()};base64,{base64.b64encode(data.getvalue()).decode()}"


def chat_prompt(question: Question, open_book: bool) -> Messages:
    facts = [f"Fact: {fact}" for fact in facts_for(question, open_book)]
    text = "\n".join([INSTRUCTION, *facts, f"Question: {question.text}"])
    if question.image is None:
        return [{"role": "user", "content": text}]
    picture = {"type": "image_url", "image_url": {"url": data_url(question.image, 1280)}}
    return [{"role": "user", "content": [picture, {"type": "text", "text": text}]}]


def chat_respondent(client: LlmClient, open_book: bool) -> Respondent:
    def answer(questions: Sequence[Question]) -> list[str | Failure]:
        blind = Failure("a local chat model is given no pictures; serve it behind an endpoint")
        askable = [bool(client.endpoint) or question.image is None for question in questions]
        prompts = [
            chat_prompt(q, open_book) for q, ok in zip(questions, askable, strict=True) if ok
        ]
        replies = iter(client.complete(prompts))
        return [next(replies) if ok else blind for ok in askable]

    name = client.model or str(client.endpoint)
    files = [] if client.endpoint else _stamps(Path(name))
    identity = [client.model, client.endpoint, client.max_tokens, INSTRUCTION, files]
    return Respondent(name, identity, open_book, answer)


def agent_respondent(name: str, device: str | None, open_book: bool) -> Respondent:
    from omnijarvis.rollout.agent import Agent
    from omnijarvis.rollout.weights import weights_fingerprint

    agent = Agent.load(name, device=device)

    def answer(questions: Sequence[Question]) -> list[str]:
        answers: dict[int, str] = {}
        for pictured in (False, True):
            if part := [at for at, q in enumerate(questions) if bool(q.image) == pictured]:
                texts = [questions[at].text for at in part]
                images = [read_picture(p) for at in part if (p := questions[at].image)] or None
                replies = agent.ask_many(texts, images, open_book=open_book and not pictured)
                answers.update(zip(part, replies, strict=True))
        return [answers[at] for at in range(len(questions))]

    folder = agent.brain.folder
    return Respondent(name, _stamps(folder), open_book, answer, weights_fingerprint(folder))


def facts_baseline() -> Respondent:
    """The looked-up facts as they are, with no language model."""

    def answer(questions: Sequence[Question]) -> list[str]:
        return [" ".join(facts_for(question, open_book=True)) for question in questions]

    return Respondent("facts alone", None, True, answer)


def common_baseline(everything: Sequence[Question]) -> Respondent:
    """In each category, the one frequent reference answer that is right most often."""
    by_category = defaultdict(list)
    for question in everything:
        by_category[question.category].append(question)

    def best(questions: list[Question]) -> str:
        frequent = [text for text, _ in Counter(q.reference for q in questions).most_common(10)]
        return max(frequent, key=lambda text: sum(bool(q.grade(text)) for q in questions))

    guess = {category: best(questions) for category, questions in by_category.items()}
    return Respondent(
        "most common answer", guess, False, lambda qs: [guess[q.category] for q in qs]
    )


def _stamps(folder: Path) -> list[Any]:
    """Enough to notice that the weights or settings in a folder have changed."""
    files = sorted([*folder.rglob("*.safetensors"), *folder.glob("*.json")])
    return [[p.name, p.stat().st_size, p.stat().st_mtime_ns] for p in files]
