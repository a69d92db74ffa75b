import numpy as np
import pytest

from omnijarvis.data_pipeline.frames import pack, unpack
from tests.contractor import picture, ticks_of


@pytest.mark.parametrize("size", [(128, 128), (45, 71)])
def test_any_run_of_a_clip_equals_that_run_of_the_whole(size):
    frames = np.stack([picture(t, ("walk", "chop")[t // 5 % 2], size) for t in range(65)])
    data = pack(frames, lossless=False)
    whole = unpack(data, 65, size, False)
    assert ticks_of(whole) == list(range(65))
    assert np.abs(whole.astype(int) - frames).mean() < 1.5
    rng = np.random.default_rng(0)
    for start in range(65):
        part = slice(start, int(rng.integers(start + 1, 70)))
        assert np.array_equal(unpack(data, 65, size, False, part), whole[part])


def test_a_busy_block_is_coded_more_coarsely_to_stay_under_6_kb_a_frame():
    noise = np.random.default_rng(0).integers(64, 192, (16, 128, 128, 3), np.uint8)
    assert len(pack(noise, lossless=False)) < 6000 * 16
