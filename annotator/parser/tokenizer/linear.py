"""Logistic regression over hashed features."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

type Hashes = NDArray[np.uint64]
type Slots = NDArray[np.int32]
"""[example, feature]: the index of each feature in the weight table."""
type Arrays = Mapping[str, NDArray[np.generic]]

_BITS = 20
TABLE_SIZE = 1 << _BITS
MIXER = np.uint64(0x9E3779B97F4A7C15)
_BATCH_SIZE = 128
_EPOCHS = 5
_MIN_STEPS = 150
_LEARNING_RATE = 0.15
_QUANTIZATION_STEP = 1 / 16
_MIN_WEIGHT = 0.06


def hash_text(text: str) -> int:
    """Return a hash of `text` that, unlike hash(), is the same in every process."""
    return zlib.crc32(text.encode("utf-8", "surrogatepass"))


def hash_templates(templates: Sequence[Sequence[Hashes]]) -> Slots:
    """Hash each template, a conjunction of columns, into one feature per example."""
    table = np.empty((len(templates), len(templates[0][0])), dtype=np.int32)
    for index, columns in enumerate(templates):
        mixed = np.full(table.shape[1], index + 1, dtype=np.uint64) * MIXER
        for column in columns:
            mixed = (mixed ^ (mixed >> np.uint64(29)) ^ column) * MIXER
        table[index] = mixed >> np.uint64(64 - _BITS)
    return np.ascontiguousarray(table.T)


@dataclass(frozen=True)
class Examples:
    """Inputs of a binary classifier. `prior` is added to each example's log-odds."""

    slots: Slots
    prior: NDArray[np.float32]

    def __getitem__(self, mask: NDArray[np.bool_]) -> Examples:
        return Examples(self.slots[mask], self.prior[mask])

    @classmethod
    def concatenate_parts(cls, parts: Sequence[Examples]) -> Examples:
        slots, priors = zip(*((part.slots, part.prior) for part in parts), strict=True)
        return cls(np.concatenate(slots), np.concatenate(priors))


@dataclass(frozen=True)
class Classifier:
    weights: NDArray[np.float32]

    def compute_log_odds(self, examples: Examples) -> NDArray[np.float32]:
        scores: NDArray[np.float32] = self.weights[examples.slots].sum(axis=1)
        return scores + examples.prior

    def to_arrays(self, name: str) -> Arrays:
        quantized = _quantize_weights(self.weights)
        is_used = quantized != 0
        return {f"{name}.mask": np.packbits(is_used), f"{name}.weights": quantized[is_used]}

    @classmethod
    def from_arrays(cls, name: str, arrays: Arrays) -> Classifier:
        """Read a bit mask with int8 weights, or format 1's indices with float16 weights."""
        weights = np.zeros(TABLE_SIZE, dtype=np.float32)
        if f"{name}.slots" in arrays:
            weights[arrays[f"{name}.slots"].astype(np.int64)] = arrays[f"{name}.weights"]
        elif f"{name}.mask" in arrays:
            is_used = np.unpackbits(arrays[f"{name}.mask"].astype(np.uint8)).view(np.bool_)
            weights[is_used] = arrays[f"{name}.weights"].astype(np.float32) * _QUANTIZATION_STEP
        return cls(weights)


def train_classifier(
    examples: Examples,
    labels: NDArray[np.bool_],
    max_weights: int,
    base: Classifier | None = None,
) -> Classifier:
    """Train with AdaGrad, starting from `base`, and keep the `max_weights` largest weights."""
    weights = base.weights.copy() if base else np.zeros(TABLE_SIZE, dtype=np.float32)
    # The weights of `base` have seen more data, so they take smaller steps.
    squares = np.where(weights != 0, 4, 0.05).astype(np.float32)
    random = np.random.default_rng(0)
    batch_count = -(-len(labels) // _BATCH_SIZE)
    epochs = min(20, max(_EPOCHS, _MIN_STEPS // batch_count)) if batch_count else 0
    for _ in range(epochs):
        for batch in np.array_split(random.permutation(len(labels)), batch_count):
            rows = examples.slots[batch]
            odds = weights[rows].sum(axis=1) + examples.prior[batch]
            error = (0.5 + 0.5 * np.tanh(odds / 2) - labels[batch]).astype(np.float32)
            # Skipping well-classified examples is faster and keeps the table sparse.
            is_hard = np.abs(error) > 0.002
            touched = rows[is_hard].ravel()
            gradient = np.repeat(error[is_hard], rows.shape[1])
            np.add.at(squares, touched, gradient * gradient)
            np.subtract.at(weights, touched, _LEARNING_RATE * gradient / np.sqrt(squares[touched]))
    weights[np.abs(weights) < _MIN_WEIGHT] = 0
    used = np.flatnonzero(weights)
    weights[used[np.argsort(np.abs(weights[used]), kind="stable")[:-max_weights]]] = 0
    # Quantized as on disk, so that a tokenizer behaves the same before and after saving.
    return Classifier(_quantize_weights(weights).astype(np.float32) * _QUANTIZATION_STEP)


def _quantize_weights(weights: NDArray[np.float32]) -> NDArray[np.int8]:
    return np.clip(np.rint(weights / _QUANTIZATION_STEP), -127, 127).astype(np.int8)
