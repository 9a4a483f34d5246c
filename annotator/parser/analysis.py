"""The parser's output for one sentence. Importing this loads no torch."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float32]


def _make_empty_matrix() -> Floats:
    return np.zeros((0, 0), dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Analysis:
    """Everything is indexed by word, from 0. An unparsed sentence has only its `note`."""

    cells: Sequence[dict[str, str]] = ()
    confidence: Sequence[float] = ()
    """The probability that the word's head and base relation are both correct."""
    head_probabilities: Floats = field(default_factory=_make_empty_matrix)
    """[word, head], where head 0 is the root."""
    label_probabilities: Floats = field(default_factory=_make_empty_matrix)
    """[word, label] for the arcs in `cells`, in the order of `labels`."""
    labels: Sequence[str] = ()
    tag_probabilities: Floats = field(default_factory=_make_empty_matrix)
    """[word, UPOS], in the order of `tags`."""
    tags: Sequence[str] = ()
    note: str | None = None
    """Why the sentence was not parsed."""
    reading_probability: float = 1.0
    """This tree's probability among the alternative parses that were requested together."""
    feature_probabilities: Floats = field(default_factory=_make_empty_matrix)
    """[word, feature], in the order of `features`. Only computed `with_details`."""
    features: Sequence[str] = ()
    """Each is `Feature=Value`."""
    vectors: Floats = field(default_factory=_make_empty_matrix)
    """[word, size] the encoder's output. Only computed `with_details`."""

    @property
    def heads(self) -> tuple[int, ...]:
        return tuple(int(cells["head"]) for cells in self.cells)
