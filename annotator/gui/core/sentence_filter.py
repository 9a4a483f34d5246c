"""The filter, sort order and badges of the sentence list."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from PySide6.QtCore import QObject, Signal

from annotator.editor.document.change import Change
from annotator.gui.core.editor_state import EditorState
from annotator.gui.tasks.runner import Steps, TaskRunner
from annotator.runtime.tasks import Progress
from annotator.treebank.edits import cell_edits
from annotator.treebank.sentence import Sentence
from annotator.treebank.word_notes import find_word_notes

ALL = "All sentences"
FILE_ORDER = "File order"


@dataclass(frozen=True)
class Badge:
    """A label on a list row: one or two plain words. `color` names a field of `ThemeColors`.

    A row has room for one, so it shows the most severe; its tooltip lists all.
    """

    text: str
    tooltip: str
    color: Literal["muted", "accent", "good", "warning", "error", "parser"] = "muted"


BadgeSource = Callable[[int, Sentence], Badge | None]
SentencePredicate = Callable[[int, Sentence], bool]
SortKey = Callable[[int, Sentence], float]


def _normalize_text(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def has_flag(sentence: Sentence) -> bool:
    """Return whether the sentence, or one of its words or arcs, is flagged."""
    return cell_edits.is_flagged(sentence) or any(n.is_flagged for n in find_word_notes(sentence))


def list_notes(sentence: Sentence) -> list[str]:
    """Return the notes on the sentence and on its words and arcs."""
    notes = cell_edits.get_note(sentence), *(note.text for note in find_word_notes(sentence))
    return [note for note in notes if note]


def _matches_query(sentence: Sentence, query: str) -> bool:
    text = "\n".join([sentence.text, sentence.sent_id or "", *list_notes(sentence)])
    return query in _normalize_text(text)


class SentenceFilter(QObject):
    """The indices of the listed sentences.

    Filtering and sorting run in time slices. In-place edits do not reorder the list: a sentence
    that no longer matches stays until the next `refresh`.
    """

    criteria_changed = Signal()
    order_changed = Signal()
    badges_changed = Signal()

    def __init__(self, state: EditorState) -> None:
        super().__init__(state)
        self._state = state
        self.badges: list[BadgeSource] = []
        self.filters: dict[str, SentencePredicate | None] = {ALL: None}
        self.sorts: dict[str, SortKey | None] = {FILE_ORDER: None}
        self.filter_name, self.sort_name, self.query = ALL, FILE_ORDER, ""
        self.order: Sequence[int] = range(0)
        self.runner = TaskRunner(self)
        self._count = 0
        self._rows: dict[int, int] = {}
        state.document_replaced.connect(self._reset_criteria)
        state.view_replaced.connect(self.refresh)
        state.sentences_changed.connect(self._on_sentences_changed)

    def add_badge(self, source: BadgeSource) -> None:
        """Register `source`, which is called for each visible row on every paint."""
        self.badges.append(source)

    def add_filter(self, name: str, predicate: SentencePredicate) -> None:
        self.filters[name] = predicate
        self.criteria_changed.emit()

    def remove_filter(self, name: str) -> None:
        del self.filters[name]
        if self.filter_name == name:
            self.set_criteria(ALL)
        else:
            self.criteria_changed.emit()

    def add_sort(self, name: str, key: SortKey) -> None:
        """Register an ascending sort order."""
        self.sorts[name] = key
        self.criteria_changed.emit()

    def set_criteria(
        self, filter_name: str | None = None, sort_name: str | None = None, query: str | None = None
    ) -> None:
        self.filter_name = filter_name or self.filter_name
        self.sort_name = sort_name or self.sort_name
        self.query = self.query if query is None else query
        self.criteria_changed.emit()
        self.refresh()

    def refresh(self) -> None:
        """Filter and sort again."""
        self._count = len(self._state.document)
        if (self.filter_name, self.sort_name, self.query) != (ALL, FILE_ORDER, ""):
            self.runner.start(self._filter_sentences())
        else:
            self.runner.cancel()
            self._set_order(range(self._count))

    def get_row(self, index: int) -> int | None:
        if isinstance(self.order, range):
            return index if index in self.order else None
        return self._rows.get(index)

    def get_neighbor(self, index: int, step: int) -> int | None:
        """Return the index `step` rows from `index`; if unlisted, the nearest in that direction."""
        row = self.get_row(index)
        if row is None:
            candidates = [other for other in self.order if (other - index) * step > 0]
            return min(candidates, key=lambda other: abs(other - index), default=None)
        target = max(0, min(row + step, len(self.order) - 1))
        return None if target == row else self.order[target]

    def _reset_criteria(self) -> None:
        self.set_criteria(ALL, FILE_ORDER, "")

    def _filter_sentences(self) -> Steps[None]:
        predicate, key = self.filters[self.filter_name], self.sorts[self.sort_name]
        query = _normalize_text(self.query.strip())
        keys: dict[int, float] = {}
        for index in range(self._count):
            sentence = self._state.view[index]
            if (not query or _matches_query(sentence, query)) and (
                predicate is None or predicate(index, sentence)
            ):
                keys[index] = key(index, sentence) if key else index
            yield None if index % 256 else Progress(index, self._count)
        order = sorted(keys, key=keys.__getitem__)
        yield
        self._set_order(order)

    def _set_order(self, order: Sequence[int]) -> None:
        self.order = order
        self._rows = {} if isinstance(order, range) else {n: row for row, n in enumerate(order)}
        self.order_changed.emit()

    def _on_sentences_changed(self, change: Change) -> None:
        if change.keys != change.old_keys:
            if not isinstance(self.order, range) or self.runner.is_running:
                self._set_order(())
            self.refresh()
