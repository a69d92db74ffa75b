import numpy as np
import pytest

from omnijarvis.data_pipeline.unclear import unclear
from omnijarvis.worlds.registry import load_world
from omnijarvis.worlds.tasks import Objective, Progress, Task
from omnijarvis.worlds.wording import Wording

CRAFTER = load_world("crafter")
WORDS = Wording(CRAFTER)
TASKS = [task for suite in CRAFTER.suites.values() for task in suite]
SEQUENCE = Task("", "", (Objective("collect_wood", 3), Objective("place_table")))


@pytest.mark.parametrize("task", [*TASKS, SEQUENCE], ids=lambda task: task.name)
def test_every_wording_is_understood_and_unseen_ones_are_never_trained_on(task):
    rng = np.random.default_rng(0)
    seen = {WORDS.vary(task, rng) for _ in range(1500)}
    unseen = {WORDS.vary(task, rng, unseen=True) for _ in range(150)}
    assert len(unseen) > 20
    assert not {text.lower() for text in seen} & {text.lower() for text in unseen}
    for text in [*sorted(seen)[::10], *unseen, WORDS.plain(task)]:
        assert WORDS.understand(text).objectives == task.objectives, text


def test_unclear_instructions_are_not_tasks_and_some_are_held_out():
    rng = np.random.default_rng(0)
    seen = {unclear(CRAFTER.facts, rng)[0] for _ in range(3000)}
    unseen = {unclear(CRAFTER.facts, rng, unseen=True)[0] for _ in range(300)}
    assert not seen & unseen
    assert not any(map(WORDS.understand, unseen))


def test_a_sequence_counts_in_order():
    progress = Progress(WORDS.understand("Get 3 wood, then drink."))
    progress.update({"collect_drink": 1, "collect_wood": 2}, {"drink": 9})
    assert len(progress.open) == 2
    progress.update({"collect_wood": 1}, {"drink": 5})
    assert not progress.done
    progress.update({"collect_drink": 1}, {"drink": 9})
    assert progress.done
