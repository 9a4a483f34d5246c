"""Krippendorff's alpha over trees: the "plain" measure of Skjærholt (2014).

Disagreement is the squared edit distance between ordered trees whose nodes are labelled by
relation, under an artificial root. Words that are unreachable from the root are excluded.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from annotator.scoring.bootstrap import FloatArray
from annotator.scoring.options import ScoringOptions
from annotator.scoring.tree_distance import Forest, Int32Array
from annotator.scoring.word_table import ROOT, WordTable

SEED = 2014
MAX_SAMPLED_PAIRS = 50_000
MAX_EXACT_CELLS = 1_500_000_000  # Dynamic programming cells; a few seconds.
MAX_EXACT_TREES = 2_000
MAX_TREE_WEIGHT = 20_000  # The maximum in the English Web Treebank is about 700.


@dataclass(frozen=True)
class Alpha:
    disagreements: FloatArray
    """For each item, its term of the observed disagreement and its number of trees."""
    expected: float
    sampled_pairs: int | None
    """The sample size behind `expected`; None if all pairs of trees were measured."""
    oversized_count: int
    """The number of items excluded because a tree exceeds MAX_TREE_WEIGHT."""

    @property
    def value(self) -> float | None:
        """Alpha as a percentage, or None if the expected disagreement is zero."""
        if not self.expected:
            return None
        return float(self.compute_from_sums(self.disagreements.sum(axis=0)))

    def compute_from_sums(self, sums: FloatArray) -> FloatArray:
        """Compute alpha from sums of rows of `disagreements`, such as bootstrap samples."""
        observed = sums[..., 0] / np.maximum(sums[..., 1], 1)
        return np.asarray(100 * (1 - observed / self.expected))


def compute_tree_alpha(items: Sequence[Sequence[bytes]]) -> Alpha:
    """Each item has one tree per annotator, from one `TreeEncoder`."""
    disagreements = np.zeros((len(items), 2))
    item_indices = [index for index, versions in enumerate(items) if len(versions) > 1]
    if not item_indices:
        return Alpha(disagreements, 0.0, None, 0)
    distinct: dict[bytes, int] = {}  # Equal trees get one index, and so are measured once.
    units = {
        index: [distinct.setdefault(tree, len(distinct)) for tree in items[index]]
        for index in item_indices
    }
    forest = Forest(list(distinct))
    oversized = set(np.flatnonzero(forest.weights > MAX_TREE_WEIGHT).tolist())
    units = {index: unit for index, unit in units.items() if oversized.isdisjoint(unit)}
    oversized_count = len(item_indices) - len(units)
    if not units:
        return Alpha(disagreements, 0.0, None, oversized_count)
    pairs = [(index, *pair) for index, unit in units.items() for pair in combinations(unit, 2)]
    pair_items, left, right = np.array(pairs, dtype=np.int32).T
    disagreements[list(units), 1] = list(map(len, units.values()))
    terms = 2 * _compute_squares(forest, left, right) / (disagreements[pair_items, 1] - 1)
    disagreements[:, 0] = np.bincount(pair_items, terms, len(items))
    population = np.array([tree for unit in units.values() for tree in unit], dtype=np.int32)
    expected, sampled_pairs = _compute_expected_disagreement(forest, population)
    return Alpha(disagreements, expected, sampled_pairs, oversized_count)


def _compute_squares(forest: Forest, left: Int32Array, right: Int32Array) -> FloatArray:
    return forest.compute_distances(left, right).astype(np.float64) ** 2


def _compute_expected_disagreement(
    forest: Forest, population: Int32Array
) -> tuple[float, int | None]:
    """Return the mean squared distance between two trees of `population`, and the sample size."""
    total = len(population)
    pair_count = total * (total - 1) / 2
    trees, counts = np.unique(population, return_counts=True)
    weights = forest.weights.astype(np.float64)
    if weights[trees].sum() ** 2 / 2 <= MAX_EXACT_CELLS and len(trees) <= MAX_EXACT_TREES:
        first, second = np.triu_indices(len(trees), 1)
        squares = _compute_squares(forest, trees[first], trees[second])
        return float((squares * counts[first] * counts[second]).sum() / pair_count), None
    max_sample_size = int(MAX_EXACT_CELLS / weights[population].mean() ** 2)
    sample_size = max(min(MAX_SAMPLED_PAIRS, max_sample_size), 100)
    rng = np.random.default_rng(SEED)
    first = rng.integers(total, size=sample_size)
    second = (first + rng.integers(1, total, size=sample_size)) % total
    left, right = population[first], population[second]
    # Ratio estimator: the distance correlates with the size of the larger tree, whose mean square
    # is known exactly. This reduces the sampling error by a factor of about ten.
    sizes = forest.sizes.astype(np.float64) ** 2
    mean_size = (np.sort(sizes[population]) * np.arange(total)).sum() / pair_count
    ratio = (
        _compute_squares(forest, left, right).sum() / np.maximum(sizes[left], sizes[right]).sum()
    )
    return float(mean_size * ratio), sample_size


class TreeEncoder:
    """Converts word tables to trees in the encoding of `Forest`, with consistent label ids.

    Trees are mirrored, which preserves distances and lowers their cost for right-branching trees.
    """

    def __init__(self, options: ScoringOptions) -> None:
        self._options = options
        self._label_ids: dict[str, int] = {}

    def encode_trees(self, words: WordTable, sentence_counts: Sequence[int]) -> list[bytes]:
        """Return one tree for each run of sentences, whose lengths are `sentence_counts`."""
        tree_count = len(sentence_counts)
        owners = np.repeat(np.arange(tree_count), sentence_counts)[words.sentence_indices]
        word_count = len(words)
        # Nodes are the words, then one artificial root per version, then a parent for the rest.
        parents = np.where(words.heads == ROOT, word_count + owners, words.heads)
        parents[parents < 0] = word_count + tree_count
        roots = np.arange(word_count, word_count + tree_count)
        levels, is_in_level = [], np.zeros(roots[-1] + 2, dtype=np.bool_)
        is_in_level[roots] = True
        while len(level := np.flatnonzero(is_in_level[parents])):
            levels.append(level)
            is_in_level[:] = False
            is_in_level[level] = True
        sizes = np.zeros(len(is_in_level), dtype=np.int64)
        sizes[roots] = 1
        for level in levels:
            sizes[level] = 1 if self._options.punctuation else ~words.punctuation[level]
        nodes = np.flatnonzero(sizes)
        for level in reversed(levels):
            np.add.at(sizes, parents[level], sizes[level])
        # A subtree starts after the subtrees of its right siblings.
        order = np.argsort(parents, kind="stable")
        cumulative = np.cumsum(sizes[order])
        last_siblings = np.searchsorted(parents[order], parents[order], side="right") - 1
        starts = np.zeros_like(sizes)
        starts[order] = cumulative[last_siblings] - cumulative
        for level in levels:
            starts[level] += starts[parents[level]]
        bounds = np.append(0, np.cumsum(sizes[roots]))
        labels = np.append(words.map_column("deprel", self._get_label_id), [-1] * tree_count)
        offsets = bounds[np.append(owners, np.arange(tree_count))[nodes]]
        table = np.empty((len(nodes), 2), dtype=np.int32)
        table[offsets + starts[nodes] + sizes[nodes] - 1] = np.stack(
            (labels[nodes], starts[nodes]), axis=1
        )
        return [table[start:stop].tobytes() for start, stop in pairwise(bounds.tolist())]

    def _get_label_id(self, deprel: str) -> int:
        label = self._options.normalize_label(deprel)
        return self._label_ids.setdefault(label, len(self._label_ids))
