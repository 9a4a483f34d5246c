"""Sentences to and from `conllu.TokenList`, the type that other Python tools exchange."""

from conllu.exceptions import ParseException
from conllu.models import Metadata, Token, TokenList
from conllu.parser import DEFAULT_FIELD_PARSERS
from conllu.serializer import serialize_field

from annotator.runtime.errors import InputError
from annotator.treebank.columns import COLUMNS, PLAIN, Row
from annotator.treebank.sentence import Sentence

_LEGACY_FIELD_NAMES = {"upostag": "upos", "xpostag": "xpos"}


def to_tokenlist(sentence: Sentence) -> TokenList:
    """Return `sentence` as `conllu` would parse it, except where that would lose information.

    A cell that no dict can hold, such as MISC with a repeated key, stays a string. A free or
    repeated comment becomes a key of the metadata, with the value None.
    """
    if sentence.fault:
        raise InputError(f"an unreadable sentence has no tokens: {sentence.fault}")
    metadata = Metadata()
    for comment in sentence.comments:
        key, _, value = (part.strip() for part in comment[1:].partition("="))
        if value and key not in metadata:
            metadata[key] = value
        else:
            metadata[comment[1:].strip()] = None
    extras = [name.lower() for name in sentence.layout.extras]
    tokens = [
        Token(
            {name: _parse_cell(name, cell) for name, cell in zip(COLUMNS, row[:10], strict=True)}
            | dict(zip(extras, row.extra, strict=True))
        )
        for row in sentence.rows
    ]
    return TokenList(tokens, metadata)


def from_tokenlist(tokens: TokenList) -> Sentence:
    """Convert `tokens`. A missing field is `_`; an additional one is a CoNLL-U Plus column."""
    table = [
        {
            _LEGACY_FIELD_NAMES.get(name, name): serialize_field(value) or "_"
            for name, value in token.items()
        }
        for token in tokens
    ]
    extras = list(dict.fromkeys(name for cells in table for name in cells if name not in COLUMNS))
    rows = [
        Row(str(number), extra=tuple(cells.get(name, "_") for name in extras)).with_cells(
            **{name: cells[name] for name in COLUMNS if name in cells}
        )
        for number, cells in enumerate(table, 1)
    ]
    comments = [
        (f"# {key}" if value is None else f"# {key} = {value}").rstrip(" ").replace("\n", " ")
        for key, value in tokens.metadata.items()
        if key != "global.columns"
    ]
    sentence = Sentence.from_rows(rows, comments, PLAIN.with_columns(map(str.upper, extras)))
    if sentence.fault:
        raise InputError(sentence.fault, line=sentence.fault_line + 1)
    return sentence


def _parse_cell(name: str, cell: str) -> object:
    if name not in DEFAULT_FIELD_PARSERS:
        return cell
    try:
        value = DEFAULT_FIELD_PARSERS[name]([cell], 0)
        return value if serialize_field(value) == cell else cell
    except ParseException:
        return cell
