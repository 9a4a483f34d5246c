"""Separates the problems introduced by an edit from those that the sentence already had."""

from collections import Counter
from collections.abc import Callable, Sequence

from annotator.treebank.sentence import Sentence
from annotator.validation.checker import CROSS_SENTENCE_KINDS
from annotator.validation.problem import UNFINISHED, Problem


def find_new_problems(
    sentence: Sentence,
    problems: Sequence[Problem],
    origins: Sequence[Sentence] | None,
    check: Callable[[Sentence], Sequence[Problem]],
) -> frozenset[Problem]:
    """Return the `problems` that none of `origins` had. `origins` is None if unedited."""
    if origins is None or not problems or sentence in origins:
        return frozenset()
    old = Counter(
        _get_problem_key(origin, problem) for origin in origins for problem in check(origin)
    )
    kept_its_id = any(origin.sent_id == sentence.sent_id for origin in origins)
    new = set()
    for problem in problems:
        identity = _get_problem_key(sentence, problem)
        old[identity] -= 1
        if not kept_its_id if problem.kind in CROSS_SENTENCE_KINDS else old[identity] < 0:
            new.add(problem)
    return frozenset(new)


def _get_problem_key(sentence: Sentence, problem: Problem) -> tuple[str, str]:
    """Key a problem by kind and form, because word numbers shift after a tokenization edit."""
    has_form = problem.word and problem.kind != UNFINISHED
    return problem.kind, next(
        (r.form for r in sentence.rows if has_form and r.id == problem.node), ""
    )
