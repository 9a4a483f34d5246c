"""Grew lexicons (https://grew.fr/doc/rule/): tab-separated tables that parametrize a rule."""

import unicodedata
from collections.abc import Sequence
from itertools import count

from annotator.runtime.errors import InputError
from annotator.search.lexer import TokenStream

DECLARATION_KEYWORDS = ("rule", "strat", "package", "import", "include")

type Entry = dict[str, str]


class Lexicon:
    """The first line of `text` names the fields. Blank lines and `%` comments are skipped."""

    def __init__(self, text: str) -> None:
        lines = (line.strip(" \r") for line in unicodedata.normalize("NFC", text).split("\n"))
        rows = [line.split("\t") for line in lines if line.strip() and not line.startswith("%")]
        self.fields = rows[0] if rows else []
        for row in rows:
            if len(row) != len(self.fields):
                raise InputError(
                    f"the lexicon entry “{' '.join(row)}” has {len(row)} tab-separated fields, "
                    f"expected {len(self.fields)}"
                )
        self.entries = [dict(zip(self.fields, row, strict=True)) for row in rows[1:]]
        self._indexes: dict[tuple[str, ...], dict[tuple[str | None, ...], list[Entry]]] = {}

    def find_entries(self, fields: tuple[str, ...], values: Sequence[str | None]) -> list[Entry]:
        """Return the entries that have `values` in `fields`."""
        if fields not in self._indexes:
            index = self._indexes[fields] = {}
            for entry in self.entries:
                index.setdefault(tuple(entry[field] for field in fields), []).append(entry)
        return self._indexes[fields].get(tuple(values), [])


def read_inline_lexicons(tokens: TokenStream) -> dict[str, Lexicon]:
    """Return the `#BEGIN name … #END` lexicons that follow the current rule or request."""
    lexicons = {}
    depth = 0
    for offset in count():
        token = tokens.peek_token(offset)
        depth += (token.text == "{") - (token.text == "}")
        if token.kind == "end" or (depth <= 0 and token.text in DECLARATION_KEYWORDS):
            break
        if token.kind == "lexicon":
            header, _, body = token.text.removesuffix("#END").partition("\n")
            try:
                lexicons[header.removeprefix("#BEGIN").strip()] = Lexicon(body)
            except InputError as error:
                raise tokens.make_error(str(error), token) from error
    return lexicons


def skip_inline_lexicons(tokens: TokenStream) -> None:
    while tokens.peek_token().kind == "lexicon":
        tokens.take_token()
