import pytest
import torch

from omnijarvis.configs.models import DecoderSettings, VisionSettings
from omnijarvis.decoder_policy.build import build_decoder
from omnijarvis.decoder_policy.policy import Percept
from omnijarvis.decoder_policy.senses import sense_size
from omnijarvis.decoder_policy.vision import Pointers
from omnijarvis.worlds.registry import load_world

SPEC = load_world("crafter").spec


@pytest.mark.parametrize(
    ("senses", "patch", "pointers"), [(True, 7, 0), (False, 2, 0), (True, 8, 4)]
)
@torch.no_grad()
def test_stepping_gives_the_logits_of_one_pass_and_uses_memory(senses, patch, pointers):
    torch.manual_seed(0)
    vision = VisionSettings(patch=patch, channels=8, blocks=1, pointers=pointers)
    settings = DecoderSettings(vision=vision, width=32, senses=senses, previous_dropout=0.5)
    policy = build_decoder(settings, SPEC, 6).eval()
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


@pytest.mark.parametrize(("row", "column"), [(0, 4), (2, 2), (3, 1)])
@torch.no_grad()
def test_a_pointer_says_where_its_feature_is(row, column):
    pointers, features = Pointers(1, (5, 5), 2), torch.zeros(1, 5, 5, 2)
    pointers.score.weight.copy_(torch.tensor([[30.0, 0]]))
    features[0, row, column, 0] = 1
    centre = 4 * features.shape[-1]
    where = pointers(features)[0, centre : centre + 2]
    assert where.tolist() == pytest.approx([4 * (row - 2), 4 * (column - 2)], abs=1e-3)
