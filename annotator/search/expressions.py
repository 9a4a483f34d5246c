"""Regular expressions from user input, with limits on their size and matching time."""

import re

lazy import regex

from annotator.runtime.errors import InputError

TIMEOUT_SECONDS = 1.0
MAX_EXPANDED_LENGTH = 100_000
"""The limit on an expression's length after counted repetitions are unrolled."""

_PCRE_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^]])*\]|\{(\d+)(?:,\d*)?\}|.", re.DOTALL)
_OCAML_TOKEN = re.compile(r"\[\^?\]?[^]]*\]|\\.|[*+?]+|.", re.DOTALL)


class Expression:
    """A compiled expression that raises `InputError` on catastrophic backtracking."""

    def __init__(self, source: str, ignore_case: bool = False) -> None:
        self.source = source
        if _measure_expanded_length(source) > MAX_EXPANDED_LENGTH:
            raise InputError(
                "the counted repetitions of the regular expression expand to more than "
                f"{MAX_EXPANDED_LENGTH:,} characters; use * or + instead"
            )
        try:
            self._compiled = regex.compile(source, regex.IGNORECASE if ignore_case else 0)
        except (regex.error, RecursionError) as error:
            raise InputError(f"bad regular expression: {error}") from error

    def fullmatch(self, value: str) -> bool:
        try:
            return bool(self._compiled.fullmatch(value, concurrent=True, timeout=TIMEOUT_SECONDS))
        except TimeoutError as error:
            raise self._make_timeout_error() from error

    def find_spans(self, text: str) -> list[tuple[int, int]]:
        try:
            matches = self._compiled.finditer(text, concurrent=True, timeout=TIMEOUT_SECONDS)
            return [match.span() for match in matches if match.end() > match.start()]
        except TimeoutError as error:
            raise self._make_timeout_error() from error

    def _make_timeout_error(self) -> InputError:
        return InputError(
            f"the regular expression {self.source} exceeded the {TIMEOUT_SECONDS:g} s timeout on "
            "one value; remove any nested repetition"
        )


def translate_ocaml_regex(source: str) -> str:
    r"""Translate the syntax of OCaml's Str, which Grew uses in `re"…"`.

    Groups and alternatives are `\(`, `\)` and `\|`. Unescaped, these and braces are literal. The
    only other escapes are `\b` and back references, so `\d` is the letter d.
    """
    return _OCAML_TOKEN.sub(lambda match: _translate_ocaml_token(match[0]), source)


def _translate_ocaml_token(token: str) -> str:
    if token[0] in "*+?":  # Stacked operators compose: `+?` is `*`, not a lazy `+`.
        return token[0] if len(set(token)) == 1 else "*"
    if token[0] == "[" and len(token) > 1:
        return "[" + re.sub(r"[][\\]", r"\\\g<0>", token[1:-1]) + "]"
    if token[0] == "\\" and len(token) > 1:
        if token[1] in "(|)":
            return token[1]
        return token if token[1] in "b123456789" else re.escape(token[1])
    return token if token in ".^$[" else re.escape(token)


def _measure_expanded_length(source: str) -> int:
    """The `regex` module allocates memory in proportion to this length."""
    group_lengths, atom_length = [0], 0
    for match in _PCRE_TOKEN.finditer(source):
        if match[1]:
            added_length = atom_length * (max(int(match[1][:12]), 1) - 1)
            group_lengths[-1] += added_length
            atom_length += added_length
        elif match[0] == "(":
            group_lengths.append(0)
        else:
            atom_length = group_lengths.pop() if match[0] == ")" and group_lengths[1:] else 1
            group_lengths[-1] += atom_length
    return sum(group_lengths)
