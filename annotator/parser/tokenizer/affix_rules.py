"""Affix rules, which split multiword tokens that the training data does not contain."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from annotator.parser.tokenizer.characters import classify_character
from annotator.parser.tokenizer.linear import Examples, hash_templates, hash_text

type Words = tuple[str, ...]

_PRIOR = -1.5


class AffixRule(NamedTuple):
    """Replaces a token's prefix and suffix. A tab in a replacement separates two words."""

    prefix: str
    new_prefix: str
    suffix: str
    new_suffix: str

    def get_stem(self, token: str) -> str:
        return token[len(self.prefix) : len(token) - len(self.suffix)]

    def split_token(self, token: str) -> Words:
        return tuple(f"{self.new_prefix}{self.get_stem(token)}{self.new_suffix}".split("\t"))

    def is_splitting_beside(self, token: str, characters: set[str]) -> bool:
        return any({a[-1], b[0]} & characters for a, b in pairwise(self.split_token(token)))

    def get_host_word(self, token: str) -> str:
        """Return the word that contains the stem."""
        return self.split_token(token)[self.new_prefix.count("\t")]


class RuleIndex:
    def __init__(self, rules: Iterable[AffixRule]) -> None:
        self._rules: dict[str, dict[str, list[AffixRule]]] = {}
        for rule in rules:
            self._rules.setdefault(rule.prefix, {}).setdefault(rule.suffix, []).append(rule)

    def find_matching_rules(self, token: str) -> Iterator[AffixRule]:
        for cut in range(min(len(token), 7)):
            if by_suffix := self._rules.get(token[:cut]):
                for stop in range(max(cut + 1, len(token) - 9), len(token) + 1):
                    yield from by_suffix.get(token[stop:], ())


def derive_rule(token: str, words: Words) -> AffixRule | None:
    """Return the rule whose stem is the longest substring that `token` shares with a word."""
    joined = "\t".join(words)
    start, offset, size = SequenceMatcher(None, token, joined, False).find_longest_match()
    if not size:
        return None
    return AffixRule(token[:start], joined[:offset], token[start + size :], joined[offset + size :])


def build_rule_examples(
    pairs: Sequence[tuple[str, AffixRule]],
    host_tags: Sequence[int],
    is_token_known: Sequence[bool],
    uses_tags: bool,
) -> Examples:
    """Build one example per token and rule. `host_tags` is 0 for a host that is no known word."""
    rows = []
    for token, rule in pairs:
        stem = rule.get_stem(token)
        views = (
            *("\n".join(rule), rule.new_prefix, rule.new_suffix, str(min(len(stem), 7))),
            *(stem[:1], stem[:2], stem[:3], stem[-1:], stem[-2:], stem[-3:]),
            classify_character(stem[0]),
        )
        rows.append([hash_text(view) for view in views])
    columns = np.array(rows, dtype=np.uint64).reshape(-1, 11).T
    name, front, back, size, a, ab, abc, z, yz, xyz, kind = columns
    tag, itself = (np.array(values, dtype=np.uint64) for values in (host_tags, is_token_known))
    host = np.minimum(tag, 1)
    templates = [[host, itself], [host, size], [name], [name, host, itself], [name, size]]
    templates += [[front, view] for view in (a, ab, abc, yz, kind)]
    templates += [[back, view] for view in (z, yz, xyz)]
    if uses_tags:
        templates += [[front, tag], [back, tag]]
    return Examples(hash_templates(templates), np.full(len(pairs), _PRIOR, dtype=np.float32))
