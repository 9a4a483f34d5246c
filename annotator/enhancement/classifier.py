"""A sparse log-linear model that selects one of several options, each a list of features."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

lazy import numpy as np

from annotator.runtime.tasks import NULL_TASK, TaskContext

type Features = Sequence[str]
type Weights = Mapping[str, float]

_STEP_COUNT = 120
_LEARNING_RATE = 0.25
_L2_PENALTY = 0.1
_MIN_WEIGHT = 0.02


class Example(NamedTuple):
    options: Sequence[Features]
    is_correct: Sequence[bool]  # One flag per option; several options can yield the same result.


def select_option(weights: Weights, options: Sequence[Features]) -> int:
    """Return the index of the option with the highest score; the first wins a tie."""
    scores = [sum([weights.get(feature, 0.0) for feature in option]) for option in options]
    return scores.index(max(scores))


def train_weights(
    examples: Sequence[Example], prior: Weights, task: TaskContext = NULL_TASK
) -> dict[str, float]:
    """Return the offsets to `prior` that maximize the likelihood of the correct options.

    Full-batch Adam is deterministic, and the L2 penalty keeps `prior` where examples are scarce.
    """
    if not examples:
        return {}
    feature_ids: dict[str, int] = {}
    options = [option for example in examples for option in example.options]
    columns = np.array([feature_ids.setdefault(f, len(feature_ids)) for o in options for f in o])
    rows = np.repeat(np.arange(len(options)), [len(option) for option in options])
    groups = np.repeat(np.arange(len(examples)), [len(example.options) for example in examples])
    is_correct = np.array([flag for example in examples for flag in example.is_correct])
    initial = np.array([prior.get(feature, 0.0) for feature in feature_ids])

    offsets, mean, variance = np.zeros((3, len(feature_ids)))
    for step in task.track_items(range(1, _STEP_COUNT + 1)):
        scores = np.bincount(rows, (initial + offsets)[columns], len(options))
        masses = np.exp(scores.clip(-200, 200))
        correct_masses = masses * is_correct
        errors = (
            masses / np.bincount(groups, masses)[groups]
            - correct_masses / np.bincount(groups, correct_masses)[groups]
        )
        gradient = np.bincount(columns, errors[rows], len(feature_ids)) + _L2_PENALTY * offsets
        mean += 0.2 * (gradient - mean)
        variance += 0.01 * (gradient**2 - variance)
        rate = _LEARNING_RATE * (1 - step / (_STEP_COUNT + 1)) / (1 - 0.8**step)
        offsets -= rate * mean / (np.sqrt(variance / (1 - 0.99**step)) + 1e-8)
    return {
        feature: round(offset, 2)
        for feature, offset in zip(feature_ids, offsets.tolist(), strict=True)
        if abs(offset) >= _MIN_WEIGHT
    }
