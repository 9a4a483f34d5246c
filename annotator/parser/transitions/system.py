"""The arc-standard transition system with SWAP (Nivre 2009).

A configuration is one small integer array, changed in place. The functions here are plain
Python, so the stepper uses them as they are, and simple enough that the decoders compile the
very same functions with numba.
"""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int32]

SHIFT, SWAP, LEFT_ARC, RIGHT_ARC = range(4)
TRANSITION_NAMES = ("SHIFT", "SWAP", "LEFT-ARC", "RIGHT-ARC")
NONE = -1

# The rows of a configuration. Stack and buffer both keep their top last. The four rows after
# LABEL hold each word's outermost and second outermost child on either side.
STACK, BUFFER, HEAD, LABEL, LEFT_1, LEFT_2, RIGHT_1, RIGHT_2, SIZE = range(9)

# What a scorer may look at (Chen and Manning 2014): 18 words, then the labels of the last 12.
WORD_SLOTS = 18
CHILD_SLOTS = 12
SLOTS = WORD_SLOTS + CHILD_SLOTS


def make_initial_state(words: int, width: int) -> Ints:
    """Return the initial configuration of a sentence; `width` is at least `words + 1`."""
    state = np.full((SIZE + 1, max(width, 2)), NONE, dtype=np.int32)
    state[STACK, 0] = 0
    state[SIZE, STACK] = 1
    for index in range(words):
        state[BUFFER, index] = words - index
    state[SIZE, BUFFER] = words
    return state


def peek_word(state: Ints, row: int, depth: int) -> int:
    """Return the word `depth` below the top of the STACK or BUFFER, or NONE."""
    index = state[SIZE, row] - 1 - depth
    return int(state[row, index]) if index >= 0 else NONE


def is_final(state: Ints) -> bool:
    return bool(state[SIZE, STACK] == 1 and state[SIZE, BUFFER] == 0)


def is_legal(state: Ints, move: int) -> bool:
    """The root takes its one dependent last, so every finished parse is one tree."""
    top, below = peek_word(state, STACK, 0), peek_word(state, STACK, 1)
    if move == SHIFT:
        return bool(state[SIZE, BUFFER] > 0)
    if move == SWAP:
        return 0 < below < top
    if move == RIGHT_ARC and below == 0:
        return bool(state[SIZE, BUFFER] == 0)
    return below > 0


def get_arc(state: Ints, move: int) -> tuple[int, int]:
    """Return the head and the dependent that LEFT_ARC or RIGHT_ARC would join."""
    top, below = peek_word(state, STACK, 0), peek_word(state, STACK, 1)
    return (top, below) if move == LEFT_ARC else (below, top)


def apply_transition(state: Ints, move: int, label: int) -> None:
    """Apply a legal move in place."""
    depth, waiting = state[SIZE, STACK], state[SIZE, BUFFER]
    if move == SHIFT:
        state[STACK, depth] = state[BUFFER, waiting - 1]
        state[SIZE, STACK] += 1
        state[SIZE, BUFFER] -= 1
        return
    if move == SWAP:
        state[BUFFER, waiting] = state[STACK, depth - 2]
        state[STACK, depth - 2] = state[STACK, depth - 1]
        state[SIZE, BUFFER] += 1
    else:
        head, dependent = get_arc(state, move)
        state[STACK, depth - 2] = head
        state[HEAD, dependent] = head
        state[LABEL, dependent] = label
        outer = LEFT_1 if move == LEFT_ARC else RIGHT_1
        state[outer + 1, head] = state[outer, head]
        state[outer, head] = dependent
    state[SIZE, STACK] -= 1


def get_entry(state: Ints, row: int, word: int) -> int:
    """Return the entry of `word` in `row`, or NONE if `word` is NONE."""
    return NONE if word == NONE else int(state[row, word])


def fill_slots(state: Ints, slots: Ints) -> None:
    """Describe a configuration to a scorer.

    Slots 0-2 are the stack and 3-5 the buffer. Then come six for each of the top two stack
    words: leftmost, rightmost, second leftmost and second rightmost child, leftmost child of
    the leftmost and rightmost child of the rightmost. Slots 18-29 are those children's labels.
    """
    for depth in range(3):
        slots[depth] = peek_word(state, STACK, depth)
        slots[3 + depth] = peek_word(state, BUFFER, depth)
    for depth in range(2):
        word, first = slots[depth], 6 + 6 * depth
        slots[first] = get_entry(state, LEFT_1, word)
        slots[first + 1] = get_entry(state, RIGHT_1, word)
        slots[first + 2] = get_entry(state, LEFT_2, word)
        slots[first + 3] = get_entry(state, RIGHT_2, word)
        slots[first + 4] = get_entry(state, LEFT_1, slots[first])
        slots[first + 5] = get_entry(state, RIGHT_1, slots[first + 1])
    for child in range(CHILD_SLOTS):
        slots[WORD_SLOTS + child] = get_entry(state, LABEL, slots[6 + child])


def encode_action(move: int, label: int) -> int:
    """Return the index of a labelled move: SHIFT, SWAP, then both arcs for each label."""
    return move if move < LEFT_ARC else move + 2 * label


def decode_action(action: int) -> tuple[int, int]:
    """Return the move and the label of `action`; the inverse of `encode_action`."""
    return (action, NONE) if action < LEFT_ARC else (LEFT_ARC + action % 2, action // 2 - 1)
