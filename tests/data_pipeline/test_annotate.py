import tempfile
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from omnijarvis.configs.models import ChunkSettings
from omnijarvis.data_pipeline.annotate import Hindsight, annotate, read_notes
from omnijarvis.data_pipeline.chunks import cut
from omnijarvis.data_pipeline.memory import Memory, inventory_text
from omnijarvis.worlds.registry import load_world
from omnijarvis.worlds.teacher import Goal
from omnijarvis.worlds.wording import Wording
from tests.episodes import record

CRAFTER = load_world("crafter")
EARLY = ChunkSettings(window=16, end_early=True)
STORY = [  # (inventory before, event)
    ({}, None),
    ({}, "collect_wood"),
    ({"wood": 1}, "collect_wood"),
    ({"wood": 2}, "collect_wood"),
    ({"wood": 3}, None),
    ({"wood": 3}, "place_table"),
    ({"wood": 1}, "make_wood_pickaxe"),
]


def story(folder, **extra):
    steps = [{"inventory": held, "events": {e: 1} if e else {}, **extra} for held, e in STORY]
    return record(folder, steps, CRAFTER.spec)


def bounds(episode, chunk):
    return [(c.start, c.stop, c.finished) for c in cut(episode.log(), chunk)]


def test_a_chunk_ends_after_its_last_event_or_fills_the_window(tmp_path):
    episode = story(tmp_path)
    assert bounds(episode, EARLY) == [(0, 4, True), (4, 6, True), (6, 7, True)]
    assert bounds(episode, ChunkSettings(window=5)) == [(0, 5, False), (5, 7, False)]


def test_stated_goals_and_new_instructions_end_chunks(tmp_path):
    steps = [{"goal": Goal("a"), "instruction": "x"}, {}, {"goal": Goal("b")}, {"instruction": "y"}]
    assert bounds(record(tmp_path, steps), EARLY) == [(0, 2, True), (2, 3, False), (3, 4, False)]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["", "", "a", "b"]), min_size=1, max_size=60), st.booleans())
def test_chunks_cover_every_step_and_event_once(events, early):
    with tempfile.TemporaryDirectory() as folder:
        episode = record(folder, [{"events": {e: 1} if e else {}} for e in events])
        chunks = cut(episode.log(), ChunkSettings(window=7, end_early=early))
    assert [t for c in chunks for t in range(c.start, c.stop)] == list(range(len(events)))
    assert max(c.stop - c.start for c in chunks) <= 7
    assert sum((Counter(c.events) for c in chunks), Counter()) == Counter(episode.events)


def test_events_and_inventory_alone_give_the_task_and_the_reasons(tmp_path):
    episode, annotator = story(tmp_path), Hindsight(CRAFTER.spec, EARLY)
    assert (annotate([episode], annotator), annotate([episode], annotator)) == (1, 0)
    chop, place, make = read_notes(episode, annotator.name)
    asked = Wording(CRAFTER).understand(make.task.split(" / ")[-1])
    assert [objective.event for objective in asked.objectives] == ["make_wood_pickaxe"]
    assert "I have no wood and the table needs it" in chop.thought
    assert [n.deed for n in (chop, place)] == ["collect 3 wood", "place a table"]
    assert (chop.memory, make.memory) == ("nothing yet", "wood3 table1; last wood3, table1")
    assert (place.inventory, [n.first for n in (chop, place)]) == ("wood3", [True, False])


def test_a_persons_own_instruction_is_kept(tmp_path):
    notes = Hindsight(CRAFTER.spec, EARLY).notes(story(tmp_path, instruction="tool up, {friend}"))
    assert {note.task for note in notes} == {"tool up, {friend}"}


def test_memory_tells_of_losses_and_totals_start_with_the_instruction():
    memory = Memory(CRAFTER.spec)
    for events, health, wood in [({}, 9, 2), ({"collect_wood": 1}, 9, 3), ({}, 7, 0)]:
        memory.acted()
        memory.observe(events, {"health": health, "wood": wood})
    assert memory.recall() == "wood1; last wood1 lost wood hurt"
    memory.instruct()
    assert memory.recall() == "nothing yet; last wood1 lost wood hurt"


def test_memory_stays_bounded():
    memory = Memory(CRAFTER.spec)
    for i in range(5000):
        memory.acted()
        memory.observe({f"thing_{i}": 1}, {})
        memory.end_chunk()
    assert len(memory.recall()) < 600
    assert "thing 4999" in memory.recall()
    assert inventory_text({"wood": 0, "drink": 0, "coal": 2}, CRAFTER.spec) == "drink0 coal2"
