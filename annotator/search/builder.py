"""Generates Grew source from form fields, from a selected word, and from a text query."""

import re
from typing import NamedTuple

from annotator.runtime.errors import InputError
from annotator.search import features
from annotator.search.lexer import quote_string
from annotator.search.query import Mode, is_grew_request
from annotator.search.request_parser import is_bare
from annotator.treebank.sentence import Sentence

WORD_NODE, HEAD_NODE = "X", "H"

_PLAIN_NAME = re.compile(r"[A-Za-z0-9_]+")
_FEATURE_NAME = re.compile(r"\w+(?:-\w+)*(?:\[\w+\])?")


class WordFields(NamedTuple):
    """Constraints on one word. In a value, `|` separates alternatives and `*` is a wildcard."""

    form: str = ""
    lemma: str = ""
    upos: str = ""
    features: str = ""
    """`Name=Value`, `Name` or `!Name` items of FEATS or MISC, separated by `|` or spaces."""
    deprel: str = ""


def build_pattern(word: WordFields, head: WordFields) -> str:
    """Return a request that binds X to the word and, if `head` has constraints, H to its head."""
    clauses = [f"{WORD_NODE} [{_format_tests(word) or 'upos'}]"]
    if head_tests := _format_tests(head):
        clauses += [f"{HEAD_NODE} [{head_tests}]", f"{HEAD_NODE} -> {WORD_NODE}"]
    return "pattern { " + ";\n  ".join(clauses) + " }"


def get_example_fields(
    sentence: Sentence, word: int, is_arc: bool
) -> tuple[WordFields, WordFields]:
    """Return the fields that find words like `word`, or arcs like its incoming arc."""
    row, head = sentence.words[word - 1], sentence.heads[word - 1]
    if is_arc:
        head_tag = _escape_value(sentence.words[head - 1].upos) if head else ""
        fields = WordFields(upos=_escape_value(row.upos), deprel=_escape_value(row.deprel))
        return fields, WordFields(upos=head_tag)
    lemma = _escape_value(row.lemma)
    form = "" if lemma else _escape_value(row.form)
    return WordFields(form, lemma, _escape_value(row.upos)), WordFields()


def build_assignment(node: str, key: str, value: str) -> str:
    """Return the command that sets the feature `key` of `node`. An empty `value` deletes it."""
    key, value = key.strip(), value.strip()
    if not _FEATURE_NAME.fullmatch(key):
        raise InputError(f"expected a column, feature or MISC key such as Number, got “{key}”")
    key = key.lower() if key.lower() in features.WORD_COLUMNS else key
    if not value and key in ("form", "deprel"):
        raise InputError(f"{key.upper()} cannot be empty")
    return f"{node}.{key} = {_format_literal(value)}" if value else f"del_feat {node}.{key}"


def convert_to_request(text: str, mode: Mode, ignore_case: bool) -> str:
    """Return a request with explicit blocks that matches the words of the query `text`."""
    text = text.strip()
    if not text:
        return f"pattern {{ {WORD_NODE} [] }}"
    if is_grew_request(text, mode):
        ending = "\n}" if "%" in text else " }"  # A comment extends to the end of its line.
        return f"pattern {{ {text}{ending}" if is_bare(text) else text
    if mode == "regex":
        sources = [f"(?:{text})"]
    else:
        sources = [re.escape(part) for part in re.findall(r"\w+(?:['’-]\w+)*|\S", text)]
    sources[0] = ".*" + sources[0]
    sources[-1] += ".*"
    names = [WORD_NODE, *(f"{WORD_NODE}{number}" for number in range(2, len(sources) + 1))]
    clauses = [
        f"{name} [form={_format_regex(source)}{'i' * ignore_case}]"
        for name, source in zip(names, sources, strict=True)
    ]
    clauses += [f"{names[number - 1]} < {names[number]}" for number in range(1, len(names))]
    return f"pattern {{ {'; '.join(clauses)} }}"


def _format_tests(fields: WordFields) -> str:
    tests = [
        f"{key}={_format_alternatives(value.strip())}"
        for key, value in fields._asdict().items()
        if key != "features" and value.strip()
    ]
    for item in re.findall(r"[^\s|]+", fields.features):
        name, _, value = item.partition("=")
        if not _FEATURE_NAME.fullmatch(name if value else name.removeprefix("!")):
            raise InputError(f"expected Name=Value, Name or !Name, got “{item}”")
        tests.append(f"{name}={_format_alternatives(value)}" if value else name)
    return ", ".join(tests)


def _format_alternatives(text: str) -> str:
    """A backslash makes the next `|` or `*` literal."""
    values = []
    for alternative in re.findall(r"(?:\\.|[^|])+", text) or [text]:
        parts = re.findall(r"\\.|.", alternative.strip())
        if "*" in parts:
            source = "".join(".*" if part == "*" else re.escape(part[-1]) for part in parts)
            values.append(_format_regex(source))
        else:
            values.append(_format_literal("".join(part[-1] for part in parts)))
    return "|".join(values)


def _format_literal(value: str) -> str:
    return value if _PLAIN_NAME.fullmatch(value) else quote_string(value)


def _format_regex(source: str) -> str:
    """Grew's lexer halves doubled backslashes, and an unescaped slash ends the expression."""
    escapes = {"\\\\": "\\\\\\\\", "/": "\\/"}
    return "/" + re.sub(r"\\.|/", lambda match: escapes.get(match[0], match[0]), source) + "/"


def _escape_value(cell: str) -> str:
    return "" if cell == "_" else re.sub(r"[\\|*]", r"\\\g<0>", cell)
