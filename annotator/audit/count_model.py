"""Exact leave-one-out prediction of each annotation from counts over all the others.

A `ContextCountModel` counts the classes per context, such as both tags and the direction of an
arc. An `Ensemble` combines several in a log-linear model that is fitted on the same treebank.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from annotator.audit.evidence import Floats, Mask, Numbers

type Keys = NDArray[np.uint64]

_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_SMOOTHING = 0.5
_MIN_CLASS_SIZE = 5
_SAMPLE_SIZE = 4000
_L2_PENALTY = 2.0
_MAX_NEWTON_STEPS = 8


def hash_columns(columns: Iterable[Numbers | Mask]) -> Keys:
    """Return one hash per row of `columns`."""
    first, *rest = columns
    keys = (first.astype(np.uint64) + np.uint64(1)) * _HASH_MULTIPLIER
    for column in rest:
        keys = ((keys ^ (keys >> np.uint64(29))) + column.astype(np.uint64)) * _HASH_MULTIPLIER
    return keys


class ContextCountModel:
    """The count of each class in each context."""

    def __init__(self, contexts: Keys, classes: Numbers, class_count: int) -> None:
        distinct, inverse, sizes = np.unique(contexts, return_inverse=True, return_counts=True)
        # Singleton contexts have no other rows. They share the last index, whose counts are 0.
        self._contexts = np.append(distinct[sizes > 1], ~np.uint64(0))
        self._unknown = len(self._contexts) - 1
        self._indices = np.where(sizes > 1, np.cumsum(sizes > 1) - 1, self._unknown)[inverse]
        self._classes = classes
        cells = np.bincount(
            self._indices * class_count + classes, minlength=len(self._contexts) * class_count
        )
        self._counts = cells.reshape(-1, class_count).astype(np.float32)
        prior = (self._counts.sum(axis=0) + 1) / (len(classes) + class_count)
        self._scale = 1 / (_SMOOTHING * prior)
        self._counts[self._unknown] = 0

    def get_counts(self, rows: Numbers, contexts: Keys | None = None) -> Floats:
        """Return [rows, classes] counts of the other rows, in `contexts` or in the rows' own."""
        own = self._indices[rows]
        indices = own if contexts is None else self._find_contexts(contexts)
        counts = self._counts[indices]
        is_counted = (own == indices) & (own != self._unknown)
        counts[np.arange(len(rows)), self._classes[rows]] -= is_counted
        return counts

    def get_log_ratios(self, rows: Numbers, contexts: Keys | None = None) -> Floats:
        """Return log(P(class | context) / P(class)), up to a constant per row."""
        counts = self.get_counts(rows, contexts)
        counts *= self._scale
        counts += 1
        return np.log(counts, out=counts)

    def find_minority_rows(self) -> tuple[Numbers, Numbers, Floats, Floats]:
        """Find the rows whose class is outnumbered among the other rows of their context.

        Return the rows, the majority classes, their counts, and the counts of the rows' classes.
        """
        rows = np.flatnonzero((self._counts > 0).sum(axis=1)[self._indices] > 1)
        counts = self.get_counts(rows)
        own = counts[np.arange(len(rows)), self._classes[rows]]
        is_minority = counts.max(axis=1) > own
        counts = counts[is_minority]
        return rows[is_minority], counts.argmax(axis=1), counts.max(axis=1), own[is_minority]

    def find_examples(self, row: int, label: int) -> Numbers:
        """Return the other rows that have the context of `row` and the class `label`."""
        if self._indices[row] == self._unknown:
            return np.zeros(0, np.intp)
        order, starts = self._rows_by_context
        rows = order[starts[self._indices[row]] : starts[self._indices[row] + 1]]
        return rows.compress((self._classes[rows] == label) & (rows != row))

    @cached_property
    def _rows_by_context(self) -> tuple[Numbers, Numbers]:
        order = np.argsort(self._indices, kind="stable")
        return order, np.searchsorted(self._indices[order], np.arange(len(self._contexts)))

    def _find_contexts(self, contexts: Keys) -> Numbers:
        indices = np.searchsorted(self._contexts, contexts)
        indices[self._contexts[indices] != contexts] = self._unknown
        return indices


def select_explaining_model(
    models: Sequence[ContextCountModel], weights: Floats, row: int, preferred: int, actual: int
) -> int | None:
    """Return the index of the model whose counts most clearly favor `preferred` over `actual`."""
    counts = np.concatenate([model.get_counts(np.array([row])) for model in models])
    support = counts[:, preferred]
    log_odds = np.log((support + 1) / (counts[:, actual] + 1))
    clarity = log_odds * support / (counts.sum(axis=1) + 1)
    scores = clarity * (0.5 + np.maximum(weights[: len(models)], 0))
    return int(scores.argmax()) if scores.max() > 0 else None


def sample_rows(count: int) -> Numbers:
    """Return evenly spaced rows, enough to fit a few dozen weights."""
    return np.arange(0, count, max(1, round(count / _SAMPLE_SIZE)))


def fit_weights(
    features: Floats, targets: Numbers, is_allowed: Mask | bool = True, prior: Floats | None = None
) -> Floats:
    """Fit a softmax over choices by Newton's method. `features` is [rows, choices, weights].

    The weights are regularized towards `prior`, which defaults to zero.
    """
    rows, weight_count = np.arange(len(targets)), features.shape[2]
    center = np.zeros(weight_count, np.float32) if prior is None else prior
    flat = features.reshape(-1, weight_count)

    def compute_loss(weights: Floats) -> tuple[float, Floats]:
        scores = (flat @ weights).reshape(len(rows), -1)
        probabilities = compute_softmax(np.where(is_allowed, scores, -np.inf))
        log_likelihood = np.log(probabilities[rows, targets] + 1e-12).sum()
        penalty = _L2_PENALTY / 2 * np.square(weights - center).sum()
        return float(penalty - log_likelihood), probabilities

    weights = np.full(weight_count, 1 / weight_count, np.float32)
    loss, probabilities = compute_loss(weights)
    for _ in range(_MAX_NEWTON_STEPS):
        means = (probabilities[:, None, :] @ features)[:, 0]
        gradient = (means - features[rows, targets]).sum(axis=0) + _L2_PENALTY * (weights - center)
        likely = np.flatnonzero(probabilities > 1e-3)
        centered = flat[likely] - means[likely // probabilities.shape[1]]
        hessian = (centered.T * probabilities.ravel()[likely]) @ centered
        hessian = hessian + _L2_PENALTY * np.eye(weight_count)
        step = np.linalg.solve(hessian, gradient).astype(np.float32)
        while (trial := compute_loss(weights - step))[0] > loss and abs(step).max() > 1e-4:
            step /= 2
        improvement = loss - trial[0]
        weights, (loss, probabilities) = weights - step, trial
        if improvement < 1e-3 * loss:
            break
    return weights


def compute_softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True), np.float32)


class Ensemble:
    """One `ContextCountModel` per array of `contexts`, with fitted weights."""

    def __init__(self, contexts: Sequence[Keys], classes: Numbers, class_count: int) -> None:
        self.models = [ContextCountModel(keys, classes, class_count) for keys in contexts]
        class_sizes = np.bincount(classes, minlength=class_count)
        self._log_prior = np.log(class_sizes + 1, dtype=np.float32)
        sample = sample_rows(len(classes))
        # Leave-one-out counts give a rare class away by its absence, which a fit would exploit.
        is_common = class_sizes[classes[sample]] >= min(_MIN_CLASS_SIZE, int(class_sizes.max()))
        sample = sample[is_common] if is_common.any() else sample
        features = [model.get_log_ratios(sample) for model in self.models]
        features.append(np.broadcast_to(self._log_prior, features[0].shape))
        self.weights = fit_weights(np.stack(features, axis=2), classes[sample])

    def predict_probabilities(
        self, rows: Numbers, contexts: Sequence[Keys] | None = None
    ) -> Floats:
        scores = np.tile(self.weights[-1] * self._log_prior, (len(rows), 1))
        for number, model in enumerate(self.models):
            log_ratios = model.get_log_ratios(rows, contexts[number] if contexts else None)
            log_ratios *= self.weights[number]
            scores += log_ratios
        return compute_softmax(scores)
