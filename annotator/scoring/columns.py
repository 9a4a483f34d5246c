"""Agreement on lemmas, tags, glosses and individual morphological features."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import compress
from operator import ne
from typing import NamedTuple

import numpy as np

from annotator.scoring.comparison import Comparison, compute_percentage
from annotator.scoring.word_table import Mask
from annotator.treebank import fields

type ValuePairs = Counter[tuple[str, str]]

TAG_COLUMNS = ("lemma", "upos", "xpos", "feats")


class ColumnAgreement(NamedTuple):
    word_count: int
    agreement: float
    """The percentage of `word_count` with equal values."""
    kappa: float | None


def format_column_name(column: str) -> str:
    """Return a standard column's name in upper case, and a MISC key unchanged."""
    return column.upper() if column in TAG_COLUMNS else column


def compute_kappa(pairs: ValuePairs) -> float | None:
    """Return Cohen's kappa as a percentage, or None if chance agreement is 100%."""
    first_counts: Counter[str] = Counter()
    second_counts: Counter[str] = Counter()
    for (first, second), count in pairs.items():
        first_counts[first] += count
        second_counts[second] += count
    total = pairs.total()
    observed = total * _count_equal(pairs)
    expected = sum(count * second_counts[value] for value, count in first_counts.items())
    return None if expected == total**2 else 100 * (observed - expected) / (total**2 - expected)


def compute_column_agreement(pairs: ValuePairs) -> ColumnAgreement:
    total = pairs.total()
    return ColumnAgreement(
        total, compute_percentage(_count_equal(pairs), total), compute_kappa(pairs)
    )


def compute_feature_agreement(feats_pairs: ValuePairs) -> dict[str, ColumnAgreement]:
    """Return the agreement on each feature, from the pairs of FEATS cells.

    The percentage covers the words on which either annotator has the feature. Kappa covers all
    words, with the absence of the feature as one more category.
    """
    pairs_by_feature: dict[str, ValuePairs] = defaultdict(Counter)
    for cells, count in feats_pairs.items():
        first, second = map(fields.parse_features, cells)
        for name in first | second:
            pairs_by_feature[name][first.get(name, "_"), second.get(name, "_")] += count
    results = {}
    for name, pairs in sorted(pairs_by_feature.items()):
        present = compute_column_agreement(pairs)
        pairs["_", "_"] += feats_pairs.total() - present.word_count
        results[name] = present._replace(kappa=compute_kappa(pairs))
    return results


def compare_column_values(comparison: Comparison, column: str) -> tuple[ValuePairs, Mask, Mask]:
    """Return the value pairs of `column`, and masks of the compared and the differing words.

    A segment in which either side leaves the column empty is not compared, nor is a word that both
    leave empty. FEATS is exempt, since `_` is an ordinary value there.
    """
    first, second = comparison.get_aligned_column(column)
    if column == "feats":  # The order of the features is irrelevant.
        first, second = list(map(_sort_items, first)), list(map(_sort_items, second))
    compared = np.ones(len(first), dtype=np.bool_)
    value_pairs: Iterable[tuple[str, str]] = zip(first, second, strict=True)
    if column != "feats" and ("_" in first or "_" in second):
        first_filled, second_filled = _find_filled(first), _find_filled(second)
        filled_counts = map(comparison.count_per_segment, (first_filled, second_filled))
        is_annotated = np.minimum(*filled_counts) > 0
        compared = is_annotated[comparison.aligned_segments] & (first_filled | second_filled)
        value_pairs = compress(value_pairs, compared.tolist())
    if first == second:
        counts = Counter(compress(first, compared.tolist()))
        equal_pairs = Counter({(value, value): count for value, count in counts.items()})
        return equal_pairs, compared, np.zeros(len(first), dtype=np.bool_)
    unequal = np.fromiter(map(ne, first, second, strict=True), np.bool_, len(first))
    return Counter(value_pairs), compared, compared & unequal


def _find_filled(values: Sequence[str]) -> Mask:
    return np.fromiter(map("_".__ne__, values), np.bool_, len(values))


@lru_cache(maxsize=1 << 14)
def _sort_items(cell: str) -> str:
    return "|".join(sorted(cell.split("|"), key=str.lower)) if "=" in cell else cell


def _count_equal(pairs: ValuePairs) -> int:
    return sum(count for (first, second), count in pairs.items() if first == second)
