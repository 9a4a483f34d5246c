"""Finding and resolving the disagreements in a sentence under adjudication.

Such a sentence is an ordinary `draft`. Agreed and resolved cells are pinned; the others hold the
majority value, marked as output of the parser `majority-vote`. The file therefore stores all
progress, and a manual edit resolves a disagreement too.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from annotator.scoring.annotation import has_column_values
from annotator.teamwork.cells import ARC, Cell
from annotator.treebank import enhanced, provenance
from annotator.treebank.merge.conflicts import has_conflict
from annotator.treebank.merge.trees import build_tree_from_candidates
from annotator.treebank.sentence import Row, Sentence

VOTE_PARSER_NAME = "majority-vote"
ARC_COLUMNS = ("head", "deprel")
TAG_COLUMNS = ("upos", "xpos", "feats", "lemma")
_COLUMN_GROUPS = (ARC_COLUMNS, *((column,) for column in TAG_COLUMNS))


class Disagreement(NamedTuple):
    word: int
    columns: tuple[str, ...]

    @property
    def cell(self) -> Cell:
        return Cell(str(self.word), ARC if self.columns == ARC_COLUMNS else self.columns[0])

    def get_values(self, sentence: Sentence) -> tuple[str, ...]:
        return tuple(getattr(sentence.words[self.word - 1], column) for column in self.columns)


class Candidate(NamedTuple):
    values: tuple[str, ...]
    voters: list[str]


def is_under_adjudication(sentence: Sentence) -> bool:
    return (
        VOTE_PARSER_NAME in sentence.source
        and provenance.is_predicted(sentence)
        and _is_voted(sentence)
    )


def is_unresolved(sentence: Sentence) -> bool:
    """Return whether `sentence` awaits a decision: it is under adjudication or in a conflict."""
    return has_conflict(sentence) or is_under_adjudication(sentence)


def find_disagreements(sentence: Sentence) -> list[Disagreement]:
    """Return the unpinned cells, except in columns that no annotator verified."""
    unverified = provenance.get_unverified_columns(sentence)
    return [
        Disagreement(word, columns)
        for word, pinned in enumerate(
            provenance.get_pins(sentence) if is_under_adjudication(sentence) else (), 1
        )
        for columns in _COLUMN_GROUPS
        if not (pinned | unverified).issuperset(columns)
    ]


def list_candidates(
    disagreement: Disagreement, versions: Mapping[str, Sentence]
) -> list[Candidate]:
    """Return the distinct values in `versions`, which must be projected onto the same words."""
    voters: dict[tuple[str, ...], list[str]] = {}
    for name, version in versions.items():
        values = disagreement.get_values(version)
        column = disagreement.columns[0]
        if values[0] != "_" or (column != "head" and has_column_values(version, column)):
            voters.setdefault(values, []).append(name)
    return [Candidate(*item) for item in voters.items()]


def resolve_disagreement(
    sentence: Sentence,
    disagreement: Disagreement,
    values: Sequence[str],
    versions: Sequence[Sentence],
) -> Sentence:
    """Set and pin `values`. Arcs that would break the tree are moved, unpinned arcs first.

    A pinned arc that is moved is unpinned, and so becomes a disagreement again.
    """
    words, word_index = list(sentence.words), disagreement.word - 1
    new_word = words[word_index].with_cells(**dict(zip(disagreement.columns, values, strict=True)))
    words[word_index] = provenance.with_pins(
        new_word, provenance.get_word_pins(new_word).union(disagreement.columns)
    )
    if disagreement.columns == ARC_COLUMNS:
        arcs = zip(sentence.heads, provenance.get_pins(sentence), strict=True)
        pinned_heads = [head if "head" in pins else None for head, pins in arcs]
        preferred = pinned_heads, sentence.heads, *(version.heads for version in versions)
        candidate_arcs = [pair for heads in preferred for pair in enumerate(heads, 1)]
        requested_arc = disagreement.word, None if new_word.head == "_" else int(new_word.head)
        for index, head in enumerate(
            build_tree_from_candidates(len(words), [requested_arc, *candidate_arcs])
        ):
            if str(head) != words[index].head:
                moved = attach_with_majority_label(words[index], head, versions)
                words[index] = provenance.with_pins(
                    moved, provenance.get_word_pins(moved).difference(ARC_COLUMNS)
                )
    return provenance.update_checksum(sentence, replace_words_and_sync_deps(sentence, words))


def finish_adjudication(sentence: Sentence, adjudicator: str) -> Sentence:
    """Accept `sentence` as `adjudicator` and remove the `majority-vote` parser comment."""
    verified = set(provenance.PINNABLE) - provenance.get_unverified_columns(sentence)
    accepted = provenance.accept(sentence, adjudicator, verified)
    return accepted.with_meta("parser", None) if _is_voted(accepted) else accepted


def attach_with_majority_label(word: Row, head: int, versions: Sequence[Sentence]) -> Row:
    """Attach `word` to `head`, with the most frequent label among versions with that head."""
    rows = (version.words[int(word.id) - 1] for version in versions)
    labels = [row.deprel for row in rows if row.head == str(head)] or ["dep" if head else "root"]
    return word._replace(head=str(head), deprel=max(labels, key=labels.count))


def replace_words_and_sync_deps(sentence: Sentence, words: Sequence[Row]) -> Sentence:
    """Replace the words of `sentence` and update the enhanced edge of each changed arc."""
    if enhanced.has_enhanced_graph(sentence):
        words = list(map(enhanced.move_mirror_edge, sentence.words, words, strict=False))
    return sentence.with_words(words)


def _is_voted(sentence: Sentence) -> bool:
    return provenance.get_parser_name(sentence) == VOTE_PARSER_NAME
