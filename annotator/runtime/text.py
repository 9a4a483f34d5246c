"""Text formatting for messages and terminal output."""

import re

# C0 and C1 controls except tab and line feed, and the bidirectional embeddings and overrides,
# which reorder the rest of a terminal line.
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e]")


def format_count(count: int, noun: str) -> str:
    """Return `count` with `noun` in the matching number: "1 sentence", "1,200 sentences"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def escape_control_characters(text: str) -> str:
    r"""Replace each character that a terminal would interpret with its `\uXXXX` escape.

    The escape is also valid inside a JSON string, so escaped JSON parses to the same value.
    """
    return _CONTROL_CHARACTER.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
