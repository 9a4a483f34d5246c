"""The learning curve: initial parses, scored against the accepted trees."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from annotator.runtime.errors import InputError
from annotator.scoring.evaluation import compute_evaluation
from annotator.treebank.sentence import Sentence

_MAX_POINTS = 12
_MIN_SENTENCES_PER_POINT = 5


class AttachmentCounts(NamedTuple):
    """Counts that add up over sentences. The scores are F1, as tokenization may have changed."""

    gold_words: int
    predicted_words: int
    correct_heads: int
    correct_arcs: int

    @classmethod
    def sum_counts(cls, counts: Sequence[AttachmentCounts]) -> AttachmentCounts:
        return cls(*(sum(item[field] for item in counts) for field in range(len(cls._fields))))

    @property
    def uas(self) -> float:
        return 200 * self.correct_heads / max(1, self.gold_words + self.predicted_words)

    @property
    def las(self) -> float:
        return 200 * self.correct_arcs / max(1, self.gold_words + self.predicted_words)


@lru_cache(maxsize=50_000)
def count_attachments(accepted: Sentence, parse: Sentence) -> AttachmentCounts | None:
    """Return None if the sentences cannot be compared, as when `accepted` is no valid tree."""
    try:
        scores = compute_evaluation([accepted], [parse])
    except InputError:
        return None
    las = scores["LAS"]
    return AttachmentCounts(las.gold, las.system, scores["UAS"].correct, las.correct)


def compute_learning_curve(
    counts: Sequence[AttachmentCounts],
) -> list[tuple[int, AttachmentCounts]]:
    """Sum `counts` over consecutive intervals, each paired with its end index."""
    points = min(_MAX_POINTS, max(1, len(counts) // _MIN_SENTENCES_PER_POINT)) if counts else 0
    stops = [len(counts) * (point + 1) // points for point in range(points)]
    return [
        (b, AttachmentCounts.sum_counts(counts[a:b]))
        for a, b in zip([0, *stops], stops, strict=False)
    ]
