import pytest
import torch

from omnijarvis.configs.models import DecoderSettings, VisionSettings
from omnijarvis.decoder_policy.build import build_decoder
from omnijarvis.decoder_policy.policy import Percept
from omnijarvis.decoder_policy.senses import sense_size
from omnijarvis.worlds.registry import load_world

SPEC = load_world("crafter").spec


@pytest.mark.parametrize(("senses", "patch"), [(True, 7), (False, 2)])
@torch.no_grad()
def test_stepping_gives_the_logits_of_one_pass_and_uses_memory(senses, patch):
    torch.manual_seed(0)
    vision = VisionSettings(patch=patch, channels=8, blocks=1)
    policy = build_decoder(DecoderSettings(vision=vision, width=32, senses=senses), SPEC, 6).eval()
    percept = Percept(
        torch.randint(256, (2, 12, 64, 64, 3), dtype=torch.uint8),
        torch.rand(2, 12, 6),
        torch.rand(2, 12) < 0.3,
        torch.randint(10, (2, 12, sense_size(SPEC)), dtype=torch.uint8),
        torch.randint(17, (2, 12, 1)),
    )
    whole, _ = policy(percept, policy.initial_state(2))
    state = policy.initial_state(2)
    for t in range(12):
        now = Percept(*(part[:, t] for part in percept))
        one, state = policy.step(now, state)
        torch.testing.assert_close(one.logits[0], whole.logits[0][:, t])
        torch.testing.assert_close(one.done, whole.done[:, t])
    forgetful, _ = policy.step(now, policy.initial_state(2))
    assert not torch.allclose(forgetful.logits[0], one.logits[0])
