import pickle
import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

from benchmarks.policy import MAX_DISTANCE, distance, peer, stepper
from omnijarvis.configs.errors import UserError
from omnijarvis.configs.models import DecoderSettings, VisionSettings
from omnijarvis.decoder_policy.policy import Percept
from omnijarvis.decoder_policy.vpt import VptPolicy
from omnijarvis.decoder_policy.vpt_files import Sizes, read_model
from omnijarvis.worlds.minecraft.spec import MINECRAFT

SMALL = replace(MINECRAFT, frame_size=(12, 20))
FRAMES = np.random.default_rng(0).integers(256, size=(200, 128, 128, 3), dtype=np.uint8)


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """A pair written by MineStudio's network, and its log-probabilities for FRAMES."""
    folder = tmp_path_factory.mktemp("vpt")
    np.save(folder / "frames.npy", FRAMES)
    with closing(peer()) as game:
        game.call("create", 600, scale=1 / 16, stem=str(folder / "vpt"), threads=1, jitter=1.0)
        return folder, game.call("play", 600, frames=str(folder / "frames.npy"))[1]


@pytest.fixture
def pair(reference, tmp_path):
    return [Path(shutil.copy(reference[0] / f"vpt.{x}", tmp_path)) for x in ("model", "weights")]


def settings_for(pair):
    return DecoderSettings(
        kind="vpt", senses=True, vpt_model=str(pair[0]), vpt_weights=str(pair[1])
    )


def percept_of(frames):
    lead = frames.shape[:2]
    senses, previous = torch.zeros(*lead, 0, dtype=torch.uint8), torch.randint(121, (*lead, 2))
    return Percept(frames, torch.randn(*lead, 6), torch.rand(lead) < 0.3, senses, previous)


def part(percept, index):
    return Percept(*(tensor[index] for tensor in percept))


def toy():
    torch.manual_seed(0)
    policy = VptPolicy(Sizes(16, 2, 2, 4, 4, (4, 8, 8)), SMALL, 6, senses=True)
    policy.precision = "fp32"
    return policy, percept_of(torch.randint(256, (2, 15, 12, 20, 3), dtype=torch.uint8))


@torch.no_grad()
def test_200_steps_give_minestudios_logits_whatever_the_code(reference, pair):
    expected = torch.frombuffer(bytearray(reference[1]), dtype=torch.float32).view(200, -1)
    assert expected.std(0).mean() > 0.01  # they do depend on the frames
    policy = VptPolicy.from_pair(*pair, MINECRAFT)
    policy.precision = "fp32"
    torch.testing.assert_close(stepper(policy)(FRAMES), expected, atol=1e-4, rtol=0)

    decoder = VptPolicy.build(settings_for(pair), MINECRAFT, 6)
    prediction, _ = decoder(percept_of(torch.from_numpy(FRAMES)[None]), decoder.initial_state(1))
    whole = torch.cat([logits[0].log_softmax(-1) for logits in prediction.logits], -1)
    torch.testing.assert_close(whole, expected, atol=1e-4, rtol=0)


def test_the_default_precision_moves_little_probability_at_the_released_size():
    torch.manual_seed(0)
    policy = VptPolicy.build(DecoderSettings(kind="vpt", width=1024), MINECRAFT, 0)
    fast = stepper(policy)(FRAMES[:8])
    policy.train().precision = "fp32"
    assert distance(fast, stepper(policy)(FRAMES[:8]).numpy().tobytes()) < MAX_DISTANCE


@pytest.mark.parametrize("training", [False, True])
@torch.no_grad()
def test_steps_and_passes_of_any_length_share_one_memory_of_constant_size(training):
    policy, percept = toy()
    policy.film.out.weight.normal_()
    empty = policy.train(training).initial_state(2)
    whole, _ = policy(percept, empty)
    assert not any(tensor.any() for tensor in empty)
    state, start = policy.initial_state(2), 0
    for length in (1, 2, 1, 6, 1, 1, 3):
        index = np.s_[:, start] if length == 1 else np.s_[:, start : start + length]
        got, state = (policy.step if length == 1 else policy)(part(percept, index), state)
        expected = [tensor[index] for tensor in (*whole.logits, whole.done)]
        torch.testing.assert_close([*got.logits, got.done], expected, atol=1e-4, rtol=0)
        assert [tensor.shape for tensor in state] == [tensor.shape for tensor in empty]
        start += length


@torch.no_grad()
def test_an_episode_joins_a_batch_in_mid_play():
    policy, percept = toy()
    whole, _ = policy.eval()(percept, policy.initial_state(2))
    _, old = policy(part(percept, np.s_[:1, :6]), policy.initial_state(1))
    state = tuple(map(torch.cat, zip(old, policy.initial_state(1), strict=True)))
    index = [0, 1], [6, 0]
    got, _ = policy.step(part(percept, index), state)
    torch.testing.assert_close(got.logits[0], whole.logits[0][index], atol=1e-4, rtol=0)


def test_the_code_counts_for_exactly_nothing_until_trained_and_stepping_follows_training():
    policy, percept = toy()
    other = percept._replace(code=-percept.code)

    def first_step(percept):
        return policy.eval().step(part(percept, np.s_[:, 0]), policy.initial_state(2))[0].logits[1]

    before, saved = first_step(percept), {k: v.clone() for k, v in policy.state_dict().items()}
    assert torch.equal(before, first_step(other))
    optimiser = torch.optim.SGD(policy.train().parameters(), lr=0.1)
    with torch.autocast("cpu", torch.bfloat16):
        prediction, state = policy(percept, policy.initial_state(2))
    prediction.logits[1].log_softmax(-1)[..., 0].mean().neg().backward()
    optimiser.step()
    assert not any(tensor.requires_grad for tensor in state)
    assert not torch.equal(first_step(percept), first_step(other))
    policy.load_state_dict(saved)
    assert torch.equal(first_step(percept), before)


def test_a_trained_decoder_loads_without_the_pair(pair):
    trained = VptPolicy.build(settings_for(pair), MINECRAFT, 6)
    saved = safetensors.torch.load(safetensors.torch.save(trained.state_dict()))
    for path in pair:
        path.unlink()
    loaded = VptPolicy.build(settings_for(pair), MINECRAFT, 6, saved)
    loaded.load_state_dict(saved)
    percept = percept_of(torch.from_numpy(FRAMES[None, :3]))
    results = [policy(percept, policy.initial_state(1)) for policy in (trained, loaded)]
    torch.testing.assert_close(*results, atol=0, rtol=0)


def test_with_no_pair_a_width_of_1024_is_the_1x_network():
    with torch.device("meta"):
        policy = VptPolicy.build(DecoderSettings(kind="vpt", width=1024), MINECRAFT, 6)
    sizes = [p.numel() for n, p in policy.named_parameters() if n[:4] not in ("film", "done")]
    assert sum(sizes) == 70_998_654 - 1028  # less the value head


@torch.no_grad()
def test_the_papers_frame_encoder_steps_as_it_runs_in_one_pass():
    settings = DecoderSettings(kind="vpt", width=32, vision=VisionSettings("efficientnet"))
    policy = VptPolicy.build(settings, MINECRAFT, 6).eval()
    policy.precision = "fp32"
    percept = percept_of(torch.from_numpy(FRAMES[None, :1]))
    whole, _ = policy(percept, policy.initial_state(1))
    one, _ = policy.step(part(percept, np.s_[:, 0]), policy.initial_state(1))
    torch.testing.assert_close(one.logits[1], whole.logits[1][:, 0], atol=1e-4, rtol=0)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_code_in_either_file_is_never_run(pair, tmp_path):
    model, weights = pair
    expected, mark = read_model(model), tmp_path / "ran"
    model.write_bytes(pickle.dumps({**pickle.loads(model.read_bytes()), "hook": Touch(mark)}))
    assert read_model(model) == expected
    torch.save({"hook": Touch(mark)}, weights)
    with pytest.raises(UserError, match="other than weights"):
        VptPolicy.from_pair(model, weights, MINECRAFT)
    assert not mark.exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"hidsize": 2**20}, r"does not fit.*is \[64, 256\], not"),
        ({"n_recurrence_layers": 5}, r"blocks\.4\.\w+ is missing"),
        ({"use_pre_lstm_ln": True}, "use_pre_lstm_ln"),
        ({"timesteps": 256}, "not a VPT model"),
    ],
)
def test_a_model_that_does_not_describe_the_weights_is_refused(pair, change, cause):
    record = pickle.loads(pair[0].read_bytes())
    record["model"]["args"]["net"]["args"].update(change)
    pair[0].write_bytes(pickle.dumps(record))
    with pytest.raises(UserError, match=cause):
        VptPolicy.from_pair(*pair, MINECRAFT)


def test_swapped_cut_or_missing_files_and_another_world_are_refused(pair):
    model, weights = pair
    with pytest.raises(UserError, match=r"small \.model file"):
        VptPolicy.from_pair(weights, model, MINECRAFT)
    with pytest.raises(UserError, match="Minecraft's frames"):
        VptPolicy.from_pair(model, weights, SMALL)
    with pytest.raises(UserError, match="both"):
        VptPolicy.build(DecoderSettings(kind="vpt", vpt_weights=str(weights)), MINECRAFT, 6)
    weights.write_bytes(weights.read_bytes()[:9999])
    with pytest.raises(UserError, match="cut short"):
        VptPolicy.from_pair(model, weights, MINECRAFT)
    weights.unlink()
    with pytest.raises(UserError, match="is missing"):
        VptPolicy.from_pair(model, weights, MINECRAFT)
