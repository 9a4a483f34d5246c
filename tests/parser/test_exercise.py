from itertools import product

import pytest

from annotator.parser.transitions.exercise import TransitionExercise
from annotator.parser.transitions.system import TRANSITION_NAMES
from tests.gui.parsing.helpers import make_parsed_sentence


@pytest.mark.parametrize(
    ("forms", "heads", "min_count"), [("I saw him", [2, 0, 2], 2), ("a b c", [3, 0, 2], 1)]
)
def test_exercise_accepts_exactly_the_shortest_sequences(forms, heads, min_count):
    sentence = make_parsed_sentence(forms, heads, "x x x")
    shortest = len(TransitionExercise(sentence).get_steps())
    accepted = [()]
    for _ in range(shortest):
        tried = [(*made, move) for made, move in product(accepted, TRANSITION_NAMES)]
        accepted = []
        for moves in tried:
            exercise = TransitionExercise(sentence)
            if not any(exercise.try_transition(move) for move in moves):
                accepted.append(moves)
                arcs = {step.arc[::-1] for step in exercise.get_steps() if step.arc}
                assert arcs == set(enumerate(heads, 1))
    assert len(accepted) >= min_count
    assert shortest == 6 + 2 * accepted[0].count("SWAP")
