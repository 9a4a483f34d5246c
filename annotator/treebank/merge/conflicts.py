"""Represent merge conflicts, and store an unresolved one in a sentence's comments.

Git's markers would make the file invalid CoNLL-U. Instead the sentence is our version, with a
`# conflict` comment for each reason and their whole version in `# conflict_theirs` comments.
"""

from typing import NamedTuple

from annotator.treebank.sentence import Sentence

_REASON_PREFIX = "# conflict = "
_THEIRS_PREFIX = "# conflict_theirs = "
DELETED_IN_OURS = "deleted in ours, changed in theirs"
DELETED_IN_THEIRS = "changed in ours, deleted in theirs"


class SentenceConflict(NamedTuple):
    """Two versions of a sentence, each with the other's clean changes. None is a deletion."""

    ours: Sentence | None
    theirs: Sentence | None
    reasons: tuple[str, ...]

    def to_sentence(self) -> Sentence:
        """Return one sentence that stores both versions."""
        kept = self.ours or self.theirs
        assert kept is not None
        comments = [_REASON_PREFIX + reason for reason in self.reasons]
        if self.ours and self.theirs:
            comments += [_THEIRS_PREFIX + line for line in self.theirs.source[:-2].split("\n")]
        return kept.with_comments([*kept.comments, *comments])


def has_conflict(sentence: Sentence) -> bool:
    return "\n" + _REASON_PREFIX in sentence.source or sentence.source.startswith(_REASON_PREFIX)


def read_conflict(sentence: Sentence) -> SentenceConflict | None:
    """Return the most recent conflict that `SentenceConflict.to_sentence` stored, if any."""
    comments = sentence.comments
    stop = start = max(
        (index + 1 for index, c in enumerate(comments) if c.startswith(_REASON_PREFIX)), default=0
    )
    if not stop:
        return None
    while start and comments[start - 1].startswith(_REASON_PREFIX):
        start -= 1
    reasons = tuple(comment.removeprefix(_REASON_PREFIX) for comment in comments[start:stop])
    lines = [
        c.removeprefix(_THEIRS_PREFIX) for c in comments[stop:] if c.startswith(_THEIRS_PREFIX)
    ]
    later = [comment for comment in comments[stop:] if not comment.startswith(_THEIRS_PREFIX)]
    kept = sentence.with_comments([*comments[:start], *later])
    if DELETED_IN_OURS in reasons:
        return SentenceConflict(None, kept, reasons)
    return SentenceConflict(kept, Sentence("\n".join(lines)) if lines else None, reasons)
