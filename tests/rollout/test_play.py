"""`play`, scripts, real time and imitation, on the smoke agent."""

import json
from collections import Counter
from dataclasses import replace
from threading import Event

import numpy as np
import pytest
from typer.testing import CliRunner

from omnijarvis import Agent, make_world, open_dataset
from omnijarvis.cli import build_app
from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.clips import read_clip
from omnijarvis.data_pipeline.film import Film
from omnijarvis.rollout import realtime
from omnijarvis.rollout.brain import Brain
from omnijarvis.rollout.console.run import run_script
from omnijarvis.rollout.imitation import Imitator, clip_codes, frame_codes
from omnijarvis.rollout.play import play
from omnijarvis.rollout.runner import Trial, run
from omnijarvis.rollout.session import Session
from omnijarvis.vla.pieces import Reply
from omnijarvis.worlds.registry import load_world
from omnijarvis.worlds.world import FIRST_EVALUATION_SEED

WORLD = load_world("crafter")
A, B = (1, 2, 3, 4, 0), (7, 7, 7, 5, 4)
SAPLINGS = "/manual " + "space " * 60  # the player begins facing grass


@pytest.fixture(scope="module")
def brain(smoke_agent):
    brain = Brain(smoke_agent, "cpu")
    brain.settings = replace(brain.settings, ask_back=0)  # this LM would ask at random
    return brain


class Told(list):
    def __call__(self, kind, text):
        self.append((kind, text))

    def of(self, kind):
        return [text for told, text in self if told == kind]


def script(brain, *lines):
    told = Told()
    with Session(brain, WORLD, told) as session:
        session.reset(0)
        run_script(session, lines)
    return session, told


def reply_with(monkeypatch, brain, replies, gate=None):
    """Stand in for the LM, which cannot be made to say a given thing, or to take a given time."""
    prompts, replies = [], iter(replies)

    def generate(dialogues, on_text=None, **_):
        prompts.extend(dialogue[-1].prompt[0].text for dialogue in dialogues)
        if gate and dialogues:
            assert gate.wait(60)
            on_text(0, "")
        return [next(replies) for _ in dialogues]

    monkeypatch.setattr(brain.engine, "generate", generate)
    return prompts


def decoder_says(monkeypatch, brain, action, done=lambda body: False):
    def step(bodies):
        return [(np.array([action]), done(body)) for body in bodies]

    monkeypatch.setattr(brain.motor, "step", step)


def invoke(*arguments, **options):
    app = build_app()
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, **options)


def test_a_session_plays_as_the_agent_does_in_a_users_loop(brain, tmp_path):
    script(brain, f"/record {tmp_path}", "get wood", "/step 20")
    agent, env, actions = Agent(brain), make_world("crafter"), []
    frame, info = env.reset(seed=0)
    agent.reset("get wood", seed=0)
    for _ in range(20):
        actions.append(agent.act(frame, info["inventory"], info["events"]))
        frame, *_, info = env.step(actions[-1])
    (episode,) = open_dataset(tmp_path)
    assert episode.log().actions[:, 0].tolist() == actions
    assert np.array_equal(episode.frames()[-1], frame)


def test_the_command_reports_films_and_imitates_its_own_video(
    smoke_agent, brain, tmp_path, monkeypatch
):
    monkeypatch.setattr("omnijarvis.rollout.brain.Brain", lambda *_: brain)  # which never asks back
    video, common = tmp_path / "a b.mp4", ("--agent", smoke_agent, "--steps", 24, "--json")
    done = invoke("play", "make", "a stone pickaxe", "--video", video, *common)
    result = json.loads(done.stdout)
    assert result["seed"] == FIRST_EVALUATION_SEED and result["success"] is False
    assert len(list(read_clip(video, WORLD.spec))) == result["steps"] + 1 == 25
    for decision in result["decisions"]:
        assert f"[{' '.join(map(str, decision['tokens']))}]" in done.stderr
    assert done.stderr.replace("\n", "").isprintable()
    copy = json.loads(
        invoke("play", "--imitate", video, "--realtime", "--tick-rate", 500, *common).stdout
    )
    codes = [list(code) for code in clip_codes(video, brain.motor.tokenizer)]
    assert [d["tokens"] for d in copy["decisions"]][:2] == codes
    assert 0 <= copy["on_time"] <= 1 and copy["waited"] == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([" "], "empty"),
        (["x" * 2000], "2,000 characters"),
        (["go", "--video", "a.avi"], "must end in"),
        (["go", "--video", "old.mp4"], "already exists"),
        (["go", "--imitate", "none.mp4"], "no file"),
        (["go", "--imitate", "old.mp4"], "cannot be opened"),
        (["go", "--world", "mars"], "mars"),
        (["go", "--realtime", "--tick-rate", "nan"], "tick-rate"),
        (["--steps", "3"], "needs an instruction"),
    ],
)
def test_arguments_are_refused_before_the_agent_is_read(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.mp4").write_text("mine")
    with pytest.raises(UserError, match=cause):
        invoke("play", *arguments, "--agent", tmp_path)


@pytest.mark.parametrize(
    ("instruction", "success"),
    [("collect 2 saplings", True), ("quench your thirst", False), ("be merry", None)],
)
def test_play_stops_when_the_world_judges_the_task_done(brain, monkeypatch, instruction, success):
    decoder_says(monkeypatch, brain, WORLD.keys["space"])
    with Session(brain, WORLD, Told()) as session:
        result = play(session, instruction, 0, steps=80, codes=[A])
    assert result["success"] is success
    assert result["events"]["collect_sapling"] == 2 if success else result["steps"] == 80


def test_a_question_stops_play_and_the_console_takes_the_reply(brain, monkeypatch):
    question = Reply("What should I get?")
    prompts = reply_with(monkeypatch, brain, [question, question, Reply("Chop.", A)])
    with Session(brain, WORLD, Told()) as session:
        result = play(session, "get me some", 0)
    assert (result["question"], result["steps"]) == (question.text, 0)
    session, told = script(brain, "get me some", "/step 2", "3 wood")
    assert told.of("question") == [question.text]
    assert "get me some / What should I get? / 3 wood" in prompts[-1]
    assert session.progress.open[0].count == 3


def test_a_script_moves_only_on_step_and_survives_mistakes(smoke_agent):
    lines = ["# a comment", "/PAUSE", "/tokens 1 2 3 4 0", "", "/stpe 3", "/step x", "/step 3"]
    lines += ["/tokens 9 9", "/ask", "/resume", "/manual z", "/help", "/quit", "/step 5"]
    typed = "\r\n".join(lines).encode("utf-8-sig")
    done = invoke("play", "--agent", smoke_agent, input=typed)
    assert done.exit_code == 0 and "\x1b" not in done.stdout
    assert done.stdout.count("error: ") == 5 and "Did you mean /step?" in done.stdout
    assert done.stdout.count("At step") == 1 and "At step 3. Inventory: health9" in done.stdout
    assert "/imitate FILE" in done.stdout


def test_think_ask_and_a_new_instruction_act_at_once(brain):
    session, told = script(
        brain, "/tokens 1 2 3 4 0", "/step 2", "drink", "/think I am thirsty.", "/ask why?"
    )
    assert [decision["step"] for decision in session.decisions][-2:] == [2, 2]
    assert session.mind.decision.thought == "I am thirsty." and session.mind.script is None
    assert len(told.of("answer")) == 1 and not told.of("error")


def test_a_recording_says_who_was_in_control(brain, tmp_path):
    data, video = tmp_path / "my data", tmp_path / "a.gif"
    lines = [f'/record "{data}"', "/step", "get saplings", "/step 2", SAPLINGS, "/step 60"]
    lines += ["/manual", "/tokens 1 2 3 4 0", f"/video {video}", "/step 2", "/reset 5", "/step 3"]
    _, told = script(brain, *lines)
    first, second = sorted(open_dataset(data), key=lambda episode: episode.seed)
    log = first.log()
    assert log.controllers == ["nobody", *["agent"] * 2, *["human"] * 60, *["tokens"] * 2]
    assert log.instructions == [None, *["get saplings"] * 64]
    assert set(log.actions[3:63, 0]) == {WORLD.keys["space"]}
    assert log.codes[63] == A and 1 in log.codes and not set(log.codes) & set(range(3, 63))
    assert (second.seed, second.steps) == (5, 3) and video.exists() and not told.of("error")


def test_a_failed_video_is_reported_once_and_play_goes_on(brain, tmp_path, monkeypatch):
    def add(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(Film, "add", add)
    session, told = script(brain, f"/video {tmp_path / 'a.mp4'}", "/step 70", "/step 1")
    assert told.of("error") == ["No space left on device"]
    assert session.takes.video is None and f"At step {session.steps}." in told.of("note")[-1]
    assert not list(tmp_path.iterdir())


def test_an_instruction_after_the_end_begins_the_next_world(brain):
    session, told = script(brain, "/step 5000", "/step", "get wood")
    assert "ended" in told.of("error")[0]
    assert (session.seed, session.steps, session.task) == (1, 0, "get wood")


@pytest.mark.parametrize("finishes", [False, True])
def test_while_the_lm_thinks_only_an_unfinished_chunk_goes_on(
    brain, monkeypatch, tmp_path, finishes
):
    gate, window = Event(), brain.motor.tokenizer.chunk.window
    reply_with(monkeypatch, brain, [Reply("one", A), Reply("two", B)], gate)
    decoder_says(monkeypatch, brain, 5, lambda body: finishes and body.age == 3)
    with Session(brain, WORLD, Told(), realtime=True) as session:
        session.reset(0)
        session.takes.start_recording(tmp_path)
        session.instruct("get wood")
        gate.set()
        session.step()
        gate.clear()
        for _ in range(2 * window + 4):
            session.step(0)
        assert session.pilot.thinking and session.mind.decision.tokens == A
        gate.set()
        session.pilot.collect(None)
        session.step(0)
        assert session.mind.decision.tokens == B
    log = open_dataset(tmp_path)[0].log()
    waits = 2 * window + 2 if finishes else 0
    assert Counter(log.controllers)["waiting"] == (log.actions == 0).sum() == waits


def test_a_new_instruction_stops_the_old_code_and_drops_its_decision(brain, monkeypatch):
    gate = Event()
    prompts = reply_with(monkeypatch, brain, [Reply("water", B)], gate)
    with Session(brain, WORLD, Told(), realtime=True) as session:
        session.reset(0)
        session.follow([A], "tokens")
        session.step(0)
        session.instruct("get wood")
        session.instruct("drink")
        session.step(0)
        gate.set()
        session.step()
    assert session.waited == 1 and "Task: drink" in prompts[-1]
    assert [d["thought"] for d in session.decisions] == ["", "water"]


def test_the_clock_counts_a_late_step_once(monkeypatch):
    now = [0.0]

    def spend(seconds):
        now[0] += seconds

    fake = type("Time", (), {"perf_counter": lambda: now[0], "sleep": spend})
    monkeypatch.setattr(realtime, "time", fake)
    clock = realtime.Clock(20)
    for seconds in (0.01, 0.2, 0.04, 0.01):
        with clock.tick():
            spend(seconds)
    assert (clock.met, clock.ticks, now[0]) == (3, 4, pytest.approx(0.31))


def test_a_clip_is_cut_into_windows_that_share_their_ends(brain, monkeypatch):
    tokenizer = brain.motor.tokenizer

    def encode(rows):
        ((frames, lengths),) = rows
        ends = np.cumsum([0, *lengths])
        assert ends[-1] == len(frames) - 1
        return list(zip(frames[ends[:-1]], frames[ends[1:]], strict=True))

    monkeypatch.setattr(tokenizer, "encode", encode)
    whole = [(t, t + 10) for t in range(0, 300, 10)]
    assert frame_codes(np.arange(303), tokenizer, 10) == whole
    assert frame_codes(np.arange(307), tokenizer, 10) == [*whole, (300, 306)]
    assert frame_codes(np.arange(2), tokenizer, 10) == [(0, 1)]
    for count, window in ((1, 10), (0, 10), (50, 0), (50, 999)):
        with pytest.raises(UserError):
            frame_codes(np.arange(count), tokenizer, window)


def test_an_imitator_loops_its_codes_and_never_asks_the_lm(brain, monkeypatch):
    prompts, played = reply_with(monkeypatch, brain, []), []
    decoder_says(monkeypatch, brain, 0, lambda body: body.age == 2)
    player = Imitator(brain, lambda trial: [A, B], "two codes")
    task = replace(WORLD.suites["atomic"][0], steps=6)

    def watch(*_):
        played.extend(mind.decision.tokens for mind in player.minds.values())

    list(run(WORLD, player, [Trial(task, "anything", 0, watch)]))
    assert played == [A, A, B, B, A, A] and not prompts
