"""Bootstrap confidence intervals. The sampling unit is the sentence, as its words are dependent."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RESAMPLE_COUNT = 1000
SEED = 2018
_BATCH_SIZE = 100

type FloatArray = NDArray[np.float64]


class Interval(NamedTuple):
    """The central 95% of the resampled values."""

    low: float
    high: float


def resample_sums(rows: FloatArray) -> FloatArray:
    """Return the column sums of RESAMPLE_COUNT samples of `rows`, drawn with replacement."""
    # A multinomial over the distinct rows has the same distribution and needs fewer draws.
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    random = np.random.default_rng(SEED)
    return np.concatenate(
        [
            random.multinomial(len(rows), counts / len(rows), _BATCH_SIZE) @ distinct
            for _ in range(RESAMPLE_COUNT // _BATCH_SIZE)
        ]
    )


def compute_interval(values: FloatArray) -> Interval:
    return Interval(*np.percentile(values, (2.5, 97.5)).tolist())
