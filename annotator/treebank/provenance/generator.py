"""Treat a file that begins `# generator = UDPipe` as parser output, without changing its bytes.

The reader marks each unmarked tree `parsed`, so that the provenance stays with a sentence that
leaves the file. The marks have no checksum: the file may have been corrected in another tool, so
the parser keeps every cell. The writer omits the marks that the header implies.
"""

import re
from collections.abc import Sequence

from annotator.treebank.provenance.status import PARSED, get_status, with_status
from annotator.treebank.sentence import Sentence

_HEADER_KEY, _CONSUMED_KEY = "generator", "original_generator"
_PARSER_NAME = re.compile(
    r"udpipe|stanza|spacy|trankit|core\s*nlp|turku|supar|diaparser|udify|machamp|hopsparser"
    r"|nlp-?cube|lambo|combo|latinpipe|maltparser|\bparser\b",
    re.IGNORECASE,
)
_ANY_HEAD = re.compile(r"^[0-9]+(?:\t[^\t\n]*){5}\t[0-9]", re.MULTILINE)


def get_generator_name(first: Sentence, key: str = _HEADER_KEY) -> str | None:
    """Return the parser that the header of a file's `first` sentence names, if any."""
    generator = first.meta(key)
    if not (generator and _PARSER_NAME.search(generator)):
        return None
    return "_".join(generator.partition(",")[0].split()[:2])


def mark_generated(sentence: Sentence, parser_name: str, is_first: bool) -> Sentence:
    """Return `sentence` with the marks that the header of its file implies."""
    if is_first:
        sentence = _rename_header(sentence, _HEADER_KEY, _CONSUMED_KEY)
    if get_status(sentence) or not _ANY_HEAD.search(sentence.source):
        return sentence
    return with_status(sentence, PARSED).with_meta("parser", parser_name)


def has_consumed_header(first: Sentence) -> bool:
    return get_generator_name(first, _CONSUMED_KEY) is not None


def omit_implied_marks(sentences: Sequence[Sentence]) -> Sequence[Sentence]:
    """Invert `mark_generated` if reading the result gives `sentences` again."""
    parser_name = get_generator_name(sentences[0], _CONSUMED_KEY)
    if parser_name is None:
        return sentences
    unmarked = []
    has_implied_marks = False
    for index, sentence in enumerate(sentences):
        plain = _rename_header(sentence, _CONSUMED_KEY, _HEADER_KEY) if index == 0 else sentence
        if get_status(sentence) == PARSED and sentence.meta("parser") == parser_name:
            stripped = with_status(plain, None)
            if mark_generated(stripped, parser_name, index == 0) == sentence:
                plain, has_implied_marks = stripped, True
        if mark_generated(plain, parser_name, index == 0) != sentence:
            return sentences
        unmarked.append(plain)
    has_trees = any(_ANY_HEAD.search(sentence.source) for sentence in sentences)
    return unmarked if has_implied_marks or not has_trees else sentences


def _rename_header(sentence: Sentence, old_key: str, new_key: str) -> Sentence:
    pattern = re.compile(rf"^(#\s*){old_key}(?=\s*=)")
    return sentence.with_comments(pattern.sub(rf"\1{new_key}", c) for c in sentence.comments)
