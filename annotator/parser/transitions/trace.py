"""A parse as a list of steps. Importing this loads neither torch nor numba."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from annotator.parser.options import MAX_WORDS
from annotator.parser.transitions import oracle, system
from annotator.parser.transitions.system import (
    BUFFER,
    LEFT_ARC,
    NONE,
    SIZE,
    STACK,
    TRANSITION_NAMES,
)
from annotator.runtime.errors import InputError
from annotator.treebank import tree
from annotator.treebank.sentence import Sentence


@dataclass(frozen=True)
class Step:
    """A configuration and the move made in it. Words are numbers, and 0 is the root."""

    stack: tuple[int, ...]  # top last
    buffer: tuple[int, ...]  # front first
    move: str
    label: str | None
    arc: tuple[int, int] | None  # head and dependent
    legal: tuple[str, ...]
    probabilities: Mapping[str, float] | None  # of each legal move, if a model chose


def make_steps(
    labels: Sequence[str], moves: Iterable[tuple[int, Sequence[float] | None]]
) -> list[Step]:
    """Replay moves, each with the probabilities of all four, over words with these labels."""
    state = system.make_initial_state(len(labels), len(labels) + 1)
    steps = []
    for move, probabilities in moves:
        arc = system.get_arc(state, move) if move >= LEFT_ARC else None
        legal = {name: n for n, name in enumerate(TRANSITION_NAMES) if system.is_legal(state, n)}
        steps.append(
            Step(
                stack=tuple(state[STACK, : state[SIZE, STACK]].tolist()),
                buffer=tuple(state[BUFFER, : state[SIZE, BUFFER]].tolist()[::-1]),
                move=TRANSITION_NAMES[move],
                label=labels[arc[1] - 1] if arc else None,
                arc=arc,
                legal=tuple(legal),
                probabilities={name: probabilities[n] for name, n in legal.items()}
                if probabilities
                else None,
            )
        )
        system.apply_transition(state, move, NONE)
    return steps


def trace_oracle(sentence: Sentence) -> list[Step]:
    """Return the steps that build the sentence's own tree."""
    if sentence.fault or not sentence.words:
        raise InputError(f"the oracle needs a whole tree: {sentence.fault or 'there are no words'}")
    if problems := tree.find_problems(sentence.heads):
        raise InputError(f"the oracle needs a whole tree, but there is {problems[0].message}")
    if len(sentence.words) > MAX_WORDS:
        raise InputError(f"a trace is limited to sentences of {MAX_WORDS} words")
    moves = oracle.derive_transitions(np.array([NONE, *sentence.heads], dtype=np.int32))
    return make_steps([word.deprel for word in sentence.words], ((m, None) for m, _ in moves))


def find_first_divergence(steps: Sequence[Step], oracle_steps: Sequence[Step]) -> int | None:
    """Return the index of the first step whose move or label differs from the oracle's."""
    for index, (step, expected) in enumerate(zip(steps, oracle_steps, strict=False)):
        if (step.move, step.label) != (expected.move, expected.label):
            return index
    return None
