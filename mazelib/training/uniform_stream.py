"""The uniform samples that drive a run, drawn in blocks whose sizes do not change the sequence."""

import functools

import numpy as np

from mazelib.core.validation import IN_BROWSER, Floats, Seed, copy_rng, get_rng, validate_integer

# A lab reruns the same seeds at each move of a slider, and in WebAssembly drawing a sample costs a third
# of a training step. So the browser keeps the start of each recent seed's sequence, 17 MB in all.
CACHED_SAMPLE_COUNT = 2**14 if IN_BROWSER else 0
CACHED_SEED_COUNT = 128
NO_SAMPLES: Floats = np.zeros(0)


class UniformStream:
    """The sequence `rng.random()` of a seed. With `needs_rng`, the caller may first draw from `rng`."""

    def __init__(self, seed: Seed, needs_rng: bool = False) -> None:
        self._seed, self._samples = seed, NO_SAMPLES
        if needs_rng or not CACHED_SAMPLE_COUNT or isinstance(seed, np.random.Generator):
            self.rng = copy_rng(seed)
        else:
            self._samples = _draw_prefix(validate_integer("seed", seed), CACHED_SAMPLE_COUNT)

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        """The generator of the samples that have not been drawn yet."""
        bit_generator = np.random.PCG64(self._seed)  # type: ignore[arg-type]
        return np.random.Generator(bit_generator.advance(CACHED_SAMPLE_COUNT))

    def peek(self, count: int) -> Floats:
        """Return the next `count` samples without consuming them. The caller must not modify them."""
        if (missing_count := count - len(self._samples)) > 0:
            new_samples = self.rng.random(missing_count)
            self._samples = (
                np.concatenate([self._samples, new_samples]) if len(self._samples) else new_samples
            )
        return self._samples[:count]

    def consume(self, count: int) -> None:
        """Discard the next `count` samples, which `peek` has returned."""
        self._samples = self._samples[count:]


@functools.lru_cache(CACHED_SEED_COUNT)
def _draw_prefix(seed: int, count: int) -> Floats:
    return get_rng(seed).random(count)
