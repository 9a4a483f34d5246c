"""The arcs that are compatible with the pins of a sentence."""

import numpy as np
from numpy.typing import NDArray

from annotator.parser.example import Example
from annotator.parser.options import MAX_WORDS
from annotator.parser.vocabulary import Vocabulary
from annotator.treebank import tree


def get_unparsable_reason(example: Example) -> str | None:
    """Return why no tree exists for the words and pins of `example`, or None."""
    if not example.forms:
        return "it has no words that can be read"
    if len(example.forms) > MAX_WORDS:
        return f"it has {len(example.forms):,} words, and the parser takes {MAX_WORDS} at most"
    if any(example.cells):
        if any(cells.get("head") == "_" for cells in example.cells):
            return "no tree can keep a head that is pinned empty"
        for problem in tree.find_problems(example.heads):
            if problem.kind != "missing-head":
                return f"no tree can keep its pinned arcs, which have {problem.message}"
    return None


def compute_allowed_arcs(example: Example, vocabulary: Vocabulary) -> NDArray[np.bool_]:
    """Return [dependent, head], with the root at 0. The allowed arcs always contain a tree."""
    heads = example.heads
    allowed = ~np.eye(len(heads) + 1, dtype=np.bool_)
    allowed[0, 0] = True
    # A pinned label may tell whether its word is the root.
    on_root, off_root = vocabulary.indices["root"], vocabulary.indices["inner"]
    unattached = {
        n: example.cells[n - 1].get("deprel") for n, h in enumerate(heads, 1) if h is None
    }
    if 0 not in heads:
        root_words = [
            word for word, label in unattached.items() if label in on_root and label not in off_root
        ]
        non_root_words = [
            word for word, label in unattached.items() if label in off_root and label not in on_root
        ]
        if root_words:
            heads[root_words[0] - 1] = 0
        elif len(non_root_words) < len(unattached):
            allowed[non_root_words, 0] = False
    if 0 in heads:
        allowed[1:, 0] = False
    for word, head in enumerate(heads, 1):
        if head is not None:
            allowed[tree.get_ancestors(heads, word), word] = False
    for word, head in enumerate(heads, 1):
        if head is not None:
            allowed[word] = False
            allowed[word, head] = True
    return allowed
