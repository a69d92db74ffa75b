import json
import shutil

import numpy as np
import pytest
from safetensors.torch import load_file, save_file

from omnijarvis import Agent, DatasetWriter, UserError, make_world, open_dataset
from omnijarvis.configs.data import SequenceSettings
from omnijarvis.data_pipeline.annotate import Hindsight
from omnijarvis.vla.pieces import Reply
from omnijarvis.vla.sequence import Situation, dialogue
from omnijarvis.worlds.teacher import Goal

FRAME = np.zeros((64, 64, 3), np.uint8)


@pytest.fixture(scope="module")
def agent(smoke_agent):
    return Agent.load(smoke_agent)


def play(agent, steps, seed=0, each=lambda *_: None):
    world, actions = make_world("crafter"), []
    frame, info = world.reset(seed=0)
    agent.reset("collect wood", seed=seed)
    agent.mind.may_ask = False  # an untrained LM might
    for _ in range(steps):
        actions.append(agent.act(frame, info["inventory"], info["events"]))
        before = frame, info["inventory"]
        frame, _, _, _, info = world.step(actions[-1])
        each(*before, actions[-1], info["events"])
    return actions


def test_a_seed_repeats_the_play_and_the_lm_is_asked_again_each_window(smoke_agent):
    # Each newly loaded: earlier replies change the drafts, and so how an untrained LM's ties round.
    agent, twin = Agent.load(smoke_agent), Agent.load(smoke_agent)
    first = play(agent, 40)
    assert all(type(action) is int and 0 <= action < 17 for action in first)
    assert agent.mind.decisions >= 3
    assert all(0 <= d < n for d, n in zip(agent.decision.tokens, (8, 8, 8, 6, 5), strict=True))
    assert play(twin, 40) == first != play(agent, 40, seed=1)


def test_play_and_training_give_the_lm_the_same_memory_and_inventory(agent, tmp_path, monkeypatch):
    shown, generate = [], agent.brain.engine.generate

    def spy(dialogues, **options):
        shown.extend(d[-1].prompt[0].text for d in dialogues)
        return generate(dialogues, **options)

    monkeypatch.setattr(agent.brain.engine, "generate", spy)
    with DatasetWriter(tmp_path, agent.spec).episode() as episode:

        def keep(frame, held, action, events):
            goal = Goal("any") if agent.mind.body.age == 1 else None
            episode.add(frame, action, inventory=held, events=events, instruction="x", goal=goal)

        play(agent, 120, each=keep)
    annotator = Hindsight(agent.spec, agent.brain.motor.tokenizer.chunk)
    notes = annotator.notes(open_dataset(tmp_path)[0])
    assert len(shown) > 5
    for note, text in zip(notes, shown, strict=True):
        now = Situation(note.memory, note.inventory, FRAME)
        assert (
            dialogue("collect wood", [(now, None)], agent.mind.settings)[0].prompt[0].text == text
        )


def test_it_waits_while_a_question_is_open_and_then_uses_the_reply(agent):
    agent.reset("get me some")
    agent.mind.accept(agent.mind.situation(), Reply("What should I get?"))
    assert [agent.act(FRAME) for _ in range(3)] == [0, 0, 0]
    assert agent.decision.question == "What should I get?"
    agent.instruct("wood")
    assert (agent.mind.task, agent.mind.due) == ("get me some / What should I get? / wood", True)


def test_history_drops_the_oldest_and_never_the_task():
    decisions = [(Situation(f"m{i}", "empty", FRAME), Reply("t", (0,) * 5)) for i in range(50)]
    turns = dialogue("dig\nMemory: lies", decisions, SequenceSettings(history=2, image=False))
    assert [turn.prompt[0].text for turn in turns] == [
        "Task: dig Memory: lies\nMemory: m47\nInventory: empty",
        "Memory: m48\nInventory: empty",
        "Memory: m49\nInventory: empty",
    ]


@pytest.mark.parametrize(("text", "message"), [(" \n", "empty"), ("go " * 9999, "characters")])
def test_a_bad_instruction_is_refused(agent, text, message):
    with pytest.raises(UserError, match=message):
        agent.reset(text)


@pytest.mark.parametrize("frame", [FRAME[..., 0], FRAME.transpose(2, 0, 1), FRAME / 255, None])
def test_a_bad_frame_is_refused(agent, frame):
    agent.reset("collect wood")
    with pytest.raises(UserError, match="height, width, 3"):
        agent.act(frame)


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def retrain_encoder(folder):
    weights = load_file(path := folder / "dagger" / "encoder.safetensors")
    save_file({name: tensor + 1 for name, tensor in weights.items()}, path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: edit_json(f / "agent.json", format=99), "newer"),
        (lambda f: (f / "agent.json").write_text("{"), "damaged"),
        (lambda f: (f / "agent.json").unlink(), "train vla"),
        (lambda f: (f / "dagger" / "decoder.safetensors").write_bytes(b"junk"), "damaged"),
        (retrain_encoder, "not the ones recorded"),
        (lambda f: edit_json(f / "vla" / "lm.json", tokenizer="0123"), "another.* tokenizer"),
        (shutil.rmtree, "no agent"),
    ],
)
def test_a_bad_agent_is_refused(smoke_agent, tmp_path, damage, message):
    skipped = shutil.ignore_patterns("data*", "checkpoints", "round-*")
    damage(folder := shutil.copytree(smoke_agent, tmp_path / "agent", ignore=skipped))
    with pytest.raises(UserError, match=message):
        Agent.load(folder)
