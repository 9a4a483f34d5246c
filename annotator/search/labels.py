"""Edge labels as feature structures (https://grew.fr/doc/graph/).

A label is a string: the compact notation `E:1:2$subsem@deep/m` if its features have one, and
otherwise a list such as `1=comp,2=obj,rev=y`.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

ENHANCED_PREFIX = "E:"

_SEPARATORS = {"2": ":", "subsem": "$", "deep": "@", "type": "/"}
_COMPACT_LABEL = re.compile(r"(E:)?([^:$@]*?)(?::([^$@]*?))?(?:\$([^@]*?))?(?:@(.*?))?(?:/(m))?")
_FEATURE_LIST = re.compile(r"\w+=[^,]*(?:,\w+=[^,]*)*")


@lru_cache(maxsize=4096)
def parse_label(label: str) -> Mapping[str, str]:
    if _FEATURE_LIST.fullmatch(label):
        return dict(item.split("=", 1) for item in label.split(","))
    match = _COMPACT_LABEL.fullmatch(label)
    if match is None:
        return {"1": label}
    prefix, main, *suffixes = match.groups()
    values = (prefix and "yes", None if main == "_" else main, *suffixes)
    keys = ("enhanced", "1", *_SEPARATORS)
    return {key: value for key, value in zip(keys, values, strict=True) if value}


def format_label(features: Mapping[str, str]) -> str:
    suffixes = (sign + features[key] for key, sign in _SEPARATORS.items() if key in features)
    compact = ENHANCED_PREFIX * ("enhanced" in features) + features.get("1", "_")
    compact += "".join(suffixes)
    if parse_label(compact) == features:
        return compact
    return ",".join(f"{key}={value}" for key, value in sorted(features.items()))


def is_enhanced_label(label: str) -> bool:
    return "enhanced" in parse_label(label)


def get_label_part(label: str, key: str) -> str | None:
    """Return the feature `key` of `label`. The key "label" selects the whole label."""
    return label if key == "label" else parse_label(label).get(key)


def replace_label_part(label: str, key: str, value: str | None) -> str:
    """Return `label` with the feature `key` set to `value`, or removed if `value` is None."""
    if key == "label":
        return value or "_"
    features = {**parse_label(label), key: value}
    return format_label({name: part for name, part in features.items() if part})
