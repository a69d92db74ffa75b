"""Generated questions about the present moment of play, with their answers."""

import re

import numpy as np

from omnijarvis.data_pipeline.annotate import Note
from omnijarvis.worlds.facts import Facts
from omnijarvis.worlds.wording import pick, spoken
from omnijarvis.worlds.world import WorldSpec

HOLD = (
    "what do you hold?",
    "What do you have?",
    "what is in your inventory",
    "What are you carrying?",
)
NEXT = ("what is next?", "What will you do next?", "what now", "What's your plan?")
WHY = ("why?", "Why are you doing that?", "what are you thinking", "Explain yourself.")
HOW = ("How do I get {}?", "what does {} need?", "how do you make {}", "What do I need for {}?")


def talk(note: Note, spec: WorldSpec, facts: Facts, rng: np.random.Generator) -> tuple[str, str]:
    topic = rng.integers(4 if facts.recipes else 3)
    if topic == 0:
        counted = re.findall(r" ?(\D+)(\d+)", note.inventory)
        held = [f"{n} {item}" for item, n in counted if item not in map(spoken, spec.vitals)]
        return pick(rng, HOLD), f"I hold {', '.join(held) or 'nothing'}."
    if topic == 1:
        return pick(rng, NEXT), f"I will {note.deed}."
    if topic == 2:
        return pick(rng, WHY), note.thought or f"I was told: {note.task}"
    product = pick(rng, facts.recipes).product
    recipe = next(recipe for recipe in facts.recipes if recipe.product == product)
    needs = [f"{n} {spoken(item)}" for item, n in recipe.uses.items()]
    needs += [f"a {spoken(item)}" for item in (*recipe.tools[:1], *recipe.stations)]
    answer = f"To {recipe.verb} {spoken(product)} you need {', '.join(needs) or 'nothing'}."
    return pick(rng, HOW).format(spoken(product)), answer
