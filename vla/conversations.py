"""Questions and answers: their prompt, and reading them from chat-format JSONL files."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import in_share
from omnijarvis.vla.pieces import Dialogue, Picture, Reply, Text, Turn
from omnijarvis.vla.sequence import one_line


def question_turn(
    question: str,
    facts: Sequence[str] = (),
    image: np.ndarray | None = None,
    scene: Turn | None = None,
    answer: str | None = None,
) -> Turn:
    """A question, after the facts looked up for it and the picture or game `scene` it is about."""
    shown = scene.prompt if scene else () if image is None else (Picture(image),)
    lines = [""] * bool(shown) + ["Facts: " + "\n".join(facts)] * bool(facts)
    text = "\n".join([*lines, f"Question: {one_line(question)}"])
    return Turn((*shown, Text(text)), None if answer is None else Reply(answer))


class Conversations:
    """A JSONL file, of which only each line's position stays in memory.

    A line is `{"messages": [{"role", "content"}, ...], "images": [path], "facts": [text]}`; the
    last two are optional, and go with the first question.
    """

    def __init__(self, path: Path, validation: float) -> None:
        self.path = path
        self.offsets: dict[bool, list[int]] = {False: [], True: []}  # by whether it is held out
        digest, offset = hashlib.sha256(), 0
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if line.decode("utf-8-sig", "replace").strip():
                    try:
                        exchanges, _, _ = self._parse(line)
                    except (ValueError, KeyError, TypeError, AttributeError) as error:
                        raise UserError(
                            f"{path}, line {number}, is not a conversation: {error!r}. It needs "
                            '"messages": a list of user and assistant {"role", "content"} objects.'
                        ) from None
                    self.offsets[in_share(exchanges[0][0], validation)].append(offset)
                    digest.update(json.dumps(json.loads(line)).encode())
                offset += len(line)
        if not self.offsets[False]:
            raise UserError(f"{path} has no conversations to train on. Add some.")
        self.fingerprint = digest.hexdigest()[:16]

    def read(self, offset: int) -> Dialogue:
        with self.path.open("rb") as file:
            file.seek(offset)
            (first, *rest), facts, picture = self._parse(file.readline())
        image = None if picture is None else np.asarray(Image.open(picture).convert("RGB"))
        opening = question_turn(first[0], facts, image, answer=first[1])
        return (opening, *(question_turn(question, answer=answer) for question, answer in rest))

    def _parse(self, line: bytes) -> tuple[list[tuple[str, str]], list[str], Path | None]:
        record = json.loads(line)
        exchanges, asked = [], []
        for message in record["messages"]:
            text = message["content"].replace("<image>", " ").strip()
            if message["role"].lower() != "assistant":
                asked.append(text)
            elif asked:
                exchanges.append((" ".join(asked), text))
                asked = []
        if not exchanges:
            raise ValueError("no question is answered")
        pictures = [self.path.parent / name for name in record.get("images") or ()]
        if len(pictures) > 1 or not all(map(Path.is_file, pictures)):
            raise ValueError(f"it may name one picture, which must exist, not {record['images']}")
        return exchanges, [str(f) for f in record.get("facts") or ()], next(iter(pictures), None)
