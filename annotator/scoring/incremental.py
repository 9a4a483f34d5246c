"""Attachment scores against another annotation, updated sentence by sentence during editing."""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from annotator.scoring.annotation import Annotation
from annotator.scoring.comparison import AttachmentCounts, Comparison
from annotator.scoring.options import ScoringOptions
from annotator.scoring.projection import project_annotation
from annotator.scoring.sentence_alignment import align_sentences
from annotator.treebank.completion import get_unfinished_reason
from annotator.treebank.matching import get_characters
from annotator.treebank.sentence import Sentence

_REQUIRED_COLUMNS = ("head",)


class Role(Enum):
    """The role of the other annotation, which determines the sentences that are scored."""

    ANNOTATOR = auto()
    """As `agree`: the sentences that both sides finished."""
    SYSTEM = auto()
    """As `eval OURS THEIRS`: our finished sentences. One that they lack counts as wrong."""
    GOLD = auto()
    """As `eval THEIRS OURS`: their finished sentences. One that we lack counts as wrong."""
    INITIAL_PARSE = auto()
    """Our finished sentences that have a reference."""
    REVISION = auto()
    """All aligned sentences, finished or not."""


class AlignedReference(NamedTuple):
    """Their sentences for the segment that contains one of our sentences.

    Our range is relative to that sentence, so insertions and deletions elsewhere keep it valid.
    """

    theirs: tuple[Sentence, ...]
    offset: int = 0
    size: int = 1
    own_text: str = ""
    """Our text when it was aligned, if that differed from theirs."""


class ReferenceAlignment(NamedTuple):
    references: list[AlignedReference | None]
    """One item for each of our sentences."""
    unaligned: list[Sentence]
    """Their sentences that we lack."""


def align_references(ours: Annotation, theirs: Annotation) -> ReferenceAlignment:
    references: list[AlignedReference | None] = [None] * len(ours.sentences)
    unaligned = dict(enumerate(theirs.sentences))
    for left, right, has_equal_text in align_sentences(ours.identities, theirs.identities).segments:
        sentences = tuple(map(unaligned.pop, right))
        own_text = "" if has_equal_text else _join_characters(ours.get_sentences(left))
        references[left.start : left.stop] = [
            AlignedReference(sentences, offset, len(left), own_text) for offset in range(len(left))
        ]
    return ReferenceAlignment(references, list(unaligned.values()))


class AlignedPair(NamedTuple):
    """Both sides of a segment. `offset` is the index in `ours` of the requested sentence."""

    ours: list[Sentence]
    theirs: tuple[Sentence, ...]
    offset: int
    has_equal_text: bool = True

    def project_reference(self) -> Sentence:
        return project_annotation(self.ours, self.theirs)[self.offset]


class IncrementalScorer:
    """Running totals over a mutable sequence of sentences."""

    def __init__(
        self,
        sentences: Sequence[Sentence],
        get_reference: Callable[[int], AlignedReference | None],
        options: ScoringOptions,
        role: Role,
        unaligned: Sequence[Sentence] = (),
    ) -> None:
        self._sentences, self._get_reference = sentences, get_reference
        self._options, self._role = options, role
        # Stored at the first sentence of each scored segment.
        self._counts: list[AttachmentCounts | None] = [None] * len(sentences)
        missing = list(filter(_is_gold, unaligned)) if role is Role.GOLD else []
        self.total = self._count_missing(missing)
        self.segment_count = len(missing)

    def get_aligned_pair(self, index: int) -> AlignedPair | None:
        """Return None if sentence `index` is unaligned, or its text changed after alignment."""
        reference = self._get_reference(index)
        if reference is None:
            return None
        start = index - reference.offset
        if start < 0 or start + reference.size > len(self._sentences):
            return None
        ours = [self._sentences[start + offset] for offset in range(reference.size)]
        text = _join_characters(ours)
        has_equal_text = text == _join_characters(reference.theirs)
        if text and (has_equal_text or text == reference.own_text):
            return AlignedPair(ours, reference.theirs, reference.offset, has_equal_text)
        return None

    def get_exclusion(self, pair: AlignedPair) -> tuple[bool, str] | None:
        """Return whether our side excludes `pair` from the totals, and the reason; else None."""
        checks_ours = self._role in (Role.ANNOTATOR, Role.SYSTEM, Role.INITIAL_PARSE)
        checks_theirs = self._role in (Role.ANNOTATOR, Role.GOLD)
        for is_ours, sentences in ((True, pair.ours), (False, pair.theirs)):
            for sentence in sentences if (checks_ours if is_ours else checks_theirs) else ():
                if reason := get_unfinished_reason(sentence, _REQUIRED_COLUMNS):
                    return is_ours, reason
        return None

    def count_attachments(self, pair: AlignedPair) -> AttachmentCounts:
        return self._compare_pairs([pair])[0]

    def rescore_sentences(self, indices: Iterable[int]) -> None:
        pairs: dict[int, AlignedPair] = {}
        for index in indices:
            reference = self._get_reference(index)
            start = max(index - reference.offset, 0) if reference else index
            self._set_counts(index, None)
            self._set_counts(start, None)
            pair = self.get_aligned_pair(index)
            if pair is None:
                if self._role is Role.SYSTEM and _is_gold(self._sentences[index]):
                    self._set_counts(index, self._count_missing([self._sentences[index]]))
            elif self.get_exclusion(pair) is None:
                if pair.has_equal_text:
                    pairs[start] = pair
                else:
                    self._set_counts(start, self.count_attachments(pair))
        for start, counts in zip(pairs, self._compare_pairs(list(pairs.values())), strict=True):
            self._set_counts(start, counts)

    def splice_sentences(self, start: int, removed_count: int, added_count: int) -> None:
        """Apply a structural change. The caller must rescore the added sentences."""
        for index in range(start, start + removed_count):
            self._set_counts(index, None)
        self._counts[start : start + removed_count] = [None] * added_count

    def _count_missing(self, sentences: list[Sentence]) -> AttachmentCounts:
        words = (word for sentence in sentences for word in sentence.words)
        return AttachmentCounts(
            sum(self._options.is_scored(word.form, word.upos) for word in words)
        )

    def _compare_pairs(self, pairs: list[AlignedPair]) -> list[AttachmentCounts]:
        if not pairs:
            return []
        sides = [
            (pair.theirs, pair.ours) if self._role is Role.GOLD else (pair.ours, pair.theirs)
            for pair in pairs
        ]
        comparison = Comparison(
            [sentence for gold, _ in sides for sentence in gold],
            [sentence for _, system in sides for sentence in system],
            self._options,
            symmetric=self._role is Role.ANNOTATOR,
            segment_sizes=[(len(gold), len(system)) for gold, system in sides],
        )
        return [
            AttachmentCounts(*row) for row in comparison.count_attachments_per_segment().tolist()
        ]

    def _set_counts(self, index: int, counts: AttachmentCounts | None) -> None:
        previous, self._counts[index] = self._counts[index], counts
        if previous or counts:
            self.segment_count += (counts is not None) - (previous is not None)
            empty = AttachmentCounts()
            fields = zip(self.total, previous or empty, counts or empty, strict=True)
            self.total = AttachmentCounts(*(total - old + new for total, old, new in fields))


def _is_gold(sentence: Sentence) -> bool:
    return get_unfinished_reason(sentence, _REQUIRED_COLUMNS) is None


def _join_characters(sentences: Iterable[Sentence]) -> str:
    """Return the text without spaces, or "" if a sentence is unreadable."""
    texts = list(map(get_characters, sentences))
    return "".join(texts) if all(texts) else ""
