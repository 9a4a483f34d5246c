"""Time spans from `# sent_timecode` and from `AlignBegin` and `AlignEnd` in MISC."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from annotator.treebank import fields
from annotator.treebank.sentence import Sentence

_NUMBER = r"\d{1,12}(?:\.\d+)?"
# UD specifies milliseconds. No sentence is spoken in less than this, so such values are seconds.
_MIN_SENTENCE_MS = 60


class TimeSpan(NamedTuple):
    """An interval of a recording, in seconds."""

    start: float
    stop: float


class SentenceTiming(NamedTuple):
    sentence: TimeSpan | None
    words: dict[int, TimeSpan]
    """By 1-based word index. The words of a multiword token share its span."""

    def get_span(self, selection: Sequence[int]) -> TimeSpan | None:
        """Return the span from the first to the last selected word, else that of the sentence."""
        spans = [
            span
            for word, span in self.words.items()
            if selection and min(selection) <= word <= max(selection)
        ]
        return _join_spans(spans) or self.sentence

    def find_words(self, time: float) -> list[int]:
        return [word for word, span in self.words.items() if span.start <= time < span.stop]


def parse_timing(sentence: Sentence) -> SentenceTiming:
    """Return the sentence's valid time spans. Malformed and empty ones are ignored."""
    words: dict[int, TimeSpan] = {}
    for row in sentence.rows:
        values = [fields.get_value(row.misc, key) or "" for key in ("AlignBegin", "AlignEnd")]
        if not row.is_empty_node and (span := _parse_span(values)):
            words |= dict.fromkeys(range(row.span[0], row.span[1] + 1), span)
    timecode = _parse_span(re.findall(_NUMBER, sentence.meta("sent_timecode") or ""))
    whole = timecode or _join_spans(list(words.values()))
    if whole is None:
        return SentenceTiming(None, {})
    has_decimals = any(time % 1 for span in (whole, *words.values()) for time in span)
    divisor = 1 if has_decimals and whole.stop - whole.start < _MIN_SENTENCE_MS else 1000
    return SentenceTiming(
        TimeSpan(whole.start / divisor, whole.stop / divisor),
        {word: TimeSpan(start / divisor, stop / divisor) for word, (start, stop) in words.items()},
    )


def _parse_span(values: Sequence[str]) -> TimeSpan | None:
    if len(values) != 2 or not all(re.fullmatch(_NUMBER, value) for value in values):
        return None
    span = TimeSpan(*map(float, values))
    return span if span.start < span.stop else None


def _join_spans(spans: Sequence[TimeSpan]) -> TimeSpan | None:
    return TimeSpan(min(s.start for s in spans), max(s.stop for s in spans)) if spans else None
