"""A parser's output for the audited words, as flat arrays."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np

from annotator.audit.evidence import Floats, Mask, Numbers
from annotator.audit.word_table import WordTable
from annotator.search.labels import get_label_part

CANDIDATE_HEAD_COUNT = 3
VECTOR_SIZE = 192
_PROJECTION_SAMPLE_SIZE = 8000


class Prediction(Protocol):
    """The part of a parser's analysis of one sentence that the audit reads."""

    @property
    def heads(self) -> tuple[int, ...]: ...
    @property
    def head_probabilities(self) -> Floats: ...
    @property
    def label_probabilities(self) -> Floats: ...
    @property
    def labels(self) -> Sequence[str]: ...
    @property
    def tag_probabilities(self) -> Floats: ...
    @property
    def tags(self) -> Sequence[str]: ...
    @property
    def vectors(self) -> Floats: ...


class PredictionTable:
    """One row per word of `words`, with the probabilities of the treebank's own labels.

    `predictions` has an item per sentence, which is None if the sentence was not parsed.
    """

    def __init__(
        self,
        words: WordTable,
        predictions: Iterable[Prediction | None],
        relations: Sequence[str | None],
        tags: Sequence[str | None],
    ) -> None:
        count = len(words.nodes)
        self.is_predicted: Mask = np.zeros(count, np.bool_)
        self.heads: Numbers = np.full((count, CANDIDATE_HEAD_COUNT), -1)
        """The head in the predicted tree, then the likeliest others, as nodes."""
        self.head_probabilities = np.zeros((count, CANDIDATE_HEAD_COUNT), np.float32)
        self.annotated_head_probabilities = np.ones(count, np.float32)
        self.relation_probabilities = np.zeros((count, len(relations)), np.float32)
        """For the arc in the predicted tree."""
        self.tag_probabilities = np.zeros((count, len(tags)), np.float32)
        self._projector = _Projector()
        anchors = words.shard.anchors.tolist()
        for number, (anchor, prediction) in enumerate(zip(anchors, predictions, strict=True)):
            if prediction is not None and prediction.heads:
                rows = slice(anchor - number, anchor - number + len(prediction.heads))
                self._add_heads(rows, anchor, words.head[words.nodes[rows]], prediction)
                for table, probabilities, source, target in (
                    (
                        self.relation_probabilities,
                        prediction.label_probabilities,
                        prediction.labels,
                        relations,
                    ),
                    (self.tag_probabilities, prediction.tag_probabilities, prediction.tags, tags),
                ):
                    if len(source):
                        table[rows] = probabilities @ _map_labels(tuple(source), tuple(target))
                self.is_predicted[rows] = True
                self._projector.add_vectors(prediction.vectors)
        vectors = self._projector.collect_vectors()
        self.vectors = np.zeros((count, vectors.shape[1]), np.float32)
        """The principal components of the encoder's word vectors. There may be none."""
        if vectors.size:
            self.vectors[self.is_predicted] = vectors

    def _add_heads(
        self, rows: slice, anchor: int, annotated_heads: Numbers, prediction: Prediction
    ) -> None:
        probabilities = prediction.head_probabilities
        words = np.arange(len(probabilities))
        priorities = probabilities.copy()
        priorities[words, list(prediction.heads)] = 2
        priorities[words, words + 1] = -1
        best = np.argsort(-priorities)[:, : min(CANDIDATE_HEAD_COUNT, len(words))]
        self.heads[rows, : best.shape[1]] = best + anchor
        self.head_probabilities[rows, : best.shape[1]] = probabilities[words[:, None], best]
        self.annotated_head_probabilities[rows] = probabilities[words, annotated_heads - anchor]


class _Projector:
    """Streaming PCA: the components are fitted on the first vectors, which bounds memory."""

    def __init__(self) -> None:
        self._chunks: list[Floats] = []
        self._buffer: list[Floats] = []
        self._buffered_count = 0
        self._projection: tuple[Floats, Floats] | None = None

    def add_vectors(self, vectors: Floats) -> None:
        if vectors.size:
            self._buffer.append(vectors)
            self._buffered_count += len(vectors)
        if self._buffered_count >= _PROJECTION_SAMPLE_SIZE:
            self._flush_buffer()

    def collect_vectors(self) -> Floats:
        if self._buffer:
            self._flush_buffer()
        return np.concatenate(self._chunks or [np.zeros((0, 0), np.float32)])

    def _flush_buffer(self) -> None:
        vectors = np.concatenate(self._buffer, dtype=np.float32)
        self._buffer, self._buffered_count = [], 0
        if self._projection is None:
            mean, scale = vectors.mean(axis=0), vectors.std(axis=0) + 1e-6
            standardized = (vectors - mean) / scale
            components = np.linalg.eigh(standardized.T @ standardized)[1][:, ::-1][:, :VECTOR_SIZE]
            self._projection = mean, components / scale[:, None]
        mean, components = self._projection
        self._chunks.append((vectors - mean) @ components)


@lru_cache(maxsize=16)
def _map_labels(source: tuple[str, ...], target: tuple[str | None, ...]) -> Floats:
    """Return the matrix that sums the `source` labels into `target` labels without subtypes."""
    base_labels = [get_label_part(label, "1") for label in source]
    return np.array([[base == label for label in target] for base in base_labels], np.float32)
