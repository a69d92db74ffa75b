import numpy as np
import pytest
import torch
from torch.nn import functional

from omnijarvis.vla.cpu import rows
from omnijarvis.vla.cpu.int8 import Int8Matrix, array
from omnijarvis.vla.cpu.training import Attention


def relative_error(ours, expected):
    return ((ours.float() - expected).norm() / expected.norm()).item()


@pytest.mark.parametrize("seed", range(8))
def test_attention_and_its_gradient_are_torchs(seed):
    rng, generator = np.random.default_rng(seed), torch.Generator().manual_seed(seed)
    size, heads, group = (64, 128)[seed % 2], int(rng.integers(1, 3)), int(rng.integers(1, 8))
    length = int(rng.choice([1, 2, 63, 64, 65, 130]))
    qkv, grad = (
        torch.randn(length, n * heads * size, generator=generator).bfloat16()
        for n in (group + 2, group)
    )
    angles = torch.rand(length, size // 2, generator=generator) * 6
    rope = torch.stack([angles.cos().repeat(1, 2), torch.cat([-angles.sin(), angles.sin()], 1)])

    ours, plain = qkv.clone().requires_grad_(), qkv.float().requires_grad_()
    cut = int(rng.integers(length))  # as two sequences, of which the second continues the first
    paths = [(np.arange(cut + 1), 0), (np.arange(length), cut + 1)][: 1 + (cut + 1 < length)]
    read = Attention.apply(ours, rope, paths, heads)
    split = plain.view(length, -1, size).transpose(0, 1)
    turned = split * rope[0] + split.roll(size // 2, 2) * rope[1]
    expected = (
        functional.scaled_dot_product_attention(
            turned[: -2 * heads],
            turned[-2 * heads : -heads],
            split[-heads:],
            is_causal=True,
            enable_gqa=True,
        )
        .transpose(0, 1)
        .flatten(1)
    )
    read.backward(grad)
    expected.backward(grad.float())
    assert relative_error(read, expected) < 0.004
    assert relative_error(ours.grad, plain.grad) < 0.006


def test_int8_products_survive_outlying_channels_and_ignore_other_rows():
    generator = torch.Generator().manual_seed(0)
    x, weight = (
        torch.randn(600, 256, generator=generator),
        torch.randn(70, 256, generator=generator),
    )
    x[:, 3] *= 40
    weight[:, 3] /= 40
    x[5] = 0
    matrix = Int8Matrix(weight, torch.ones(70))
    product = matrix(array(x))
    assert relative_error(torch.from_numpy(product[:, :70]), x @ weight.T + 1) < 0.04
    assert (product[5, :70] == 1).all()
    assert np.array_equal(matrix(array(x[599:])), product[599:])


def test_activations_are_torchs_far_into_both_tails():
    x = torch.linspace(-200, 200, 128 * 64).view(64, 128)
    out = torch.empty_like(x)
    rows.gelu(array(x), array(out))
    torch.testing.assert_close(out, functional.gelu(x, approximate="tanh"), rtol=1e-4, atol=1e-5)
    rows.swiglu(array(torch.cat([x, x / 9], 1)), array(out))
    torch.testing.assert_close(out, functional.silu(x) * x / 9, rtol=1e-4, atol=1e-5)
