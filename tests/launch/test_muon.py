import pytest
import torch
from torch import nn

from omnijarvis.launch.muon import Muon, matrices


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("shape", [(48, 16), (16, 4, 3, 3)])
def test_it_takes_the_steps_of_torchs_muon(shape, dtype):
    torch.manual_seed(0)
    start = torch.randn(shape)
    ours, theirs = nn.Parameter(start.clone()), nn.Parameter(start.flatten(1).clone())
    muon = Muon([ours], 0.2, 0.1, dtype)
    stock = torch.optim.Muon([theirs], 0.1, 0.1, adjust_lr_fn="match_rms_adamw")
    for _ in range(4):
        ours.grad = torch.randn(shape)
        theirs.grad = ours.grad.flatten(1).clone()
        muon.step(rate=0.5)
        stock.step()
    assert (ours.flatten(1) - theirs).norm() < 0.03 * (ours - start).norm()
    assert not ours.grad.any()


def test_embeddings_thin_matrices_and_tall_heads_are_left_to_adamw():
    square = nn.Linear(16, 16)
    model = nn.ModuleList([nn.Embedding(32, 32), nn.Linear(4, 32), nn.Linear(16, 300), square])
    assert [id(weight) for weight in matrices(model)] == [id(square.weight)]
