"""Structural checks: empty cells, tree well-formedness and non-projective arcs."""

from collections.abc import Collection, Iterable, Iterator

from annotator.treebank import tree
from annotator.treebank.completion import find_missing_cells
from annotator.treebank.sentence import Sentence
from annotator.validation.problem import NON_PROJECTIVE, UNFINISHED, Problem, Severity
from annotator.validation.punctuation import is_punctuation

_CELL_NAMES = {"head": "head", "deprel": "label"}


def find_tree_problems(
    sentence: Sentence, required: Collection[str], severity: Severity
) -> Iterator[Problem]:
    """Yield one problem for all empty cells in `required` columns, and one per tree error."""
    words = sentence.words
    missing = find_missing_cells(sentence, required)
    if incomplete := sorted({word for numbers in missing.values() for word in numbers}):
        parts = [
            f"no {_CELL_NAMES.get(column, column.upper())} on "
            + ("any word" if len(numbers) == len(words) else quote_words(sentence, numbers))
            for column, numbers in missing.items()
        ]
        message = f"Unfinished: {'; '.join(parts)}."
        yield Problem(UNFINISHED, severity, message, str(incomplete[0]), tuple(incomplete))
    for error in tree.find_problems(sentence.heads):
        if error.kind != "missing-head":
            reported = error.words[-1:] if error.kind == "several-roots" else error.words[:1]
            node = str(reported[0]) if reported else None
            yield Problem(error.kind, severity, f"Not a tree: {error.message}.", node, error.words)


def find_nonprojective_arcs(sentence: Sentence) -> Iterator[Problem]:
    words = sentence.words
    for word, causes in tree.find_non_projective(sentence.heads).items():
        row = words[word - 1]
        punctuation = is_punctuation(row) or all(is_punctuation(words[c - 1]) for c in causes)
        message = (
            f"The {row.deprel} arc from “{words[int(row.head) - 1].form}” to “{row.form}” is "
            f"non-projective{', only because of punctuation' if punctuation else ''}: "
            f"it passes over {quote_words(sentence, causes)}."
        )
        yield Problem(NON_PROJECTIVE, "info", message, row.id, causes, punctuation)


def quote_words(sentence: Sentence, numbers: Iterable[int], max_count: int = 5) -> str:
    words = sentence.words
    forms = [f"“{words[number - 1].form}”" for number in numbers]
    more = len(forms) - max_count
    return ", ".join(forms[:max_count]) + (f" and {more} more" if more > 0 else "")
