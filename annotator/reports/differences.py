"""The words and sentences on which two annotations differ, for lists and diagrams."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from annotator.scoring.breakdown import WordLocation
from annotator.scoring.columns import TAG_COLUMNS, format_column_name
from annotator.scoring.pairwise import PairAgreement
from annotator.scoring.projection import mask_ignored_differences, project_annotation
from annotator.teamwork.cells import (
    ARC,
    MISC,
    CellChange,
    find_changed_cells,
    format_cell_location,
    format_cell_value,
    has_same_rows,
)
from annotator.treebank import fields
from annotator.treebank.sentence import Sentence


class ValueDifference(NamedTuple):
    column: str
    """A column name such as "LEMMA", a feature name or a MISC key."""
    first: str
    second: str


class DifferenceGroup(NamedTuple):
    """All words on which a pair has the same two values."""

    difference: ValueDifference
    locations: list[WordLocation]


class SentenceDifference(NamedTuple):
    sentence_index: int
    """The index in the pair's first annotation."""
    ours: Sentence
    theirs: Sentence
    """The second annotation, projected onto the words of the first."""
    arc_words: list[int]
    """The words whose head or label differs."""
    values: list[tuple[int, ValueDifference]]
    """The other differences, each with its word."""


class CellDifference(NamedTuple):
    word: int | None
    location: str
    ours: str
    theirs: str


def group_value_differences(pair: PairAgreement) -> list[DifferenceGroup]:
    """Return the differences outside the arcs, by descending frequency, with FEATS per feature."""
    groups: dict[ValueDifference, list[WordLocation]] = defaultdict(list)
    for (column, *values), locations in pair.cell_differences.items():
        features = list(map(fields.parse_features, values)) if column == "feats" else [{}, {}]
        differences = [
            ValueDifference(name, features[0].get(name, "_"), features[1].get(name, "_"))
            for name in features[0] | features[1]
            if features[0].get(name) != features[1].get(name)
        ]
        for difference in differences or [ValueDifference(format_column_name(column), *values)]:
            groups[difference] += locations
    return _sort_groups(groups)


def group_all_differences(pair: PairAgreement) -> list[DifferenceGroup]:
    """Return `group_value_differences` together with the label and head differences."""
    groups = dict(group_value_differences(pair))
    for (first, second), locations in pair.breakdown.locations.items():
        groups[ValueDifference("HEAD" if first == second else "DEPREL", first, second)] = locations
    return _sort_groups(groups)


def find_sentence_differences(
    pair: PairAgreement, segment_indices: Iterable[int]
) -> Iterator[SentenceDifference]:
    """Yield the sentences that differ in these segments of `pair`."""
    values: dict[int, list[tuple[int, ValueDifference]]] = defaultdict(list)
    for difference, locations in group_value_differences(pair):
        for sentence_index, word in locations:
            values[sentence_index].append((word, difference))
    for segment_index in segment_indices:
        left, right, _ = pair.segments[segment_index]
        sentences = pair.first.get_sentences(left)
        projected = project_annotation(sentences, pair.second.get_sentences(right))
        has_trees = pair.attachment_counts[segment_index, 0] > 0
        for index, ours, theirs in zip(left, sentences, projected, strict=True):
            theirs = mask_ignored_differences(ours, theirs, pair.options)
            word_pairs = zip(ours.words, theirs.words, strict=True) if has_trees else ()
            arc_words = [int(word.id) for word, other in word_pairs if word[6:8] != other[6:8]]
            if arc_words or index in values:
                yield SentenceDifference(index, ours, theirs, arc_words, sorted(values[index]))


def find_projected_differences(
    ours: Sentence, theirs: Sentence, misc_keys: Sequence[str]
) -> list[CellDifference]:
    """Compare arcs, tags and `misc_keys` with the projected `theirs`.

    A column that either side leaves empty is skipped, as in the agreement metrics.
    """
    keys = [*TAG_COLUMNS, *misc_keys]
    skipped = {key for key in keys if not (_has_values(ours, key) and _has_values(theirs, key))}
    if "upos" not in skipped:
        skipped.discard("feats")
    return [
        _format_difference(ours, theirs, change)
        for change in find_changed_cells(ours, theirs)
        if (cell := change[0]).word
        and (key := cell.key if cell.column == MISC else cell.column) in (ARC, *keys)
        and key not in skipped
    ]


def find_all_differences(ours: Sentence, theirs: Sentence) -> list[CellDifference]:
    """Compare every cell and comment of two revisions of one sentence."""
    if not has_same_rows(ours, theirs):
        return [CellDifference(None, "words", " ".join(ours.forms), " ".join(theirs.forms))]
    return [_format_difference(ours, theirs, change) for change in find_changed_cells(ours, theirs)]


def _format_difference(ours: Sentence, theirs: Sentence, change: CellChange) -> CellDifference:
    cell, own_value, other_value = change
    return CellDifference(
        cell.word,
        format_cell_location(ours, cell),
        format_cell_value(ours, cell, own_value),
        format_cell_value(theirs, cell, other_value),
    )


def _has_values(sentence: Sentence, key: str) -> bool:
    if key in TAG_COLUMNS:
        return any(getattr(word, key) != "_" for word in sentence.words)
    return any(fields.get_value(word.misc, key) for word in sentence.words)


def _sort_groups(groups: dict[ValueDifference, list[WordLocation]]) -> list[DifferenceGroup]:
    items = sorted(groups.items(), key=lambda item: (-len(item[1]), item[0]))
    return [DifferenceGroup(difference, sorted(locations)) for difference, locations in items]
