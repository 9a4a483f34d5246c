from itertools import product

import numpy as np
import pytest

from annotator.parser.decoding.beam import SearchOptions, run_beam_search
from annotator.parser.decoding.graphs import decode_projective_tree, decode_spanning_tree
from annotator.parser.decoding.transition_prior import TransitionPrior
from annotator.parser.transitions import system
from annotator.treebank import tree


@pytest.mark.parametrize("words", range(1, 6))
def test_graph_decoders_equal_brute_force(words):
    every = [h for h in product(range(words + 1), repeat=words) if tree.is_tree(h)]
    projective = [heads for heads in every if not tree.find_non_projective(heads)]
    for seed in range(20):
        scores = np.random.default_rng(seed).normal(size=(words + 1, words + 1)).astype(np.float32)
        for decoder, candidates in (
            (decode_spanning_tree, every),
            (decode_projective_tree, projective),
        ):
            totals = scores[np.arange(1, words + 1), np.array(candidates)].sum(1)
            assert tuple(decoder(scores)[1:]) == candidates[totals.argmax()]


def make_random_scorer(seed, actions=6):
    table = np.random.default_rng(seed).normal(size=(system.SLOTS, 12, actions))
    return lambda _, slots: table[np.arange(system.SLOTS), slots].sum(1).astype(np.float32)


def score_legal_actions(scorer, state):
    slots = np.empty((1, system.SLOTS), dtype=np.int32)
    system.fill_slots(state, slots[0])
    return {
        action: float(score)
        for action, score in enumerate(scorer(None, slots)[0])
        if system.is_legal(state, system.decode_action(action)[0])
    }


def apply_action(state, action):
    following = state.copy()
    system.apply_transition(following, *system.decode_action(action))
    return following


@pytest.mark.parametrize("seed", range(5))
def test_a_beam_of_one_is_greedy_and_builds_trees(seed):
    scorer, lengths = make_random_scorer(seed), [1, 9, 4, 7]
    found = run_beam_search(
        scorer,
        lengths,
        1,
        TransitionPrior.make_uniform(lengths),
        SearchOptions(swap=True, normalise=True),
    )
    for row, length in enumerate(lengths):
        state, path = system.make_initial_state(length, length + 1), []
        while options := score_legal_actions(scorer, state):
            path.append(max(options, key=options.get))
            state = apply_action(state, path[-1])
        assert found.get_actions(row, 0, len(found.steps)) == path
        assert tree.is_tree(found.best[row, system.HEAD, 1 : length + 1].tolist())


@pytest.mark.parametrize("seed", range(3))
def test_a_wide_beam_finds_the_best_path(seed):
    scorer = make_random_scorer(seed, actions=4)

    def find_best_path(state):
        paths = []
        for action, score in score_legal_actions(scorer, state).items():
            total, rest = find_best_path(apply_action(state, action))
            paths.append((score + total, [action, *rest]))
        return max(paths, default=(0.0, []))

    found = run_beam_search(
        scorer,
        [3],
        200,
        TransitionPrior.make_uniform([3]),
        SearchOptions(swap=True, normalise=False),
    )
    assert (
        found.get_actions(0, 0, len(found.steps))
        == find_best_path(system.make_initial_state(3, 4))[1]
    )


@pytest.mark.parametrize("seed", range(20))
def test_spanning_tree_with_nested_cycles_has_no_better_neighbor(seed):
    generator = np.random.default_rng(seed)
    scores = generator.normal(size=(16, 16))
    scores = (5 * (scores + scores.T) + generator.normal(size=(16, 16))).astype(np.float32)
    heads = decode_spanning_tree(scores)[1:].tolist()
    assert tree.is_tree(heads)
    for index, head in product(range(15), range(16)):
        if scores[index + 1, head] > scores[index + 1, heads[index]]:
            assert not tree.is_tree([*heads[:index], head, *heads[index + 1 :]])
