"""Sentence navigation: by list row, by id or line, or to the next match of a predicate."""

from collections.abc import Callable
from textwrap import shorten

from PySide6.QtCore import QObject

from annotator.gui.core.main_window import MainWindow
from annotator.gui.tasks.runner import Steps, TaskRunner
from annotator.treebank import tree
from annotator.treebank.sentence import Sentence

SentenceTest = Callable[[Sentence], object]


def explain_non_projective(sentence: Sentence, word: int) -> str:
    """Describe why the arc of `word` is non-projective; return "" if it is projective."""
    causes = tree.find_non_projective(sentence.heads).get(word)
    if not causes:
        return ""
    forms = sentence.forms
    head = forms[(sentence.heads[word - 1] or 0) - 1]
    passed = shorten(" ".join(forms[cause - 1] for cause in causes), 60, placeholder="…")
    return f"Non-projective: the arc passes over “{passed}”, outside the phrase of “{head}”."


class Navigator(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._state = window, window.state
        self.search = TaskRunner(self)
        # Cancel a pending search when the user navigates or edits.
        self._state.shown_changed.connect(self.search.cancel)

    def move_by(self, rows: int) -> bool:
        """Move by `rows` in the filtered and sorted list; return whether the position changed."""
        target = self._window.sentence_filter.get_neighbor(self._state.index, rows)
        if target is not None:
            self._state.go_to(target)
        return target is not None

    def jump_to_row(self, row: int) -> None:
        if order := self._window.sentence_filter.order:
            self._state.go_to(order[row])

    def find_non_projective_arc(self, direction: int) -> None:
        """Select the next non-projective arc's dependent, here or in another sentence."""
        state = self._state

        def list_dependents(index: int) -> list[int]:
            return sorted(tree.find_non_projective(state.view[index].heads))[::direction]

        for word in list_dependents(state.index):
            if state.word is None or (word - state.word) * direction > 0:
                self._select_arc(state.index, word)
                return
        self.find_sentence(
            lambda sentence: tree.find_non_projective(sentence.heads),
            "There is no non-projective arc.",
            direction,
            lambda index: self._select_arc(index, list_dependents(index)[0]),
        )

    def find_sentence(
        self,
        predicate: SentenceTest,
        not_found_message: str,
        direction: int = 1,
        on_found: Callable[[int], object] | None = None,
    ) -> None:
        """Go to the next sentence that satisfies `predicate`, wrapping around at the ends."""
        state = self._state

        def iter_steps() -> Steps[None]:
            count = len(state.document)
            for distance in range(1, count + 1):
                index = (state.index + direction * distance) % count
                if predicate(state.view[index]):
                    (on_found or state.go_to)(index)
                    return
                yield
            state.show_message(not_found_message)

        self.search.start(iter_steps())

    def go_to_location(self, location: str) -> None:
        """Go to a sentence id, a sentence's number, or a line written as ":120"."""
        location, document = location.strip(), self._state.document
        line = location.removeprefix("line").lstrip(" :")
        if line != location and line.isdecimal():
            self._go_to_line(int(line))
        elif location.isdecimal() and 1 <= int(location) <= len(document):
            self.search.start(self._find_id(location, int(location) - 1))
        elif location:
            self.search.start(self._find_id(location, None))

    def _find_id(self, query: str, fallback_index: int | None) -> Steps[None]:
        """Go to the id equal to `query`, else `fallback_index`, else an id containing it."""
        for index, sentence in enumerate(self._state.document):
            if query in sentence.source and query in (sent_id := sentence.sent_id or ""):
                if sent_id == query:
                    fallback_index = index
                    break
                fallback_index = index if fallback_index is None else fallback_index
            yield
        if fallback_index is None:
            self._state.show_message(f"No sentence has the id or number “{query}”.")
        else:
            self._state.go_to(fallback_index)

    def _go_to_line(self, line: int) -> None:
        document = self._state.document
        index = document.get_index_at_line(document.get_file(self._state.index), line)
        sentence = document[index]
        first_row = document.get_line_number(index) + len(sentence.comments)
        rows = sentence.rows[line - first_row :] if line >= first_row else ()
        self._state.go_to(index, rows[0].span[0] if rows else None)

    def _select_arc(self, index: int, word: int) -> None:
        self._state.go_to(index, word)
        self._state.show_message(explain_non_projective(self._state.view[index], word))
