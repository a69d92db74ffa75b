import shutil

import gymnasium
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from omnijarvis import DatasetWriter, open_dataset
from omnijarvis.configs.data import DataSettings
from omnijarvis.configs.models import ChunkSettings, EncoderSettings
from omnijarvis.configs.settings import load_settings
from omnijarvis.data_pipeline.mixture import Mixture
from omnijarvis.rollout.dagger import dagger
from omnijarvis.rollout.motor import Body, Motor
from omnijarvis.tokenizer.encoder import BehaviourEncoder, Clips, code_values
from omnijarvis.tokenizer.model import Tokenizer
from omnijarvis.tokenizer.spans import IGNORE, Spans
from omnijarvis.tokenizer.stage import train_tokenizer
from omnijarvis.worlds.gym_actions import GymActions
from omnijarvis.worlds.teacher import Goal
from omnijarvis.worlds.world import WorldSpec
from tests.episodes import record

CPU = torch.device("cpu")
LEVELS = (8, 8, 8, 6, 5)
ENCODER = BehaviourEncoder(EncoderSettings(width=16), (8, 8), 16).eval()
LAMPS = WorldSpec("lamps", (8, 8), GymActions(gymnasium.spaces.Discrete(3)))


@settings(derandomize=True, deadline=None)
@given(st.tuples(*(st.integers(0, level - 1) for level in LEVELS)))
def test_digits_are_the_values_that_fsq_gives(code):
    values = code_values([code], LEVELS)
    assert ENCODER.digits(values) == [code]
    index = torch.tensor([np.ravel_multi_index(code, LEVELS, order="F")])
    torch.testing.assert_close(ENCODER.fsq.indices_to_codes(index), values)


@torch.no_grad()
def test_a_chunk_is_encoded_alike_whatever_shares_its_row():
    frames = np.random.default_rng(0).integers(256, size=(10, 8, 8, 3), dtype=np.uint8)
    _, together = ENCODER(Clips.of([(frames, [4, 5]), (frames[:3], [2])]))
    _, alone = ENCODER(Clips.of([(frames[4:], [5])]))
    torch.testing.assert_close(together[4:9], alone)


def lamp_clip(colour, rng):
    """Eight frames of noise, and then a lamp that shows which action was being taken."""
    frames = rng.integers(40, size=(9, 8, 8, 3), dtype=np.uint8)
    frames[-1, ..., colour] += 200
    return frames


def train_on_lamps(folder, telling, *overrides):
    rng, writer = np.random.default_rng(0), DatasetWriter(folder / "data", LAMPS)
    for seed in range(60):
        frames = lamp_clip(seed % 3, rng)
        with writer.episode(str(seed), seed=seed) as episode:
            for frame in frames[:-1]:
                episode.add(frame, seed % 3 if telling else 0)
            episode.end(frames[-1])
    changes = ["chunk.end_early=false", "decoder.senses=false", "data.span=8", "loss.actions=1"]
    settings = load_settings("smoke", [*changes, "train.batch_size=32", *overrides])
    train_tokenizer(settings, [folder / "data"], folder)
    return Tokenizer.of_agent(folder, CPU)


def test_with_no_log_a_clips_code_makes_the_decoder_do_the_same(tmp_path, capsys):
    tokenizer = train_on_lamps(
        tmp_path, True, "train.steps=80", "train.lr=0.02", "train.optimizer=muon"
    )
    assert "CARRIES NOTHING" not in capsys.readouterr().err
    assert tokenizer.report["shuffled_code_loss"] > 5 * tokenizer.report["action_loss"]
    rng, motor = np.random.default_rng(1), Motor(tokenizer)
    for colour in range(3):
        (code,) = tokenizer.encode([(lamp_clip(colour, rng), [8])])
        bodies = [Body(tokenizer, seed) for seed in range(20)]
        for body in bodies:
            body.command(code)
            body.see(lamp_clip(0, rng)[0], {}, {})
        assert sum(classes[0] == colour for classes, _ in motor.step(bodies)) >= 17


def test_a_code_that_carries_nothing_is_reported(tmp_path, capsys):
    train_on_lamps(tmp_path, False, "train.steps=3")
    assert "THE CODE CARRIES NOTHING" in capsys.readouterr().err


@pytest.mark.parametrize("drop_idle", [False, True])
def test_the_decoder_sees_a_chunks_outcome_and_then_the_next_code(tmp_path, drop_idle):
    steps = [{"goal": Goal("a"), "action": 1}, {"action": 2, "teacher_action": 3}]
    for seed in range(6):
        record(tmp_path, [*steps, {"goal": Goal("b")}], name=str(seed), seed=seed)
    data = DataSettings(validation=0.5, span=5, drop_idle=drop_idle)
    spans = Spans(Mixture([tmp_path], data), ChunkSettings(end_early=True), data, 0)
    row = {k: v[0].flatten().tolist() for k, v in spans.collate([spans.span(0, True)]).items()}
    assert (row["frame"][:4], row["chunk"][:4]) == ([0, 1, 2, 2], [0, 0, 0, 1])
    assert row["done"] == [0, 0, 1, 0, IGNORE]
    assert row["target"] == [1, 3, IGNORE, IGNORE if drop_idle else 0, IGNORE]
    assert row["previous"][:4] == [0, 1, 2, 2]


def test_short_spans_reach_every_step_of_a_long_chunk_and_read_only_their_frames(tmp_path):
    steps = [{"goal": Goal("a"), "action": 1}, *[{"action": 2}] * 6, {"action": 3}]
    for seed in range(6):
        record(tmp_path, [*steps, {"goal": Goal("b")}], name=str(seed), seed=seed)
    data = DataSettings(validation=0.5, span=3)
    spans = Spans(Mixture([tmp_path], data), ChunkSettings(end_early=True), data, 0)
    drawn = [spans.span(index, False) for index in range(100)]
    whole, lean = spans.collate(drawn), spans.collate(drawn, encoded=False)
    real = whole["done"] != IGNORE
    assert set(lean["target"].flatten().tolist()) == {IGNORE, 0, 1, 2, 3}
    assert (lean["done"] == 1).any()
    assert torch.equal(whole["frames"][whole["frame"][real]], lean["frames"][lean["frame"][real]])
    assert len(lean["frames"]) == real.sum()


def test_shaking_moves_the_frames_of_training_spans_alone(tmp_path):
    frame, writer = np.zeros((8, 8, 3), np.uint8), DatasetWriter(tmp_path, LAMPS)
    frame[4, 4] = 255
    for seed in range(6):
        with writer.episode(str(seed), seed=seed) as episode:
            episode.add(frame, 0)
            episode.end(frame)
    data = DataSettings(validation=0.5, span=2, shake=1)
    spans = Spans(Mixture([tmp_path], data), ChunkSettings(), data, 0)

    def lit(validation, indices):
        frames = spans.collate([spans.span(i, validation) for i in indices])["frames"]
        return {divmod(int(each[..., 0].argmax()), 8) for each in frames}

    assert lit(False, range(80)) == {(row, column) for row in (3, 4, 5) for column in (3, 4, 5)}
    assert lit(True, range(spans.validation_size)) == {(4, 4)}


@pytest.mark.parametrize("carry_on", [False, True])
def test_only_a_code_that_repeats_after_a_full_window_is_carried_on(carry_on):
    tokenizer = Tokenizer.new(LAMPS, load_settings("smoke", [f"decoder.carry_on={carry_on}"]))
    body, window, announced = Body(tokenizer, 0), tokenizer.chunk.window, []
    for digit, steps in ((1, window), (1, window - 1), (1, window), (2, 1)):
        body.command((digit,) * 5)
        announced.append(body.announced)
        for _ in range(steps):
            Motor(tokenizer).take(body, np.array([0]))
    assert announced == [True, not carry_on, True, True]


def test_rehearsal_trains_the_decoder_before_it_plays(smoke_agent, tmp_path):
    Tokenizer.load(smoke_agent / "tokenizer", CPU).save(tmp_path / "tokenizer")
    data = shutil.copytree(smoke_agent / "data", tmp_path / "data")
    settings = load_settings("smoke", ["dagger.rehearse=true", "dagger.rounds=0"])
    assert dagger(settings, [data], tmp_path) == []
    before, after = (Tokenizer.load(tmp_path / stage, CPU) for stage in ("tokenizer", "dagger"))
    assert before.decoder_fingerprint != after.decoder_fingerprint


def test_dagger_changes_the_decoder_but_not_what_codes_mean(smoke_agent):
    before, after = (Tokenizer.load(smoke_agent / stage, CPU) for stage in ("tokenizer", "dagger"))
    assert before.fingerprint == after.fingerprint
    assert before.decoder_fingerprint != after.decoder_fingerprint
    assert len(set(after.repertoire.values())) == len(after.repertoire)
    (played,) = smoke_agent.glob("dagger/round-1/data-*")
    for log in (episode.log() for episode in open_dataset(played)):
        assert log.codes.keys() == log.goals.keys()
        assert set(log.codes.values()) <= set(after.repertoire.values())
        assert (log.actions != log.advised).any()
