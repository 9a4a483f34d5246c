"""The initial draft of an adjudication: agreed cells, and the majority value of the others."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from annotator.scoring.annotation import Annotation, has_column_values
from annotator.scoring.diagnostics import Diagnostics
from annotator.scoring.multi_alignment import align_annotations
from annotator.scoring.projection import project_annotation
from annotator.teamwork.cells import (
    COMMENT,
    MISC,
    Cell,
    CellValue,
    has_same_rows,
    read_cells,
    write_cells,
)
from annotator.teamwork.conflicts import Version, write_versions
from annotator.teamwork.disagreements import (
    ARC_COLUMNS,
    TAG_COLUMNS,
    VOTE_PARSER_NAME,
    attach_with_majority_label,
    replace_words_and_sync_deps,
)
from annotator.teamwork.exercises import remove_assignment_marks
from annotator.teamwork.partition import assign_unique_ids
from annotator.teamwork.review import is_review_key
from annotator.treebank import enhanced, provenance
from annotator.treebank.merge.trees import build_tree_from_candidates
from annotator.treebank.sentence import Sentence
from annotator.treebank.text_sync import update_text

# These describe one annotator's copy or tokenization, so the first annotator's values are kept.
_UNMERGED_KEYS = frozenset(
    {"sent_id", "text", "user_id", "timestamp", "SpaceAfter", "SpacesAfter", "SpacesBefore"}
)
_CONCATENATED_KEYS = frozenset({"note", "flag", "Note", "Flag"})


class _Vote(NamedTuple):
    """One annotator's version of a sentence, on the words of the first annotator."""

    name: str
    sentence: Sentence
    unverified_columns: Collection[str] = ()
    has_deps: bool = False


def create_adjudication_draft(annotations: Sequence[Annotation]) -> list[Sentence]:
    """Return every sentence of `annotations` once, with the finished versions merged by vote.

    A sentence that nobody finished is copied from the first annotation that has it.
    """
    sentences: list[Sentence] = []
    for item in align_annotations(annotations, Diagnostics()):
        members = item.get_finished_members(annotations)
        if members:
            sentences += _merge_item([(annotations[key], members[key]) for key in members])
        else:
            annotator_index, indices = next(iter(item.members.items()))
            sentences += annotations[annotator_index].get_sentences(indices)
    sentences = list(map(remove_assignment_marks, sentences))
    has_ids = any(sentence.sent_id for sentence in sentences)
    return assign_unique_ids(sentences) if has_ids else sentences


def merge_by_vote(versions: Sequence[Sentence]) -> Sentence:
    """Merge `versions`, which have the same words. The result is a draft unless all cells agree."""
    return _merge_votes([_Vote(str(number), version) for number, version in enumerate(versions, 1)])


def _merge_item(members: Sequence[tuple[Annotation, range]]) -> list[Sentence]:
    versions = [
        list(map(remove_assignment_marks, annotation.get_sentences(indices)))
        for annotation, indices in members
    ]
    # The first version supplies the rows, so one with an enhanced graph is preferred.
    forms = [[sentence.forms for sentence in version] for version in versions]
    first = max(
        (index for index in range(len(versions)) if forms[index] == forms[0]),
        key=lambda index: any(map(enhanced.has_enhanced_graph, versions[index])),
    )
    own = versions[first]
    votes: list[list[_Vote]] = [[] for _ in own]
    for index in sorted(range(len(versions)), key=first.__ne__):
        (annotation, indices), version = members[index], versions[index]
        unverified = annotation.get_unverified_columns(indices)
        is_comparable = len(version) == len(own) and all(
            map(has_same_rows, own, version, strict=True)
        )
        if not is_comparable:
            projected = project_annotation(own, version, keep_their_forms=True)
            # Without a one-to-one correspondence, all their comments go to the first sentence.
            comments = dict.fromkeys(line for sentence in version for line in sentence.comments)
            version = [projected[0].with_comments(comments), *projected[1:]]
        for sentence_votes, sentence in zip(votes, version, strict=True):
            has_deps = is_comparable and enhanced.has_enhanced_graph(sentence)
            sentence_votes.append(_Vote(annotation.name, sentence, unverified, has_deps))
    return list(map(_merge_votes, votes))


def _merge_votes(votes: Sequence[_Vote]) -> Sentence:
    """Vote on the pinnable columns, and merge FORM, DEPS, MISC and comments by key.

    A disagreement in the latter cannot be marked with pins, so it is stored as a conflict.
    """
    own = votes[0].sentence
    if all(vote.sentence == own for vote in votes) and (
        not has_column_values(own, "head") or own.heads == tuple(_vote_heads([own]))
    ):
        return own
    merged, disputed_columns = _vote_columns(votes)
    values = _collect_cell_values(votes, disputed_columns)
    winners = {
        cell: _select_value(cell, list(by_name.values())) for cell, by_name in values.items()
    }
    names = dict.fromkeys(filter(None, (vote.sentence.meta("annotator") for vote in votes)))

    def build_version(name: str | None) -> Sentence:
        cells = [
            (
                cell,
                winner if cell.key in _CONCATENATED_KEYS else values[cell].get(name or "", winner),
            )
            for cell, winner in winners.items()
        ]
        sentence = update_text(merged, write_cells(merged, cells))
        if any(disputed_columns):
            return _mark_as_draft(sentence, disputed_columns)
        return sentence.with_meta("annotator", ", ".join(names) or None)

    result = build_version(None)
    versions = {
        vote.name: build_version(vote.name)
        for vote in votes
        if any(values[cell].get(vote.name, winner) != winner for cell, winner in winners.items())
    }
    others = [Version(name, (version,)) for name, version in versions.items() if version != result]
    own_names = [vote.name for vote in votes if versions.get(vote.name, result) == result]
    return write_versions([Version(", ".join(own_names) or "majority", (result,)), *others])


def _select_voters(votes: Sequence[_Vote], column: str) -> list[Sentence]:
    """Return the versions that have verified values in `column`."""
    return [
        vote.sentence
        for vote in votes
        if column not in vote.unverified_columns and has_column_values(vote.sentence, column)
    ]


def _vote_heads(versions: Sequence[Sentence]) -> list[int]:
    counts = Counter(arc for version in versions for arc in enumerate(version.heads, 1))
    return build_tree_from_candidates(
        len(versions[0].words), (arc for arc, _ in counts.most_common())
    )


def _vote_columns(votes: Sequence[_Vote]) -> tuple[Sentence, list[set[str]]]:
    """Return the first version with the majority values, and the disputed columns of each word.

    An agreed arc that does not fit into a tree, such as a second root, is disputed too.
    """
    own = votes[0].sentence
    words = list(own.words)
    disputed: list[set[str]] = [set() for _ in words]
    unverified = set(provenance.get_unverified_columns(own))
    if trees := _select_voters(votes, "head"):
        unverified -= {*ARC_COLUMNS, "deps"}
        for index, head in enumerate(_vote_heads(trees)):
            word = words[index] = attach_with_majority_label(words[index], head, trees)
            for column in ARC_COLUMNS:
                if any(getattr(t.words[index], column) != getattr(word, column) for t in trees):
                    disputed[index].add(column)
    for column in TAG_COLUMNS:
        voters = _select_voters(votes, column)
        for index, rows in enumerate(zip(*(voter.words for voter in voters), strict=True)):
            unverified.discard(column)
            values = [getattr(row, column) for row in rows]
            words[index] = words[index].with_cells(**{column: max(values, key=values.count)})
            if len(set(values)) > 1:
                disputed[index].add(column)
    merged = replace_words_and_sync_deps(own, words)
    return provenance.with_unverified_columns(merged, unverified), disputed


def _collect_cell_values(
    votes: Sequence[_Vote], disputed_columns: Sequence[set[str]]
) -> dict[Cell, Mapping[str, CellValue]]:
    """Return the values, by annotator name, of each cell outside the voted columns that differs."""
    values: dict[Cell, dict[str, CellValue]] = defaultdict(dict)
    # DEPS follows the chosen arcs, so it is only compared once all of them are agreed.
    has_agreed_arcs = not any(columns.intersection(ARC_COLUMNS) for columns in disputed_columns)
    for vote in votes:
        for cell, value in read_cells(vote.sentence).items():
            if cell.column in (MISC, COMMENT):
                is_merged = cell.key not in _UNMERGED_KEYS and not is_review_key(cell.key)
            elif cell.column == "deps":
                is_merged = vote.has_deps and has_agreed_arcs
            else:
                is_merged = cell.column not in ("arc", *TAG_COLUMNS) and value != ("_",)
            if is_merged:
                values[cell][vote.name] = value
    own_name = votes[0].name
    return {
        cell: by_name
        for cell, by_name in values.items()
        if own_name not in by_name or len(set(by_name.values())) > 1
    }


def _select_value(cell: Cell, values: list[CellValue]) -> CellValue:
    if cell.key not in _CONCATENATED_KEYS or len(set(values)) == 1:
        return max(values, key=values.count)
    texts = dict.fromkeys(item.partition("=")[2].strip() for value in values for item in value)
    text = "; ".join(filter(None, texts))
    return (f"# {cell.key} = {text}" if cell.column == COMMENT else f"{cell.key}={text}",)


def _mark_as_draft(sentence: Sentence, disputed_columns: Sequence[set[str]]) -> Sentence:
    # DEPS is not pinned, because it follows whichever arc is chosen.
    unverified = provenance.get_unverified_columns(sentence)
    agreed = set(provenance.PINNABLE) - {"deps"} - unverified
    words = [
        provenance.with_pins(
            word, (agreed - disputed) | provenance.get_word_pins(word) & unverified
        )
        for word, disputed in zip(sentence.words, disputed_columns, strict=True)
    ]
    draft = provenance.with_status(sentence.with_words(words), provenance.DRAFT)
    draft = provenance.with_unverified_columns(draft.with_meta("annotator", None), unverified)
    return provenance.write_checksum(draft, VOTE_PARSER_NAME)
