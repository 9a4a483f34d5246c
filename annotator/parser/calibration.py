"""Turns the network's probabilities, which are too high, into calibrated confidence.

A logistic regression on held-out sentences predicts whether an arc is correct. Beside the arc's
own probability it sees those of the words around it and of the sentence, as errors cluster.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from annotator.parser.analysis import Floats

# One weight per feature. These use only the arc's own probability, slightly flattened.
DEFAULT_WEIGHTS = (0.0, 0.7, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
MIN_WEIGHT_COUNT = 9  # models of format 1 have no weights for the two sentence features
L2_PENALTY = 10.0
NEWTON_STEPS = 12


def compute_features(
    heads: NDArray[np.int64], is_word: NDArray[np.bool_], *probabilities: Floats
) -> Floats:
    """Return [B, N, features] from the `probabilities` of each word's head, label and UPOS."""
    head, label, tag = (np.where(is_word, values, 1) for values in probabilities)
    arc = head * label
    weakest_child = np.ones_like(arc)
    np.minimum.at(weakest_child, (np.arange(len(arc))[:, None], heads), arc)
    weakest_neighbor = np.minimum(np.roll(arc, 1, 1), np.roll(arc, -1, 1))
    context = (np.take_along_axis(arc, heads, 1), weakest_child, weakest_neighbor)
    means = [np.broadcast_to(p.mean(1, keepdims=True, where=is_word), p.shape) for p in (arc, tag)]
    log_distance = np.log1p(np.abs(np.arange(arc.shape[1]) - heads) * (heads > 0))
    features = [
        np.ones_like(arc),
        _compute_logits([arc, head, label, tag, *context]),
        log_distance,
        _compute_logits(means),
    ]
    return np.dstack(features).astype(np.float32)


def predict_confidence(features: Floats, weights: Sequence[float]) -> Floats:
    logits = features[..., : len(weights)] @ np.array(weights)
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), dtype=np.float32)


def fit_weights(
    features: Floats, is_correct: Sequence[bool], prior: Sequence[float] = DEFAULT_WEIGHTS
) -> tuple[float, ...]:
    """Fit weights to `features` [words, features]; with few words they stay near `prior`."""
    weights = np.zeros(len(prior))
    for _ in range(NEWTON_STEPS):
        predicted = predict_confidence(features, weights.tolist())
        gradient = features.T @ (predicted - np.array(is_correct)) + L2_PENALTY * (weights - prior)
        hessian = (features.T * predicted * (1 - predicted)) @ features
        weights -= np.linalg.solve(hessian + L2_PENALTY * np.eye(len(weights)), gradient)
    return tuple(weights.round(4).tolist())


def _compute_logits(probabilities: Sequence[np.ndarray]) -> np.ndarray:
    clipped = np.stack(probabilities, -1).clip(1e-6, 1 - 1e-6)
    return np.asarray(np.log(clipped / (1 - clipped)))
