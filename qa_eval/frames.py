"""Questions about a frame, answered by the state that its dataset logged with it."""

from pathlib import Path
from random import Random

from PIL import Image

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import atomic
from omnijarvis.data_pipeline.store import Dataset
from omnijarvis.qa_eval import checks
from omnijarvis.qa_eval.generate import WORDINGS
from omnijarvis.qa_eval.question import Question
from omnijarvis.worlds.minecraft.names import read

TEST_SHARE = 0.2  # of the episodes


def frame_questions(
    dataset: Dataset, pictures: Path, count: int = 200, split: str = "test", seed: int = 0
) -> list[Question]:
    """Ask about the inventory in frames of the split's episodes, which are saved in `pictures`."""
    rng = Random(seed)
    episodes = [e for e in dataset if e.held_out(TEST_SHARE) == (split == "test")]
    episodes = rng.sample(episodes, min(len(episodes), count))
    questions = []
    for at, episode in enumerate(episodes):
        inventories = episode.log().inventory
        known = sorted({*dataset.spec.items, *(item for held in inventories for item in held)})
        steps = [step for step, held in enumerate(inventories) if any(held.values())]
        share = len(range(at, count, len(episodes)))
        for step in rng.sample(steps, min(share, len(steps))):
            path = pictures / f"{episode.digest}-{step}.png"
            with atomic(path) as draft:
                Image.fromarray(episode.frames(step, step + 1)[0]).save(draft, "PNG")
            held = {item: inventories[step].get(item, 0) for item in known}
            questions.append(_about(held, path, episode.digest, split, rng))
    if not questions:
        raise UserError(
            f"{dataset.path} has no {split} episode with a logged inventory. Add more episodes."
        )
    return questions


def _about(held: dict[str, int], picture: Path, subject: str, split: str, rng: Random) -> Question:
    present = [item for item, count in held.items() if count]
    absent = [item for item, count in held.items() if not count]
    kind = rng.choice(["frame_count", "frame_has"])
    item = rng.choice(absent if kind == "frame_has" and absent and rng.random() < 0.5 else present)
    name = item.replace("_", " ")
    text = rng.choice(WORDINGS[kind][split]).format(x=name)
    if kind == "frame_has":
        has = item in present
        return Question(
            "frame", text, "Yes." if has else "No.", checks.YesNo(has), subject, picture
        )
    check = checks.Number([held[item]], next((m.name for m in read(name).mentions), None))
    return Question("frame", text, f"{held[item]}.", check, subject, picture)
