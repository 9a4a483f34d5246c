"""Three-way merge of the rows of one sentence, cell by cell.

A manual cell overrides a predicted one, and two predictions never conflict. Two manual values
conflict if both sides changed, pinned or accepted the cell since the base.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher
from enum import IntEnum

from annotator.treebank import enhanced, fields, provenance
from annotator.treebank.merge.items import is_conflicting, merge_items, merge_values
from annotator.treebank.merge.trees import build_tree_from_candidates, find_new_problem
from annotator.treebank.provenance import word_marks
from annotator.treebank.sentence import Row, Sentence
from annotator.treebank.tree import Problem

_ARC = ("head", "deprel")
_EDGES = (*_ARC, "deps")


class CellPriority(IntEnum):
    """The priority of one side's value for a cell."""

    PREDICTED = 0
    INHERITED = 1  # Manual, and unchanged since the base.
    NEW = 2


class Side:
    """One version of a sentence, compared with a base that has the same rows."""

    def __init__(self, sentence: Sentence, base: Sentence) -> None:
        self.sentence = sentence
        self.words = sentence.words
        self.priorities = _compute_priorities(sentence, base)
        # An external edit is protected by the checksum mismatch, not by pins.
        self.pins = provenance.get_manual_columns(sentence)

    @property
    def has_new_manual_cells(self) -> bool:
        return any(CellPriority.NEW in priorities.values() for priorities in self.priorities)


def _get_owned_columns(sentence: Sentence) -> tuple[provenance.Pins, ...]:
    """Return for each word the columns that are manual, or may be after an external edit."""
    if provenance.is_externally_edited(sentence):
        return provenance.get_protected_columns(sentence)
    return provenance.get_manual_columns(sentence)


def _compute_priorities(sentence: Sentence, base: Sentence) -> list[dict[str, CellPriority]]:
    unmarked = not provenance.is_predicted(sentence)
    accepted = provenance.is_manual(sentence) and provenance.is_predicted(base)
    word_priorities = []
    for word, old, owned, old_owned in zip(
        sentence.words,
        base.words,
        _get_owned_columns(sentence),
        _get_owned_columns(base),
        strict=True,
    ):
        verified = provenance.get_word_pins(word) - old_owned
        if accepted:
            verified |= (provenance.get_filled_columns(word) & owned) - provenance.get_word_pins(
                old
            )
        priorities = dict.fromkeys(provenance.PINNABLE, CellPriority.PREDICTED) | dict.fromkeys(
            owned, CellPriority.INHERITED
        )
        for column in provenance.PINNABLE:
            changed = getattr(word, column) != getattr(old, column)
            # Clearing a manual cell is a change; blind annotation clears predicted cells.
            emptied = unmarked and column in old_owned
            if column in verified or (changed and (column in owned or emptied)):
                priorities[column] = CellPriority.NEW
        word_priorities.append(priorities)
    return word_priorities


class CellMerge:
    """The merged `rows`, without word marks. Each cell in `conflict_reasons` has our value."""

    def __init__(self, base: Sentence, ours: Side, theirs: Side) -> None:
        self.base, self.ours, self.theirs = base, ours, theirs
        self.conflict_reasons: list[str] = []
        self.has_reverted_arcs = False
        """Whether some of their arcs were reverted to ours to keep a tree."""
        versions = zip(base.rows, ours.sentence.rows, theirs.sentence.rows, strict=True)
        self.rows = [self._merge_row(*each) for each in versions]
        self._repair_tree()

    def get_pins(self, word: Row) -> provenance.Pins:
        """Return the pins of a merged word. Unpinning wins if both sides have the same value."""
        index = int(word.id) - 1
        sides = self.ours, self.theirs
        released = {
            column
            for column in provenance.get_word_pins(self.base.words[index])
            if all(side.priorities[index][column] < CellPriority.NEW for side in sides)
            and getattr(self.ours.words[index], column) == getattr(self.theirs.words[index], column)
            and any(column not in side.pins[index] for side in sides)
        }
        return frozenset(
            column
            for side in sides
            for column in side.pins[index] - released
            if getattr(side.words[index], column) == getattr(word, column)
        )

    def restore_word_marks(self, word: Row, is_predicted: bool) -> Row:
        """Return the merged `word` with suggestions, and predicted items if `is_predicted`."""
        index = int(word.id) - 1
        versions = [side.words[index] for side in (self.ours, self.theirs)]
        suggested = {
            column
            for version in versions
            for column in provenance.get_suggested_columns(version)
            if getattr(version, column) == getattr(word, column)
            and not self._is_manual_cell(index, column)
        }
        word = provenance.with_suggestions(word, suggested)
        if is_predicted:
            cleared = {key for each in versions for key in word_marks.get_cleared_keys(each)}
            word = word_marks.with_cleared_keys(word, sorted(cleared))
            for version in reversed(versions):
                for key in provenance.get_predicted_misc_keys(version):
                    value = fields.get_value(version.misc, key)
                    word = word_marks.with_predicted_item(word, key, value)
        return word

    def _merge_row(self, old: Row, our_version: Row, their_version: Row) -> Row:
        old, our_version, their_version = map(
            remove_marks_and_predicted_items, (old, our_version, their_version)
        )
        if our_version.is_word and our_version.form != their_version.form:
            self._validate_same_word(old, our_version, their_version)
        if our_version == their_version:
            return our_version
        cells = {
            "form": self._merge_plain_cell(
                our_version, "form", old.form, our_version.form, their_version.form
            )
        }
        for column in provenance.PINNABLE:
            values = (
                getattr(old, column),
                getattr(our_version, column),
                getattr(their_version, column),
            )
            cells[column] = (
                self._merge_annotated_cell(our_version, column, *values)
                if our_version.is_word
                else self._merge_plain_cell(our_version, column, *values)
            )
        misc, conflicts = merge_items(
            *(fields.split_items(row.misc) for row in (old, our_version, their_version))
        )
        for our_items, their_items in conflicts.values():
            self._record_conflict(
                our_version, "misc", fields.join_items(our_items), fields.join_items(their_items)
            )
        extras = zip(
            self.base.layout.extras, old.extra, our_version.extra, their_version.extra, strict=True
        )
        extra = tuple(self._merge_plain_cell(our_version, *each) for each in extras)
        return our_version.with_cells(**cells, misc=fields.join_items(misc))._replace(extra=extra)

    def _validate_same_word(self, old: Row, our_version: Row, their_version: Row) -> None:
        """Record a conflict if one side put another word where the other annotated this one."""
        other, annotated = (
            (self.theirs, their_version)
            if their_version.form == old.form
            else (self.ours, our_version)
        )
        is_annotated = CellPriority.NEW in other.priorities[int(old.id) - 1].values()
        if (
            annotated.form == old.form
            and (is_annotated or annotated.misc != old.misc)
            and SequenceMatcher(None, our_version.form.lower(), their_version.form.lower()).ratio()
            < 0.5
        ):
            self._record_conflict(old, "form", our_version.form, their_version.form)

    def _merge_plain_cell(
        self, row: Row, column: str, old: str, our_version: str, their_version: str
    ) -> str:
        if is_conflicting(old, our_version, their_version):
            self._record_conflict(row, column, our_version, their_version)
        return merge_values(old, our_version, their_version)

    def _merge_annotated_cell(
        self, row: Row, column: str, old: str, our_version: str, their_version: str
    ) -> str:
        index = int(row.id) - 1
        ours, theirs = self.ours.priorities[index][column], self.theirs.priorities[index][column]
        if ours != theirs:
            return our_version if ours > theirs else their_version
        if ours == CellPriority.NEW and our_version != their_version:
            self._record_conflict(row, column, our_version, their_version)
            return our_version
        if column in _EDGES:
            return our_version if self._select_arc_side(index) is self.ours else their_version
        return merge_values(old, our_version, their_version)

    def _select_arc_side(self, index: int) -> Side:
        """Return the side that supplies this word's predicted HEAD, DEPREL and DEPS together."""

        def rank_side(side: Side) -> tuple[list[CellPriority], bool]:
            changed = side.words[index][6:9] != self.base.words[index][6:9]
            return [side.priorities[index][column] for column in _ARC], changed

        return max(self.ours, self.theirs, key=rank_side)

    def _record_conflict(self, row: Row, column: str, our_version: str, their_version: str) -> None:
        reason = format_conflict_reason(row.id, row.form, column, our_version, their_version)
        self.conflict_reasons.append(reason)

    def _repair_tree(self) -> None:
        """Repair cycles and extra roots. Reverting a manual arc records a conflict."""
        word_indices = [index for index, row in enumerate(self.rows) if row.is_word]
        words = [self.rows[index] for index in word_indices]
        known = self.ours.sentence.heads, self.theirs.sentence.heads
        while problem := find_new_problem(
            self._get_manual_heads(words), *known
        ) or self._find_root_label_mismatch(words):
            if not self.has_reverted_arcs:
                self.conflict_reasons.append(f"the two sides' arcs together make {problem.message}")
            self.has_reverted_arcs = True
            for index in (word - 1 for word in problem.words):
                ours = {column: getattr(self.ours.words[index], column) for column in _EDGES}
                words[index] = words[index].with_cells(**ours)
                self.theirs.priorities[index] |= dict.fromkeys(_EDGES, CellPriority.PREDICTED)
        heads = list(map(_parse_head, words))
        if find_new_problem(heads, *known):
            manual_heads = self._get_manual_heads(words)
            candidate_arcs = [
                pair for each in (manual_heads, heads, *known) for pair in enumerate(each, 1)
            ]
            for index, head in enumerate(build_tree_from_candidates(len(words), candidate_arcs)):
                if head != heads[index] and not self._is_manual_cell(index, "head"):
                    words[index] = self._reattach_word(words[index], head)
        for index, word in zip(word_indices, words, strict=True):
            self.rows[index] = word

    def _get_manual_heads(self, words: Sequence[Row]) -> list[int | None]:
        return [
            _parse_head(word) if self._is_manual_cell(index, "head") else None
            for index, word in enumerate(words)
        ]

    def _is_manual_cell(self, index: int, column: str) -> bool:
        return (
            max(self.ours.priorities[index][column], self.theirs.priorities[index][column])
            > CellPriority.PREDICTED
        )

    def _reattach_word(self, word: Row, head: int) -> Row:
        index = int(word.id) - 1
        versions = (side.words[index] for side in (self.ours, self.theirs))
        guess = next((v.deprel for v in versions if v.head == str(head)), "dep" if head else "root")
        label = word.deprel if self._is_manual_cell(index, "deprel") else guess
        moved = word._replace(head=str(head), deprel=label)
        mirrored = word.deps != "_" and not self._is_manual_cell(index, "deps")
        return enhanced.move_mirror_edge(word, moved) if mirrored else moved

    def _find_root_label_mismatch(self, words: Sequence[Row]) -> Problem | None:
        """Find a word whose merged HEAD and DEPREL disagree on whether it is the root."""
        for index, word in enumerate(words):
            versions = self.ours.words[index], self.theirs.words[index]
            if not _has_consistent_root_label(word) and all(
                map(_has_consistent_root_label, versions)
            ):
                text = f"word {word.id} ({word.form}) {word.deprel} of {word.head}"
                return Problem("root-label", (index + 1,), text)
        return None


def format_conflict_reason(row_id: str, form: str, column: str, ours: str, theirs: str) -> str:
    return f"{column.upper()} of word {row_id} ({form}) is {ours} in ours, {theirs} in theirs"


def remove_marks_and_predicted_items(row: Row) -> Row:
    if not word_marks.has_word_marks(row.misc):
        return row
    return provenance.remove_word_marks(provenance.remove_predicted_items(row))


def _parse_head(word: Row) -> int | None:
    return None if word.head == "_" else int(word.head)


def _has_consistent_root_label(word: Row) -> bool:
    return "_" in (word.head, word.deprel) or (word.head == "0") == (word.deprel.lower() == "root")
