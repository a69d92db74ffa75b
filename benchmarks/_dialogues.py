"""Made-up dialogues with the length and the variety of Crafter's, for timing the LM."""

import random

import numpy as np

from omnijarvis.vla.pieces import Dialogue, Picture, Reply, Text, Turn

LEVELS = (8, 8, 8, 6, 5)
ITEMS = ("wood", "stone", "coal", "iron")
ASKS = ("make a {}", "please craft a {}", "I could use a {}", "get yourself a {} next")
TOOLS = {"wood pickaxe": 1, "wood sword": 2, "stone pickaxe": 3, "stone sword": 4}


def dialogue(episode: int, step: int) -> Dialogue:
    """A decision and its right reply, which follows from the task and the inventory."""
    tool = random.Random(episode).choice(list(TOOLS))
    task = random.Random(-episode).choice(ASKS).format(tool)
    rng = random.Random(f"{episode} {step}")
    held = {item: rng.randrange(6) for item in ITEMS}
    vitals = [f"{name} {rng.randrange(3, 10)}" for name in ("health", "food", "drink", "energy")]
    events = [f"collected {rng.randrange(1, 6)} {rng.choice(ITEMS)}" for _ in range(5)]
    prompt = (
        f"TASK: {task}\nMEMORY: So far {', '.join(events[:3])}. Lately {', '.join(events[3:])}.\n"
        f"INVENTORY: {', '.join(vitals + [f'{item} {n}' for item, n in held.items() if n])}\n"
        "OBSERVATION:"
    )
    item, needed = tool.split()[0], TOOLS[tool]
    if held[item] < needed:
        step_text, code = f"I will gather more {item}", (ITEMS.index(item), 2, 5, 1, 0)
    else:
        step_text, code = "I will craft it at the table", (7, needed, 3, 4, 2)
    thought = f"A {tool} takes {needed} {item} and I have {held[item]}, so {step_text}."
    frame = np.random.default_rng([episode, step]).integers(256, size=(8, 8, 3), dtype=np.uint8)
    picture = Picture(frame.repeat(8, axis=0).repeat(8, axis=1))
    return (Turn((Text(prompt), picture), Reply(thought, code)),)


def unanswered(whole: Dialogue) -> Dialogue:
    return (*whole[:-1], Turn(whole[-1].prompt))


class Decisions:
    """The examples of an `LmJob`."""

    validation_size = 16

    def example(self, index: int, validation: bool) -> Dialogue:
        return dialogue(index, int(validation))
