"""A question -> the few facts that bear on it.

A small model reads a short prompt best, so cue words choose among the facts about the question's
subject. Without a cue, it gets a summary.
"""

import re
from collections.abc import Iterator

from omnijarvis.configs.errors import UserError
from omnijarvis.worlds.minecraft import sayings
from omnijarvis.worlds.minecraft.names import label, sentence
from omnijarvis.worlds.minecraft.recipes import (
    FOOD,
    ITEMS,
    MOB_DROPS,
    general_recipes,
    members,
)
from omnijarvis.worlds.minecraft.request import Request, parse

LONGEST_QUESTION = 4000  # characters

_CUES = {
    topic: re.compile(rf"\b(?:{pattern})\b")
    for topic, pattern in {
        "failure": r"why|fail\w*|wrong|wont|didnt|couldnt|cant|cannot|problem|stop\w*|no luck",
        "next": r"next|first|now|begin",
        "enough": r"enough|suffic\w+|miss\w*|lack\w*|short|else|still|cover\w*|able|ready"
        r"|(?<!how )(?:can|could) (?:i|you|we)|possible|more|besides|apart from|in addition",
        "plan": r"steps?|plan|scratch|(?:from|with|have) nothing(?! but)"
        r"|empty|walk|guide|new world|spawned|sequence|order",
        "raw": r"raw|base|basic|gather\w*|resources|total|altogether",
        "get": r"get|getting|obtain\w*|acquire|find|where|source|comes? from",
        "fuel": r"fuel|burn\w*",
        "smelt": r"smelt\w*|furnace|cook\w*|bake\w*|melt\w*|heat\w*",
        "food": r"hunger|eat\w*|ate|edible|food|filling|nourish\w*|drumsticks?",
        "drop": r"drop\w*|loot|kill\w*|slay\w*|defeat\w*|dies?|hunt\w*|mobs?|creatures?|animals?"
        r"|monsters?|leaves? behind",
        "mine": r"min(?:e|es|ed|ing)|break\w*|broke\w*|dig\w*|harvest\w*|chop",
        "tool": r"tools?|tier|fast\w*|quick\w+|with(?= \?|$)",
        "use": r"used|uses|useful|good for|purpose|point of|ingredient (?:in|of|for)"
        r"|_ for(?: \?|$)|use (?:\w+ )?_|(?:with|from|out of|needs?|calls? for) (?:\w+ )?_",
        "make": r"craft\w*|mak\w+|made|recipe|ingredients?|build|create|need\w*|takes?|requires?"
        r"|go(?:es)? in(?:to)?|costs?",
    }.items()
}


def look_up(question: str) -> list[str]:
    """Facts and planned steps for what the question mentions; none if it mentions nothing."""
    if len(question) > LONGEST_QUESTION:
        raise UserError(f"The question is over {LONGEST_QUESTION} characters long. Shorten it.")
    request = parse(question)
    cues = {topic for topic, pattern in _CUES.items() if pattern.search(request.text)}
    if request.unknown and (request.subject or cues - {"failure", "next", "enough"}):
        return [f"Nothing is called {request.unknown}."]
    if request.subject is None:
        return []
    for facts in _candidates(request, request.subject, cues):
        if found := list(dict.fromkeys(filter(None, facts))):
            return found
    return []


def _candidates(request: Request, name: str, cues: set[str]) -> Iterator[list[str | None]]:
    """Sets of facts, from the most pointed to the most general."""
    count, held = request.count or 1, request.held
    tools = [other for other in request.others if other.endswith(("axe", "shovel"))]
    if tools and ("mine" in cues or tools[0] not in ITEMS) and not cues & {"plan", "next"}:
        particular = [tool for tool in tools if tool in ITEMS]
        yield [sayings.tool(name), *(sayings.tool_suffices(name, t) for t in particular[:1])]
    if "failure" in cues and held:
        yield [sayings.missing(name, count, held, equipment=True)]
    if "next" in cues and "plan" not in cues - _single_step(request) and "enough" not in cues:
        yield [sayings.steps(name, count, held, first=1)]
    if "enough" in cues and held and "plan" not in cues:
        yield [sayings.missing(name, count, held, equipment=False)]
    if "raw" in cues and not held and not cues & {"food", "smelt"}:
        yield [sayings.materials(name, count)]
    if "plan" in cues or held:
        yield [sayings.steps(name, count, held)]
    if "fuel" in cues:
        yield [sayings.fuel(name)]
    if "food" in cues:
        yield [sayings.food(name)]
    if "smelt" in cues:
        yield [sayings.smelts_into(name), sayings.smelted_from(name)]
        yield [sentence(f"{label(name)} cannot be smelted")]
    if "tool" in cues:
        yield [sayings.tool(name)]
    if "drop" in cues and name not in MOB_DROPS and "mine" not in cues:
        is_block = sayings.block_of(name) == name and not sayings.dropped_by(name)
        yield [sayings.drops(name) if is_block else sayings.dropped_by(name)]
    if name in MOB_DROPS and ("drop" in cues or name not in ITEMS):
        yield [sayings.drops(name)]
    if cues & {"mine", "drop"}:
        yield [sayings.drops(name), None if "drop" in cues else sayings.tool(name)]
    if "use" in cues and not request.others:
        yield [sayings.uses(name), sayings.food(name) if name in FOOD else None]
    if "get" in cues and not request.others and "many" not in request.text:
        yield [sayings.source(name)]
        yield [sayings.steps(name, count, held)]
    if request.others or "make" in cues or "many" in request.text:
        yield [sayings.recipe(name, request.count), *_about_others(request, name)]
        yield [sayings.source(name)]
    yield [sayings.source(name) or sayings.recipe(name), sayings.uses(name)]
    yield [sentence(f"{label(name)} has no recipe")]


def _single_step(request: Request) -> set[str]:
    """In "the next step", the word "step" asks for no whole plan."""
    return {"plan"} if not re.search(r"\b(steps|plan|by step)\b", request.text) else set()


def _about_others(request: Request, name: str) -> Iterator[str | None]:
    """For "how many logs for a chest" and "sticks for a bow and a ladder", what else is named."""
    ways = general_recipes().get(members(name)[0], [])
    used = {item for way in ways for use in way.uses for item in (use, *members(use))}
    for other in request.others[:2]:
        if used.isdisjoint(members(other)):
            counted = re.search(r"\b(many|much) _", request.text)
            yield sayings.materials(name, request.count or 1) if counted else sayings.recipe(other)
