"""Character normalization and character classes for the tokenizer's features."""

import unicodedata
from functools import lru_cache

import regex

_TYPOGRAPHY = dict(zip("’‘ʼ´“”„«»‐‑", '\'\'\'\'"""""--', strict=True))
_UNSPACED = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]")
_SCRIPTS = {
    "H": regex.compile(r"\p{Han}"),
    "h": regex.compile(r"\p{Hiragana}"),
    "k": regex.compile(r"[\p{Katakana}ー]"),
    "t": _UNSPACED,
}
MARK = "m"


@lru_cache(maxsize=1 << 16)
def fold_character(character: str) -> str:
    """Lowercase `character`; map typographic quotes to ASCII, digits to 0 and spaces to U+0020."""
    if character.isspace():
        return " "
    if character.isdecimal():
        return "0"
    return _TYPOGRAPHY.get(character) or character.lower()[0]


def fold_text(text: str) -> str:
    """Fold `text` except for its digits. The length is unchanged, so offsets remain valid."""
    return "".join(c if c.isdecimal() else fold_character(c) for c in text)


@lru_cache(maxsize=1 << 16)
def classify_character(character: str) -> str:
    """Return a letter's case or script, `0` for a digit, or the folded punctuation mark."""
    category = unicodedata.category(character)
    if category[0] == "M" or category == "Cf":
        return MARK
    if category[0] != "L":
        return fold_character(character)
    if category in ("Lu", "Lt", "Ll"):
        return "a" if category == "Ll" else "A"
    return next((name for name, script in _SCRIPTS.items() if script.match(character)), "o")


def get_word_shape(form: str) -> str:
    """Return the character classes of `form` without repeats: `McCain's` is `AaAa'a`."""
    classes = [classify_character(c) for c in form[:24]]
    return "".join(c for i, c in enumerate(classes) if not i or c != classes[i - 1])[:6]
