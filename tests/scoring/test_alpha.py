import random
from functools import cache
from itertools import permutations

import numpy as np
import pytest

from annotator.scoring import alpha, tree_distance
from annotator.scoring.alpha import TreeEncoder, compute_tree_alpha
from annotator.scoring.options import OFFICIAL_OPTIONS
from annotator.scoring.word_table import WordTable
from annotator.treebank.tree import get_children
from tests.scoring.builders import build_tree


def to_nested_tuples(sentence, word=0):
    label = sentence.words[word - 1].deprel if word else ""
    return label, tuple(
        to_nested_tuples(sentence, child) for child in get_children(sentence.heads)[word]
    )


@cache
def compute_forest_distance(left, right):
    """The recursive definition: delete, insert or match the last root."""
    costs = []
    if left:
        costs.append(compute_forest_distance(left[:-1] + left[-1][1], right) + 1)
    if right:
        costs.append(compute_forest_distance(left, right[:-1] + right[-1][1]) + 1)
    if left and right:
        inside = compute_forest_distance(left[-1][1], right[-1][1]) + (left[-1][0] != right[-1][0])
        costs.append(inside + compute_forest_distance(left[:-1], right[:-1]))
    return min(costs, default=0)


def compute_reference_alpha(items):
    def sum_squared_distances(trees):
        pairs = permutations(map(to_nested_tuples, trees), 2)
        return sum(compute_forest_distance((a,), (b,)) ** 2 for a, b in pairs) / (len(trees) - 1)

    return 100 * (
        1
        - sum(map(sum_squared_distances, items))
        / sum_squared_distances([each for item in items for each in item])
    )


def generate_items(rng, count, max_length):
    """Heads are unconstrained, so cycles and several roots occur."""
    items = []
    for _ in range(count):
        size = rng.randint(1, max_length)
        heads = [
            rng.randint(0, size if rng.random() < 0.2 else position) for position in range(size)
        ]
        items.append(
            [
                build_tree(" ".join(f"w/{head}/{rng.choice('xxxy')}" for head in heads))
                for _ in range(rng.randint(2, 3))
            ]
        )
    return items


def compute_alpha(items):
    encoder = TreeEncoder(OFFICIAL_OPTIONS)
    return compute_tree_alpha(
        [encoder.encode_trees(WordTable(item), [1] * len(item)) for item in items]
    )


@pytest.mark.parametrize("compiled", [False, True])
def test_alpha_matches_reference_implementation(compiled, monkeypatch):
    monkeypatch.setattr(tree_distance, "_MIN_CELLS_TO_COMPILE", -1 if compiled else np.inf)
    for seed in range(10):
        items = generate_items(random.Random(seed), 5, 8)
        assert compute_alpha(items).value == pytest.approx(compute_reference_alpha(items))


def test_sampled_alpha_is_deterministic_and_close_to_exact(monkeypatch):
    items = generate_items(random.Random(0), 150, 15)
    exact = compute_alpha(items)
    monkeypatch.setattr(alpha, "MAX_EXACT_CELLS", 10_000_000)
    sampled = compute_alpha(items)
    assert exact.sampled_pairs is None
    assert sampled.sampled_pairs > 1000
    assert sampled.value == compute_alpha(items).value == pytest.approx(exact.value, abs=0.1)


def test_alpha_is_undefined_when_every_tree_is_the_same():
    assert compute_alpha([[build_tree("a/0/root")] * 2] * 3).value is None


def test_oversized_tree_is_excluded():
    spine = [f"w/{position}/x" for position in range(400)]
    zigzag = [f"w/{position}/x" for position in range(1, 401)]
    comb = build_tree(" ".join(spine + zigzag))
    items = [*generate_items(random.Random(0), 3, 4), [comb, comb]]
    assert compute_alpha(items).oversized_count == 1
    assert compute_alpha(items).value == compute_alpha(items[:3]).value
