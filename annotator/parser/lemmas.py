"""Lemmas as rules that rewrite a form's two ends, so that a classifier can choose one."""

from collections.abc import Callable
from difflib import SequenceMatcher
from functools import lru_cache

# Tried in this order. A rule is the casing, then the old and new start, the old and new end.
CASINGS: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "title": str.capitalize,
    "keep": str,
    "upper": str.upper,
}


@lru_cache(maxsize=1 << 16)
def derive_rule(form: str, lemma: str) -> str:
    """Return the shortest rule that turns `form` into `lemma`."""
    rules = []
    for casing, recase in CASINGS.items():
        cased = recase(form)
        if cased == lemma:
            return casing + "\t" * 4
        old, new, size = SequenceMatcher(None, cased, lemma, autojunk=False).find_longest_match()
        ends = (cased[:old], lemma[:new], cased[old + size :], lemma[new + size :])
        rules.append((-size, "\t".join((casing, *ends))))
    return min(rules, key=lambda rule: rule[0])[1]


def apply_rule(rule: str, form: str) -> str | None:
    """Return the lemma, or None if `rule` does not match `form`."""
    casing, old_start, new_start, old_end, new_end = rule.split("\t")
    cased = CASINGS[casing](form)
    stop = len(cased) - len(old_end)
    if not (cased.startswith(old_start) and cased.endswith(old_end) and len(old_start) <= stop):
        return None
    return (new_start + cased[len(old_start) : stop] + new_end).strip() or None
