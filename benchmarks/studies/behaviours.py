"""Each study plays evaluation seeds with unseen wordings, and returns a few figures."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from omnijarvis.data_pipeline.drawing import Caption
from omnijarvis.data_pipeline.film import Film
from omnijarvis.data_pipeline.unclear import unclear
from omnijarvis.rollout.brain import Brain
from omnijarvis.rollout.evaluate import make_trials, suite_tasks
from omnijarvis.rollout.imitation import Imitator, clip_codes
from omnijarvis.rollout.players import AgentPlayer, TeacherPlayer, world_for
from omnijarvis.rollout.runner import Player, Seat, Trial, run
from omnijarvis.rollout.scores import summarise
from omnijarvis.vla import card
from omnijarvis.vla.engine import Engine
from omnijarvis.vla.pieces import Code
from omnijarvis.worlds.tasks import Objective, Progress, Task
from omnijarvis.worlds.wording import Wording
from omnijarvis.worlds.world import FIRST_EVALUATION_SEED

TOOLS = ("wood_pickaxe", "stone_pickaxe", "stone_sword")
GATHERING = ("wood", "stone", "saplings", "cows")
CLIPS, CLIP_STEPS = 10, 128  # for each task


class Study:
    def __init__(self, brain: Brain, episodes: int) -> None:
        self.brain, self.episodes = brain, episodes
        self.world = world_for(brain.spec, None)

    def trials(self, suite: str, names: Sequence[str] = ()) -> list[Trial]:
        return make_trials(self.world, suite_tasks(self.world, suite, names), self.episodes)

    def measure(self, trials: Sequence[Trial], key: str, player: Player | None = None) -> Any:
        results = list(run(self.world, player or AgentPlayer(self.brain), trials))
        return {name: row[key] for name, row in summarise(results)["tasks"].items()}


def inventories(study: Study) -> dict[str, Any]:
    """From varied inventories, against playing one code for each instruction."""
    trials = []
    for trial in study.trials("programmatic", TOOLS):
        rng = np.random.default_rng(trial.seed)
        start = {"wood": rng.integers(5), "stone": rng.integers(3), "wood_pickaxe": rng.integers(2)}
        task = replace(trial.task, start={item: int(n) for item, n in start.items()})
        trials.append(replace(trial, task=task))
    used: dict[str, Counter[Any]] = defaultdict(Counter)

    class Watched(AgentPlayer):
        def think(self, seats: Sequence[Seat]) -> list[Any]:
            actions = super().think(seats)
            for seat in seats:
                if (decision := self.minds[seat].decision) and decision.tokens:
                    used[seat.trial.task.name][decision.tokens] += 1
            return actions

    def playing(code: Callable[[Task], Code]) -> Any:
        player = Imitator(study.brain, lambda trial: [code(trial.task)], "one code")
        return study.measure(trials, "success", player)

    repertoire = study.brain.motor.tokenizer.repertoire
    return {
        "agent": study.measure(trials, "success", Watched(study.brain)),
        "commonest_code": playing(lambda task: used[task.name].most_common(1)[0][0]),
        "last_steps_code": playing(lambda task: repertoire[f"{task.objectives[0].event} 1"]),
    }


def recovery(study: Study) -> dict[str, Any]:
    """All its wood is taken away once, when it has first mined stone."""

    def thief() -> Callable[[Any, Progress], None]:
        struck = False

        def meddle(env: Any, _: Progress) -> None:
            nonlocal struck
            held = env.unwrapped.game.player.inventory
            if not struck and held["wood"] and held["stone"]:
                held["wood"], struck = 0, True

        return meddle

    trials = study.trials("programmatic", ["stone_pickaxe"])
    robbed = [replace(trial, meddle=thief()) for trial in trials]
    return {"usual": study.measure(trials, "success"), "robbed": study.measure(robbed, "success")}


def asking(study: Study) -> dict[str, Any]:
    """How often the first reply is a question, and whether an answer to it is then acted on."""
    rng, wording = np.random.default_rng(0), Wording(study.world)
    vague = [unclear(wording.facts, rng, unseen=True)[0] for _ in range(4 * study.episodes)]
    clear = [t.instruction for suite in ("atomic", "programmatic") for t in study.trials(suite)]

    def asked(instructions: list[str]) -> float:
        glance = Task("asked", "", (Objective("nothing"),), steps=1)
        trials = [Trial(glance, s, FIRST_EVALUATION_SEED + i) for i, s in enumerate(instructions)]
        return study.measure(trials, "asked_back")["asked"]

    class Replied(AgentPlayer):
        def join(self, seat: Seat) -> None:
            self.minds[seat] = self.brain.mind("get me some", seat.trial.seed)

        def act(self, seats: Sequence[Seat]) -> list[Any]:
            for seat in seats:
                if self.minds[seat].question and self.minds[seat].decisions == 1:
                    self.minds[seat].instruct(seat.trial.task.name)
            return super().act(seats)

    trials = study.trials("atomic", GATHERING)[::5]
    return {
        "unclear": asked(vague),
        "clear": asked(clear),
        "counts_after_a_reply": study.measure(trials, "mean", Replied(study.brain)),
    }


def sequences(study: Study) -> dict[str, Any]:
    """Counts and order: the second thing counts only once the first is done."""
    orders = ("get 3 wood, then drink", "collect 5 wood, then place a table")
    tasks = [
        replace(task, name=order, steps=400, start={"drink": 6})
        for order in orders
        if (task := Wording(study.world).understand(order))
    ]
    return study.measure(make_trials(study.world, tasks, study.episodes), "success")


def imitation(study: Study) -> dict[str, Any]:
    """Counts when shown an MP4 of the teacher in another world, and told nothing."""
    trials, codes = study.trials("atomic", GATHERING), {}
    with TemporaryDirectory() as folder:
        for task in suite_tasks(study.world, "atomic", GATHERING):
            for number in range(CLIPS):
                path = Path(folder) / f"{task.name}-{number}.mp4"
                _film_teacher(study, task, 2 * FIRST_EVALUATION_SEED + number, path)
                codes[task.name, number] = clip_codes(path, study.brain.motor.tokenizer)
    player = Imitator(study.brain, lambda t: codes[t.task.name, t.seed % CLIPS], "teacher")
    return study.measure(trials, "mean", player)


def _film_teacher(study: Study, task: Task, seed: int, path: Path) -> None:
    with Film(path, study.world.spec.tick_rate) as film:
        clip = replace(task, steps=CLIP_STEPS)
        trial = Trial(clip, "", seed, lambda env, _: film.add(env.render(), Caption()))
        list(run(study.world, TeacherPlayer(study.world), [trial]))


def sight(study: Study) -> dict[str, Any]:
    """For each goal, how often the LM chose it, and how often not if shown the first frame."""
    brain, openings = study.brain, dict[Seat, np.ndarray]()
    goals = {code: label for label, code in brain.motor.tokenizer.repertoire.items()}
    chosen, changed = Counter[str](), Counter[str]()

    class Compared(AgentPlayer):
        def think(self, seats: Sequence[Seat]) -> list[Any]:
            minds = [self.minds[seat] for seat in seats]
            blind = [
                mind.prompt(replace(mind.situation(), frame=openings.setdefault(seat, seat.frame)))
                for seat, mind in zip(seats, minds, strict=True)
            ]
            replies, actions = brain.engine.generate(blind, code="required"), super().think(seats)
            for mind, reply in zip(minds, replies, strict=True):
                if mind.decision and (code := mind.decision.tokens):
                    chosen[goals.get(code, "other")] += 1
                    changed[goals.get(code, "other")] += reply.code != code
            return actions

    study.measure(study.trials("crafter")[::5], "mean", Compared(brain))
    return {goal: (count, changed[goal]) for goal, count in chosen.most_common()}


def precision(study: Study) -> dict[str, Any]:
    """The same episodes with the LM in int8 and in float32."""
    trials, brain, found = study.trials("programmatic", ["stone_pickaxe", "food"]), study.brain, {}
    usual = brain.engine
    for name in ("int8", "fp32"):
        brain.engine = Engine.load(brain.folder / card.STAGE, usual.device, name)
        found[name] = study.measure(trials, "success")
    brain.engine = usual
    return found


STUDIES: dict[str, Callable[[Study], dict[str, Any]]] = {
    "inventories": inventories,
    "recovery": recovery,
    "asking": asking,
    "sequences": sequences,
    "imitation": imitation,
    "sight": sight,
    "precision": precision,
}
