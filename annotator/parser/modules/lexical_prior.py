"""Per-word label statistics of a project's sentences, as input to the multilingual encoder.

The subword embeddings say little about a language that the encoder never saw. A word's lexical
prior is the distribution of UPOS and of relation with direction among the annotated words that
share its form, an affix or its gloss. The encoder is trained to read it on sentences whose forms
are replaced, so a few annotated sentences help before any gradient step.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from annotator.parser.example import Example
from annotator.parser.ud import RELATIONS, UPOS_TAGS
from annotator.parser.vocabulary import get_base_relation

LABEL_COUNT = len(UPOS_TAGS) + 2 * len(RELATIONS)
FORM_KEY_COUNT = 5
PRIOR_SIZE = (FORM_KEY_COUNT + 1) * LABEL_COUNT

_UPOS_INDICES = {tag: index for index, tag in enumerate(UPOS_TAGS)}
_RELATION_INDICES = {name: len(UPOS_TAGS) + 2 * index for index, name in enumerate(RELATIONS)}
_GRAMMATICAL_GLOSS = re.compile(r"\b[A-Z0-9]+\b")


def get_form_keys(form: str) -> tuple[str, ...]:
    word = unicodedata.normalize("NFC", form).lower()
    return f"w{word}", f"3{word[-3:]}", f"2{word[-2:]}", f"P{word[:4]}", f"p{word[:2]}"


def get_gloss_key(gloss: str) -> str:
    """Return the grammatical labels of `gloss`, else all of it; "" for no gloss."""
    return gloss and "g" + (".".join(_GRAMMATICAL_GLOSS.findall(gloss)) or gloss)


def get_label_indices(cells: Mapping[str, str], word: int) -> tuple[int, int]:
    """Return the indices of a word's UPOS and directed relation; LABEL_COUNT where unknown."""
    relation = _RELATION_INDICES.get(get_base_relation(cells.get("deprel", "_")))
    is_known = relation is not None and "head" in cells
    return (
        _UPOS_INDICES.get(cells.get("upos", "_"), LABEL_COUNT),
        (relation or 0) + (int(cells["head"]) > word) if is_known else LABEL_COUNT,
    )


def count_labels(rows: Tensor, labels: Tensor, row_count: int) -> Tensor:
    """Return counts [row_count, LABEL_COUNT] from key rows [words, keys] and labels [words, 2]."""
    cells = (rows[:, :, None] * (LABEL_COUNT + 1) + labels[:, None]).flatten()
    counts = torch.zeros(row_count * (LABEL_COUNT + 1), device=rows.device)
    counts.index_add_(0, cells, counts.new_ones(len(cells)))
    return counts.view(row_count, -1)[:, :LABEL_COUNT]


def normalize_counts(counts: Tensor, own_labels: Tensor | None) -> Tensor:
    """Return priors [B, N, PRIOR_SIZE] from counts [B, N, keys, LABEL_COUNT].

    A training word's `own_labels` [B, N, 2] are subtracted, so it looks like a held-out word.
    """
    if own_labels is not None:
        own = counts.new_zeros(*own_labels.shape[:2], LABEL_COUNT + 1).scatter_(2, own_labels, 1)
        counts = (counts - own[:, :, None, :LABEL_COUNT]).clamp(min=0)
    return (counts / (counts.sum(-1, keepdim=True) / 2 + 0.5)).flatten(2)


class LexicalPrior:
    """The label counts of a list of annotated examples."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._rows = {"": 0}
        rows = [
            [self._rows.setdefault(key, len(self._rows)) for key in _get_keys(example, index)]
            for example in examples
            for index in range(len(example.forms))
        ]
        labels = [pair for example in examples for pair in _list_labels(example)]
        self._counts = count_labels(torch.tensor(rows), torch.tensor(labels), len(self._rows))
        self._counts[0] = 0

    def compute_priors(self, examples: Sequence[Example], is_training: bool) -> Tensor:
        """Return [B, N, PRIOR_SIZE]. With `is_training`, the examples' own cells are left out."""
        shape = len(examples), 1 + max(len(example.forms) for example in examples)
        rows = np.zeros((*shape, FORM_KEY_COUNT + 1), dtype=np.int64)
        labels = np.full((*shape, 2), LABEL_COUNT)
        for row, example in enumerate(examples):
            for index in range(len(example.forms)):
                rows[row, index + 1] = [self._rows.get(key, 0) for key in _get_keys(example, index)]
            if is_training:
                labels[row, 1 : len(example.forms) + 1] = _list_labels(example)
        return normalize_counts(self._counts[rows], torch.from_numpy(labels))


def _get_keys(example: Example, index: int) -> tuple[str, ...]:
    return *get_form_keys(example.forms[index]), get_gloss_key(example.get_gloss(index))


def _list_labels(example: Example) -> list[tuple[int, int]]:
    return [get_label_indices(cells, word) for word, cells in enumerate(example.cells, 1)]
