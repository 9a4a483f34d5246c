"""Add the multiword tokens that a sentence's `# text` shows and its lines lack."""

from collections.abc import Collection, Sequence

from annotator.treebank.edits.cell_edits import set_meta
from annotator.treebank.edits.word_edits import make_multiword
from annotator.treebank.sentence import Row, Sentence

type Multiword = tuple[str, tuple[str, ...]]
"""A token and its words, in lower case."""

_MAX_WORD_COUNT = 4


def list_multiwords(sentence: Sentence) -> list[Multiword]:
    return [
        (row.form.lower(), tuple(f.lower() for f in sentence.forms[row.span[0] - 1 : row.span[1]]))
        for row in sentence.rows
        if row.is_range
    ]


def add_missing_multiwords(sentence: Sentence, known: Collection[Multiword]) -> Sentence:
    """Add a token wherever `# text` contracts several words, or spells one of `known`.

    `# text` never changes. Return `sentence` itself unless all of its text is then accounted for.
    """
    text = sentence.meta("text")
    spans = _align_tokens(sentence.tokens, text, known) if text else None
    if not (text and spans):
        return sentence
    for first, last, form in spans:
        sentence = make_multiword(sentence, first, last, form)
    # Setting a different text derives SpaceAfter from it.
    return set_meta(sentence.with_meta("text", "_"), "text", text)


def _align_tokens(
    tokens: Sequence[Row], text: str, known: Collection[Multiword]
) -> list[tuple[int, int, str]] | None:
    """Return (first word, last word, form) for each missing token, or None without an alignment."""
    spans: list[tuple[int, int, str]] = []
    rest, index = text.strip(), 0
    while index < len(tokens):
        count, length = _match_multiword(tokens[index:], rest, known)
        if count:
            spans.append((int(tokens[index].id), int(tokens[index + count - 1].id), rest[:length]))
        elif rest.startswith(tokens[index].form):
            count, length = 1, len(tokens[index].form)
        else:
            return None
        rest, index = rest[length:].lstrip(), index + count
    return None if rest else spans


def _match_multiword(
    tokens: Sequence[Row], text: str, known: Collection[Multiword]
) -> tuple[int, int]:
    """Return the word count and length of a multiword token at the start of `text`, or zeros."""
    chunk = text.split(maxsplit=1)[0] if text else ""
    counts = [
        count
        for count in range(2, min(_MAX_WORD_COUNT, len(tokens)) + 1)
        if all(token.is_word and any(map(str.isalpha, token.form)) for token in tokens[:count])
    ]
    lengths = [n for n in range(len(chunk), 0, -1) if not chunk[n : n + 1].isalnum()]
    for count in reversed(counts):
        words = tuple(token.form.lower() for token in tokens[:count])
        for length in lengths:
            if (chunk[:length].lower(), words) in known:
                return count, length
    if _spells_chunk(tokens, text, len(chunk)):
        return 0, 0
    # An unknown contraction is the chunk's letters, if the next token follows right after them.
    for count in counts:
        for length in reversed(lengths):
            rest = text[length:].lstrip()
            is_followed = rest.startswith(tokens[count].form) if count < len(tokens) else not rest
            if is_followed:
                return count, length
    return 0, 0


def _spells_chunk(tokens: Sequence[Row], text: str, length: int) -> bool:
    """Return whether `tokens` begin with the first `length` characters of `text`, or with more."""
    spelled = ""
    for token in tokens:
        spelled += token.form
        if len(spelled) >= length:
            break
    return len(spelled) >= length and text.startswith(spelled)
