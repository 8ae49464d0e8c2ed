import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mazelib.training import uniform_stream


@pytest.mark.parametrize("cached_sample_count", [0, 100])
@pytest.mark.parametrize("seed", [3, 3, 2**70])
def test_blocks_concatenate_to_the_generator_sequence(monkeypatch, cached_sample_count, seed):
    monkeypatch.setattr(uniform_stream, "CACHED_SAMPLE_COUNT", cached_sample_count)
    stream, blocks = uniform_stream.UniformStream(seed), []
    for consumed_count, extra_count in np.random.default_rng(0).integers(30, size=(40, 2)):
        blocks.append(stream.peek(consumed_count + extra_count)[:consumed_count])
        stream.consume(consumed_count)
    samples = np.concatenate(blocks)
    assert len(samples) > 400
    assert_array_equal(samples, np.random.default_rng(seed).random(len(samples)))


def test_samples_follow_the_callers_own_draws(monkeypatch):
    monkeypatch.setattr(uniform_stream, "CACHED_SAMPLE_COUNT", 100)
    stream, rng = uniform_stream.UniformStream(3, needs_rng=True), np.random.default_rng(3)
    assert_array_equal(stream.rng.standard_normal(5), rng.standard_normal(5))
    assert_array_equal(stream.peek(5), rng.random(5))
