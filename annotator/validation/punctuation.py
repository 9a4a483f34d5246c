"""Attach punctuation by UD's guidelines for `punct`."""

import unicodedata
from collections.abc import Sequence

from annotator.treebank import tree
from annotator.treebank.edits import cell_edits
from annotator.treebank.enhanced import get_base_relation
from annotator.treebank.errors import EditRefused
from annotator.treebank.sentence import Row, Sentence

# UD forbids attaching punctuation to these relations if a content word is available.
_FUNCTION_RELATIONS = {"aux", "cop", "case", "mark", "cc", "det", "clf", "fixed", "goeswith"}
_CLOSING_MARKS = {
    marks[0]: tuple(marks[1:])
    for marks in '() [] {} «» »« “” „“” ‘’ "" ¿? ¡! （） 「」 『』 《》'.split()  # noqa: SIM905
}


def is_punctuation(word: Row) -> bool:
    return get_base_relation(word.deprel) == "punct" or word.upos == "PUNCT"


def fix_punctuation(sentence: Sentence) -> Sentence:
    """Attach the punctuation that has no head, is an extra root or causes non-projectivity."""
    words, heads = sentence.words, list(sentence.heads)
    unattached = _find_unattached_punctuation(words, heads)
    roots = [root for root in tree.get_roots(heads) if root not in unattached]
    for mark in unattached:
        heads[mark - 1] = roots[0] if roots else None
    if not tree.is_tree(heads):
        raise EditRefused("finish the tree first")
    for mark in unattached:
        heads[mark - 1] = None
    marks = sorted({*unattached, *_find_nonprojective_punctuation(words, heads)})
    if not marks:
        raise EditRefused("all punctuation is attached, and none makes this tree non-projective")
    for mark in marks:
        heads[mark - 1] = None
    for mark in marks:
        fallback = sentence.heads[mark - 1] or roots[0]
        candidates = _list_candidate_heads(words, heads, mark) or [fallback]
        heads[mark - 1] = min(
            candidates, key=lambda head: _score_attachment(words, heads, mark, head)
        )
    moved = [mark for mark in marks if heads[mark - 1] != sentence.heads[mark - 1]]
    if not moved:
        raise EditRefused("no other head would make this punctuation projective")
    cells: dict[tuple[int | str, str], str] = {(m, "head"): str(heads[m - 1]) for m in moved}
    for mark in unattached:
        if get_base_relation(words[mark - 1].deprel) != "punct":
            cells[mark, "deprel"] = "punct"
    return cell_edits.set_cells(sentence, cells)


def _find_unattached_punctuation(words: Sequence[Row], heads: tree.Heads) -> list[int]:
    """Return the punctuation without a head, and that on 0 unless it is the only root."""
    marks = [
        number
        for number, word in enumerate(words, 1)
        if not heads[number - 1] and (is_punctuation(word) or _is_untagged_punctuation(word))
    ]
    roots = tree.get_roots(heads)
    return [m for m in marks if m != roots[0]] if roots and set(roots) <= set(marks) else marks


def _is_untagged_punctuation(word: Row) -> bool:
    return word.upos == "_" and all(unicodedata.category(c)[0] == "P" for c in word.form)


def _find_enclosed_words(words: Sequence[Row], mark: int) -> range:
    """Return the words between `mark` and its matching bracket or quotation mark, if any."""
    open_marks: list[int] = []
    for number, word in enumerate(words, 1):
        if open_marks and word.form in _CLOSING_MARKS[words[open_marks[-1] - 1].form]:
            opener = open_marks.pop()
            if mark in (opener, number):
                return range(opener + 1, number)
        elif word.form in _CLOSING_MARKS:
            open_marks.append(number)
    return range(0)


def _find_nonprojective_punctuation(words: Sequence[Row], heads: tree.Heads) -> list[int]:
    """Return the punctuation that is non-projective or lies in a gap without its head."""
    found = set()
    for word, causes in tree.find_non_projective(heads).items():
        found |= {word, *(cause for cause in causes if heads[cause - 1] not in causes)}
    return sorted(n for n in found if is_punctuation(words[n - 1]) and heads[n - 1])


def _score_attachment(
    words: Sequence[Row], heads: tree.Heads, mark: int, head: int
) -> tuple[bool, int, bool]:
    tried = [head if word == mark else old for word, old in enumerate(heads, 1)]
    on_function_word = get_base_relation(words[head - 1].deprel) in _FUNCTION_RELATIONS
    return (
        mark in _find_nonprojective_punctuation(words, tried),
        len(tree.find_non_projective(tried)),
        on_function_word,
    )


def _list_candidate_heads(words: Sequence[Row], heads: tree.Heads, mark: int) -> list[int]:
    """Return the heads of the phrases adjacent to `mark`, best first.

    Punctuation attaches to the subordinate phrase, and a bracket to the phrase on its inner side.
    """
    own = tree.get_descendants(heads, mark)
    content = [
        number
        for number, word in enumerate(words, 1)
        if not (is_punctuation(word) or number in own or heads[number - 1] is None)
    ]
    enclosed = _find_enclosed_words(words, mark)
    enclosed_heads = [n for n in content if n in enclosed and heads[n - 1] not in enclosed]
    neighbours = [n for n in content if n < mark][-1:], [n for n in content if n > mark][:1]
    left, right = (
        [n for word in side for n in (word, *tree.get_ancestors(heads, word)) if n in content][::-1]
        for side in neighbours
    )
    shared = [n for n in left if n in right]
    before = [n for n in left if n not in shared]
    after = [n for n in right if n not in shared]
    closes = unicodedata.category(words[mark - 1].form[0]) in ("Pe", "Pf")
    return enclosed_heads[:1] + (before + after if closes else after + before) + shared[::-1]
