"""Rule-based tokenization. A learned tokenizer uses it as a prior and learns the exceptions."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import regex
from numpy.typing import NDArray

Spans = NDArray[np.int64]
"""Tokens as [token, 2]: the offset of the first character, and of the one after the last."""

SPACE = r"\s\x1c-\x1f"  # What str.isspace() accepts; regex's \s alone lacks the last four.
# Tone letters and the raised colon count as symbols in Unicode, but are parts of words.
_TONES = r"\u02c2-\u02ff\ua700-\ua721\ua789\ua78a"
_ATTACHED = r"\p{M}\p{Cf}\p{Emoji_Modifier}"
_URL_CHARACTER = rf"[^{SPACE}<>\"“”«»()\p{{Han}}\u3001-\u30ff\uff01-\uff1f]"
_URL_BRACKETS = rf"\({_URL_CHARACTER}{{0,200}}+\)"
# Country codes that are also frequent words ("it", "in", "is", "no", "se") need a path after them.
_TOP_LEVEL_DOMAIN = (
    "(?:com|org|net|edu|gov|info|io|eu|uk|fr|de|ru|cz|nl|pl|br|ch|cn|jp|kr|fi|dk|gr|hu|pt|ro|ua|tr"
    "|bg|hr|sk|lv|lt|nz|mx|il|ir|vn|tw)"
)
_ADDRESS = (
    rf"(?:[a-z]{{3,6}}://|www\.)(?:{_URL_CHARACTER}|{_URL_BRACKETS})*"
    rf"(?:{_URL_BRACKETS}|(?={_URL_CHARACTER})[\w/=#])"
    r"|(?<![A-Za-z0-9_])[A-Za-z0-9_][A-Za-z0-9_.+-]{0,63}+@[A-Za-z0-9-]++(?:\.[A-Za-z0-9-]++)+"
    r"|(?<![\w.-])[A-Za-z0-9][A-Za-z0-9-]{2,62}+(?:\.[a-z0-9-]{1,63}+){0,3}"
    rf"\.(?:{_TOP_LEVEL_DOMAIN}(?![\w'’-])|[a-z]{{2}}(?=/\w))(?:/(?:[!-~]*[A-Za-z0-9/=#])?)?"
)
# Titles and scholarly Latin that many languages share and that a small treebank does not attest.
_ABBREVIATION = (
    r"(?:Mrs?|Ms|Messrs|Mme|Mlle|Drs?|Prof|Rev|Fr|Sr|Sra|Jr|St|Mt|Gen|Col|Maj|Capt|Lt|Sgt|Adm|Gov"
    r"|Sen|Pres|Figs?|Eqs?|Vol|vs|cf|viz|pp|approx|(?<=\bet\s)al|i\.e|e\.g|[ap]\.m"
    r"|(?:\p{Lu}\.){1,5}\p{Lu})\.(?![.\w])"
)
_ADDRESS_PATTERN = regex.compile(_ADDRESS)
_ADDRESS_HINT = regex.compile(r"://|@|\.[a-z]{2}|www\.")
ABBREVIATION_PATTERN = regex.compile(rf"(?<![\w.]){_ABBREVIATION}")
_TITLE = regex.compile(r"(?:Mrs?|Ms|Messrs|Mme|Mlle|Drs?|Prof|Rev|Sra|Capt|Sgt|Gov|vs|cf)\.")
_TERMINAL = regex.compile(r"[\p{Sentence_Terminal}…]+")
_CLOSER = regex.compile(r"[\p{Pe}\p{Pf}\"']+")
_PAUSE = regex.compile(r"[,;:，、；：]")
_NON_SPACE = regex.compile(rf"[^{SPACE}]+")


@lru_cache(maxsize=8)
def _compile_token_pattern(word_characters: str) -> regex.Pattern[str]:
    extra = "".join(f"\\U{ord(c):08x}" for c in word_characters if not c.isspace())
    letter = rf"[[\p{{L}}\p{{N}}\p{{Co}}_{_ATTACHED}{_TONES}{extra}]--\p{{Han}}]"
    joint = r"(?<=\d)[.,:](?=\d)|(?<=[\p{L}\p{M}])['’·״׳](?=\p{L})"
    return regex.compile(
        rf"(?V1){_ADDRESS}|{_ABBREVIATION}|{letter}++(?:(?:{joint}){letter}++)*"
        rf"|[.!?]+[{_ATTACHED}]*|\p{{RI}}{{2}}|(\p{{P}})\1*[{_ATTACHED}]*"
        rf"|[^{SPACE}](?:\u200d[^{SPACE}]|[{_ATTACHED}])*"
    )


def _find_spans(pattern: regex.Pattern[str], text: str) -> Spans:
    return np.array([m.span() for m in pattern.finditer(text)], dtype=np.int64).reshape(-1, 2)


def split_tokens_by_rule(text: str, word_characters: str = "") -> Spans:
    """Split off punctuation; keep numbers, addresses, tone marks and `word_characters` whole."""
    return _find_spans(_compile_token_pattern(word_characters), text)


def find_addresses(text: str) -> Spans:
    """Return the spans of the web and e-mail addresses in `text`."""
    return _find_spans(_ADDRESS_PATTERN, text if _ADDRESS_HINT.search(text) else "")


def find_abbreviations(text: str) -> Spans:
    """Return the spans of common abbreviations, each including its final period."""
    return _find_spans(ABBREVIATION_PATTERN, text)


def split_at_spaces(text: str) -> Spans:
    """Split at white space only."""
    return _find_spans(_NON_SPACE, text)


def mark_sentence_ends_by_rule(
    forms: Sequence[str], spaced: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Mark each terminal mark, or the last closing quote after it, unless lowercase follows."""
    ends = np.zeros(len(forms), dtype=np.bool_)
    terminals = {form for form in set(forms) if _TERMINAL.fullmatch(form)}
    for stop in (i for i, form in enumerate(forms) if form in terminals):
        before = forms[stop - 1] if stop else ""
        if forms[stop] == "." and len(before) == 1 and before.isupper():
            continue  # An initial.
        last = stop
        while last + 1 < len(forms) and not spaced[last] and _CLOSER.fullmatch(forms[last + 1]):
            last += 1
        after = forms[last + 1] if last + 1 < len(forms) else ""
        continues = after[:1].islower() or after in terminals or _PAUSE.match(after)
        # No space follows the full-width terminal marks of Chinese and Japanese.
        ends[last] = (spaced[last] or forms[stop] >= "\u3000") and not continues
    return ends


def is_sentence_continued(following: str) -> bool:
    """Return whether the text after an abbreviation starts with a lowercase letter or a digit."""
    return following[:1].islower() or following[:1].isdecimal()


def is_abbreviation_period(word: str, following: str, is_unknown_word: bool) -> bool:
    """Return whether the period that ends `word` cannot end a sentence before `following`."""
    is_short_and_unknown = is_unknown_word and len(word) <= 4 and word[:-1].isalpha()
    is_abbreviation = is_short_and_unknown or ABBREVIATION_PATTERN.fullmatch(word)
    return bool(_TITLE.fullmatch(word) or (is_abbreviation and is_sentence_continued(following)))
