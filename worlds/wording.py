"""Putting tasks into words, many ways, and recognising those words again.

Recognition serves the annotator and the judge of `play`. Agents read instructions themselves.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np

from omnijarvis.worlds.facts import Facts, Phrase
from omnijarvis.worlds.tasks import Objective, Task
from omnijarvis.worlds.world import World

T = TypeVar("T")

# Keyed by whether they are kept unseen for evaluation.
COMMAND_FRAMES = {
    False: (
        *("{}", "{}", "{}", "{}", "please {}", "{} please", "can you {}?", "could you {}?"),
        *("go {}", "go and {}", "now {}", "I want you to {}", "your task is to {}", "try to {}"),
        *("let's {}", "you should {}", "time to {}", "{} for me", "{} now", "we need to {}"),
        *("I'd like you to {}", "hey, {}", "ok, {}", "why don't you {}?", "next, {}", "{}, thanks"),
        *("it would help if you could {}", "be a friend and {}", "{} as fast as you can"),
        *("new objective: {}", "quest: {}", "today's chore is to {}", "kindly {}"),
        *("your assignment is to {}", "orders from the captain: {}", "venture forth and {}"),
        *("wander off and {}", "{} before supper", "{} at your earliest convenience"),
        *("would it be possible to {}?", "it is imperative that you {}", "spare a minute to {}"),
        *("I reckon you ought to {}", "make it a priority to {}", "{} whenever convenient"),
        *("attention, robot: {}", "hurry along and {}", "suppose you {}"),
        *("{}, if it's no trouble", "any way you might {}?", "get cracking and {}"),
        *("I insist that you {}", "step outside and {}", "your duty, brave one, is to {}"),
        *("reminder: {}", "{}, pronto", "have a shot and {}"),
    ),
    True: (
        *("{}", "do me a favour and {}", "how about you {}?", "your mission: {}"),
        *("head out and {}", "see if you can {}", "{} when you get a chance"),
    ),
}
WANT_FRAMES = {
    False: (
        *("I need {}", "I want {}", "we need {}", "{}", "{}, please", "I'd like {}", "give me {}"),
        *("we have to have {}", "can I have {}?", "{} would be nice", "I am looking for {}"),
        *("what I need is {}", "I wish I had {}", "the goal is {}"),
        *("I require {}", "we are in need of {}", "{} would be splendid", "I'm craving {}"),
        *("I fancy {}", "shopping list: {}", "{} is what we lack", "I'm desperate for {}"),
        *("{} might prove useful", "our village demands {}", "I'm keen on {}"),
        *("{} would make my day", "I wouldn't mind {}", "wanted: {}", "I'm hoping for {}"),
        *("it'd be grand to have {}",),
    ),
    True: ("I could use {}", "{} would come in handy", "we could do with {}", "I'm after {}"),
}
FRAMES = tuple(f for kind in (COMMAND_FRAMES, WANT_FRAMES) for part in kind.values() for f in part)
JOINS = {
    False: (", then ", " and then ", ", and after that ", " then ", ". Then ", " and "),
    True: (", and afterwards ", "; once that is done, "),
}
NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
SOME = ("", "some", "more", "lots of")
FOREVER = " again and again"


def pick(rng: np.random.Generator, options: Sequence[T]) -> T:
    return options[int(rng.integers(len(options)))]


def spoken(name: str) -> str:
    return name.replace("_", " ").replace(":", " ")


class Wording:
    def __init__(self, world: World) -> None:
        self.facts = world.facts or Facts(recipes=())
        self._tasks = [task for suite in world.suites.values() for task in suite]
        self._recipes = {recipe.event: recipe for recipe in reversed(self.facts.recipes)}

    def phrase(self, event: str) -> Phrase:
        if event in self.facts.phrases:
            return self.facts.phrases[event]
        if recipe := self._recipes.get(event):
            thing = "{n} " + spoken(recipe.source or recipe.product)
            return Phrase((f"{recipe.verb} {thing}",), ("{n} " + spoken(recipe.product),))
        return Phrase((spoken(event).replace("{", "(").replace("}", ")"),))

    def command(self, event: str, count: int | None = 1) -> str:
        """The plainest way to ask for one thing."""
        template = self.phrase(event).commands[0]
        return _fill(template, count, "" if count is None else str(count))

    def plain(self, task: Task) -> str:
        return task.instruction or ", then ".join(
            self.command(o.event, 1 if o.until else o.count) for o in task.objectives
        )

    def vary(self, task: Task, rng: np.random.Generator, unseen: bool = False) -> str:
        """One of many wordings. An unseen one has a phrase or a frame that training never has."""
        parts: list[tuple[Phrase, int | None]]
        if task.name in self.facts.phrases and len(task.objectives) > 1:
            parts = [(self.facts.phrases[task.name], 1)]
        elif task.ordered and all(self._has_words(o.event) for o in task.objectives):
            parts = [(self.phrase(o.event), 1 if o.until else o.count) for o in task.objectives]
        else:
            return self.plain(task)
        new_words = unseen and rng.random() < 0.6
        wanted = len(parts) == 1 and bool(parts[0][0].wants) and rng.random() < 0.3
        said, fresh = [], False
        for phrase, count in parts:
            old = phrase.wants if wanted else phrase.commands
            new = (phrase.unseen_wants if wanted else phrase.unseen_commands) if new_words else ()
            fresh |= bool(new)
            template = old[0] if not unseen and rng.random() < 0.15 else pick(rng, new or old)
            said.append(_fill(template, count, _amount(count, template, rng)))
        frames = (WANT_FRAMES if wanted else COMMAND_FRAMES)[unseen]
        frame = pick(rng, [f for f in frames if f != "{}" or fresh or not unseen])
        text = frame.format(pick(rng, JOINS[unseen]).join(said))
        if rng.random() < 0.25:
            text = text[0].upper() + text[1:] + ("" if text[-1] == "?" else pick(rng, ".!"))
        return text

    def name(self, objective: Objective, rng: np.random.Generator) -> str | None:
        """Just the thing that is wanted, as in reply to "what?"."""
        if not (wants := self.phrase(objective.event).wants):
            return None
        template, count = pick(rng, wants), 1 if objective.until else objective.count
        return _fill(template, count, _amount(count, template, rng))

    def understand(self, instruction: str) -> Task | None:
        """The task that an instruction asks for, if it is worded in a way that we know."""
        text = _normal(instruction)
        for task in self._tasks:
            if _normal(task.instruction) == text:
                return task
        for frame in self._frames:
            if inner := frame.fullmatch(text):
                found = [self._recognise(part) for part in self._joins.split(inner[1])]
                if all(found):
                    return self._task([one for one in found if one])
                if whole := self._recognise(inner[1]):
                    return self._task([whole])
        return None

    def _has_words(self, event: str) -> bool:
        return event in self.facts.phrases or event in self._recipes

    def _task(self, parts: list[tuple[str, int | None]]) -> Task:
        objectives = []
        for name, count in parts:
            named = [t for t in self._tasks if t.name == name and len(t.objectives) > 1]
            if named:
                return named[0]
            known = [o for t in self._tasks for o in t.objectives if o.event == name]
            filling = [o for o in known if o.until and count == 1]
            also = known[0].also if known else ()
            objectives.append(filling[0] if filling else Objective(name, count, also))
        return Task("", "", tuple(objectives))

    def _recognise(self, text: str) -> tuple[str, int | None] | None:
        if text.endswith(FOREVER) and (once := self._recognise(text.removesuffix(FOREVER))):
            return once[0], None
        if (times := re.fullmatch(r"(.+) (\d{1,4}) times", text)) and times[1] in self._templates:
            return self._templates[times[1]], int(times[2])
        if text in self._templates:
            return self._templates[text], 1
        words = text.split()
        amounts: dict[str, int | None] = {word: n for n, word in enumerate(NUMBERS) if n}
        amounts |= {"a": 1, "an": 1} | dict.fromkeys(SOME)
        for start in range(len(words)):
            for stop in range(start, start + 3):
                said = " ".join(words[start:stop])
                key = " ".join([*words[:start], "{n}", *words[stop:]])
                if key in self._templates and (said in amounts or said.isdecimal()):
                    return self._templates[key], amounts[said] if said in amounts else int(said)
        return None

    @cached_property
    def _templates(self) -> dict[str, str]:
        table: dict[str, str] = {}
        phrases = {name: self.phrase(name) for name in (*self.facts.phrases, *self._recipes)}
        for name, p in phrases.items():
            for template in (*p.commands, *p.unseen_commands, *p.wants, *p.unseen_wants):
                for ending in ("s", ""):
                    table.setdefault(_normal(template.replace("{s}", ending)), name)
        return table

    @cached_property
    def _frames(self) -> list[re.Pattern[str]]:
        parts = (_normal(frame).split("{}") for frame in dict.fromkeys(FRAMES))
        return [re.compile(f"{re.escape(head)}(.+){re.escape(tail)}") for head, tail in parts]

    @cached_property
    def _joins(self) -> re.Pattern[str]:
        joins = sorted((_normal(join) for js in JOINS.values() for join in js), key=len)
        return re.compile("|".join(f" {join} " for join in reversed(joins)))


def _normal(text: str) -> str:
    return " ".join(re.sub(r"[.,;:!?]", " ", text.lower()).split())


def _amount(count: int | None, template: str, rng: np.random.Generator) -> str:
    if count is None:
        return pick(rng, ("", "", "some", *SOME))
    if count == 1 and "{s}" in template and rng.random() < 0.7:
        return "an" if template.partition("{n} ")[2][:1] in "aeiou" else "a"
    return NUMBERS[count] if count < len(NUMBERS) and rng.random() < 0.3 else str(count)


def _fill(template: str, count: int | None, amount: str) -> str:
    text = " ".join(template.format(n=amount, s="" if count == 1 else "s").split())
    if "{n}" in template or count == 1:
        return text
    return text + (FOREVER if count is None else f" {count} times")
