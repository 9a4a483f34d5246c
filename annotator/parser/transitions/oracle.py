"""The static oracle: the moves that build a given tree.

It swaps as late as it can (Nivre, Kuhlmann and Hall 2009), which keeps SWAP rare. Trees are
arrays of heads with the artificial root at index 0. Like the transitions, these functions run
both as plain Python and compiled.
"""

import numpy as np

from annotator.parser.transitions.system import (
    BUFFER,
    HEAD,
    LEFT_ARC,
    NONE,
    RIGHT_ARC,
    SHIFT,
    STACK,
    SWAP,
    Ints,
    apply_transition,
    get_arc,
    is_final,
    is_legal,
    make_initial_state,
    peek_word,
)

# The rows of a plan: the tree, each word's position in the order that makes the tree projective,
# and the top word of the largest component around it that can be built without a swap.
TREE, ORDER, COMPONENT = range(3)


def make_plan(heads: Ints) -> Ints:
    """Return the oracle's precomputed rows for one tree."""
    size = len(heads)
    plan = np.zeros((3, size), dtype=np.int32)
    plan[TREE] = heads
    plan[ORDER] = compute_projective_order(heads)
    state = make_initial_state(size - 1, size)
    while True:
        move = find_due_arc(state, heads)
        if move == NONE and not is_legal(state, SHIFT):
            break
        apply_transition(state, SHIFT if move == NONE else move, NONE)
    for word in range(size):
        top = word
        while state[HEAD, top] != NONE:
            top = state[HEAD, top]
        plan[COMPONENT, word] = top
    return plan


def compute_projective_order(heads: Ints) -> Ints:
    """Return each word's position in an in-order traversal of the tree."""
    size = len(heads)
    order = np.zeros(size, dtype=np.int32)
    position = 1
    pending = [0]  # a word to expand, or the negative of a word to emit
    while pending:
        word = pending.pop()
        if word < 0:
            order[-word] = position
            position += 1
            continue
        for other in range(size - 1, 0, -1):
            if other == word:
                pending.append(-word)
            elif heads[other] == word:
                pending.append(other)
    return order


def find_due_arc(state: Ints, heads: Ints) -> int:
    """Return the move that attaches a word with all its dependents as in `heads`, or NONE."""
    for move in (LEFT_ARC, RIGHT_ARC):
        if is_legal(state, move):
            head, dependent = get_arc(state, move)
            if heads[dependent] == head and is_complete(state, heads, dependent):
                return move
    return NONE


def is_complete(state: Ints, heads: Ints, word: int) -> bool:
    missing = (heads == word) & (state[HEAD, : len(heads)] == NONE)
    return not missing.any()


def is_swap_due(state: Ints, plan: Ints) -> bool:
    top, below, ahead = (
        peek_word(state, STACK, 0),
        peek_word(state, STACK, 1),
        peek_word(state, BUFFER, 0),
    )
    if not is_legal(state, SWAP) or plan[ORDER, top] > plan[ORDER, below]:
        return False
    return bool(ahead == NONE or plan[COMPONENT, top] != plan[COMPONENT, ahead])


def get_next_transition(state: Ints, plan: Ints) -> int:
    """Return the oracle's move in a configuration that its own moves led to."""
    move = find_due_arc(state, plan[TREE])
    if move != NONE:
        return move
    return SWAP if is_swap_due(state, plan) else SHIFT


def derive_transitions(heads: Ints) -> list[tuple[int, int]]:
    """Return the moves that build a tree with one root, each with the word it attaches or NONE."""
    plan = make_plan(heads)
    state = make_initial_state(len(heads) - 1, len(heads))
    moves = []
    while not is_final(state):
        move = get_next_transition(state, plan)
        moves.append((move, get_arc(state, move)[1] if move >= LEFT_ARC else NONE))
        apply_transition(state, move, NONE)
    return moves
