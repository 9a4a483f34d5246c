"""Plain text and regular expression queries."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from annotator.runtime.tasks import TaskContext
from annotator.search.evaluator import MatchTable
from annotator.search.expressions import Expression
from annotator.search.shard import Shard
from annotator.search.snippets import get_joined_spans, get_word_spans

FIRST, LAST = "X", "#last"


@dataclass(frozen=True)
class TextQuery:
    """Matches the sentence text ("don't") or, failing that, the space-joined forms ("do n't")."""

    expression: Expression

    @classmethod
    def from_text(cls, text: str, regex: bool, ignore_case: bool) -> TextQuery:
        text = unicodedata.normalize("NFC", text)
        return cls(Expression(text if regex else re.escape(text), ignore_case))

    def iter_matches(self, shard: Shard, task: TaskContext) -> Iterator[MatchTable]:
        """Yield the matches in `shard`, with the first word of each bound to X."""
        strings = shard.vocabulary.strings
        forms = [str(strings[code]) for code in shard.get_feature("form").tolist()]
        bounds = [*shard.anchors.tolist(), shard.size]
        found = []
        for number, code in enumerate(shard.get_meta("text").tolist()):
            task.check_cancelled()
            anchor, text = bounds[number], strings[code] or ""
            words = forms[anchor + 1 : bounds[number + 1]]
            if hits := self.expression.find_spans(text):
                spans = get_word_spans(shard.sentences[number], text)
            elif hits := self.expression.find_spans(" ".join(words)):
                spans = get_joined_spans(words)
            for start, stop in hits:
                covered = [n for n, (a, b) in enumerate(spans, 1) if a < stop and start < b]
                first, last = (covered[0], covered[-1]) if covered else (0, 0)
                found.append((number, anchor + first, anchor + last))
        if found:
            sentences, firsts, lasts = np.array(found, np.int32).T
            yield MatchTable(sentences, {FIRST: firsts, LAST: lasts})
