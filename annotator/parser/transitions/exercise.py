"""An exercise in which a student selects each transition, with an explanation of each error."""

from collections.abc import Sequence

import numpy as np

from annotator.parser.transitions import oracle, system
from annotator.parser.transitions.system import (
    HEAD,
    NONE,
    SHIFT,
    STACK,
    SWAP,
    TRANSITION_NAMES,
    Ints,
)
from annotator.parser.transitions.trace import Step, make_steps, trace_oracle
from annotator.treebank import provenance
from annotator.treebank.sentence import Sentence


class TransitionExercise:
    """Accepts any transition after which the tree needs no more transitions than the oracle uses.

    The oracle follows one of several optimal sequences, and the others are equally correct.
    Raises `InputError` if the sentence has no whole tree.
    """

    def __init__(self, sentence: Sentence) -> None:
        self._sentence = sentence
        self._length = len(trace_oracle(sentence))
        self._plan = oracle.make_plan(np.array([NONE, *sentence.heads], dtype=np.int32))
        self._transitions: list[int] = []
        self.mistake_count = 0

    @property
    def transition_count(self) -> int:
        return len(self._transitions)

    def get_steps(self) -> list[Step]:
        """Return the applied transitions, followed by the oracle's completion."""
        moves = self._transitions + (self._complete_with_oracle(self._get_state()) or [])
        return make_steps(
            [word.deprel for word in self._sentence.words], ((m, None) for m in moves)
        )

    def truncate_transitions(self, kept_count: int) -> None:
        del self._transitions[kept_count:]

    def try_transition(self, name: str) -> str | None:
        """Apply the transition `name` and return None, or return why it is wrong."""
        move = TRANSITION_NAMES.index(name)
        error_message = self._get_error_message(self._get_state(), move)
        if error_message:
            self.mistake_count += 1
        else:
            self._transitions.append(move)
        return error_message

    def _get_state(self) -> Ints:
        state = system.make_initial_state(len(self._sentence.words), len(self._sentence.words) + 1)
        for move in self._transitions:
            system.apply_transition(state, move, NONE)
        return state

    def _complete_with_oracle(self, state: Ints) -> list[int] | None:
        """Return the oracle's transitions from `state`, or None if one of them is illegal."""
        moves = []
        while not system.is_final(state):
            moves.append(oracle.get_next_transition(state, self._plan))
            if not system.is_legal(state, moves[-1]):
                return None
            system.apply_transition(state, moves[-1], NONE)
        return moves

    def _get_error_message(self, state: Ints, move: int) -> str | None:
        top, below = (system.peek_word(state, STACK, depth) for depth in (0, 1))
        if not system.is_legal(state, move):
            return _describe_illegal_transition(move, below)
        if move not in (SHIFT, SWAP):
            head, dependent = system.get_arc(state, move)
            heads = self._plan[oracle.TREE]
            if heads[dependent] != head:
                return (
                    f"{self._format_word(head)} is not the head of {self._format_word(dependent)}."
                )
            for child in np.flatnonzero((heads == dependent) & (state[HEAD] == NONE))[:1]:
                return (
                    f"Too early: {self._format_word(dependent)} would leave the stack before it "
                    f"has its dependent {self._format_word(int(child))}."
                )
        due = oracle.find_due_arc(state, self._plan[oracle.TREE])
        system.apply_transition(state, move, NONE)
        rest = self._complete_with_oracle(state)
        if rest is not None and self.transition_count + 1 + len(rest) <= self._length:
            return None
        pair = f"{self._format_word(below)} and {self._format_word(top)}"
        if due != NONE:
            return f"The arc between {pair} is ready, and {TRANSITION_NAMES[move]} would part them."
        if move == SWAP:
            return f"There is no need to swap {pair} now."
        return f"Arcs cross here: {pair} must change places first."

    def _format_word(self, word: int) -> str:
        return f"“{self._sentence.forms[word - 1]}”" if word else "ROOT"


def _describe_illegal_transition(move: int, below: int) -> str:
    if move == SHIFT:
        return "The buffer is empty, so there is nothing to shift."
    if below == NONE:
        return f"{TRANSITION_NAMES[move]} needs two items on the stack."
    if move == SWAP:
        return "SWAP needs two words that are still in their original order."
    if move == system.LEFT_ARC:
        return "ROOT cannot be a dependent."
    return "ROOT takes its one dependent last, when the buffer is empty."


def build_partial_tree(sentence: Sentence, applied_steps: Sequence[Step]) -> Sentence:
    """Return the words of `sentence` with only the arcs that `applied_steps` have built."""
    words = [
        word._replace(upos=tagged.upos)
        for word, tagged in zip(
            provenance.clear_annotation(sentence).words, sentence.words, strict=True
        )
    ]
    for step in applied_steps:
        if step.arc:
            head, dependent = step.arc
            words[dependent - 1] = words[dependent - 1]._replace(
                head=str(head), deprel=step.label or "_"
            )
    return Sentence.from_rows(words, layout=sentence.layout)
