"""Actions on single arcs: selecting uncertain ones, trying other heads, and pinning."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject

from annotator.editor.assistance.confidence import ARC_COLUMNS
from annotator.editor.document.change import Change
from annotator.gui.core.editor_state import UserEdit
from annotator.gui.core.main_window import MainWindow
from annotator.gui.parsing.session import ParserSession
from annotator.gui.parsing.suggestions import ParserSuggestions
from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits
from annotator.treebank.sentence import Sentence
lazy from annotator.parser.analysis import Analysis

_LABEL = "Try Another Head"
_MAX_HEADS = 5


def format_head(sentence: Sentence, head: int) -> str:
    return f"“{sentence.forms[head - 1]}”" if head else "the root"


def format_percentage(probability: float) -> str:
    return "<1%" if probability < 0.005 else ">99%" if probability > 0.995 else f"{probability:.0%}"


@dataclass(eq=False)
class _HeadCycle:
    """Each head is applied to `original`, so that the attempts are independent. Tags its edits."""

    original: Sentence
    word: int
    heads: list[tuple[int | None, float]]
    position: int = 0


class AlternativeHeadActions(QObject):
    def __init__(
        self,
        window: MainWindow,
        session: ParserSession,
        suggestions: ParserSuggestions,
    ) -> None:
        super().__init__(window)
        self._state, self._session = window.state, session
        self._suggestions = suggestions
        self._cycle: _HeadCycle | None = None
        self._visited: int | None = None
        self._state.sentences_changed.connect(self._on_sentences_changed)
        self._state.user_edited.connect(self._on_user_edit)
        self._state.current_changed.connect(self._end_cycle)
        self._state.shown_changed.connect(self._clear_visited)
        session.changed.connect(self._end_cycle)

    def select_uncertain_arc(self, step: int) -> None:
        """Select the least certain arc, or the one `step` ranks from the last one selected."""
        self._run_when_analyzed(self._state.sentence, partial(self._select_by_confidence, step))

    def try_next_head(self, step: int) -> None:
        sentence, word = self._state.sentence, self._state.word
        if sentence is None or word is None:
            return
        if (
            self._cycle
            and self._cycle.word == word
            and self._state.document.undo_tag is self._cycle
        ):
            self._advance_cycle(self._cycle, step)
            return
        pinned = "head" in provenance.get_protected_columns(sentence)[word - 1]
        parser_input = provenance.clear_annotation(sentence) if pinned else sentence
        self._run_when_analyzed(parser_input, partial(self._begin_cycle, sentence, word, step))

    def pin_arc(self) -> None:
        """Mark the selected word's arc as manual."""
        sentence, word = self._state.sentence, self._state.word
        if sentence is None or word is None:
            return
        if sentence.heads[word - 1] is None:
            self._state.show_message("This word has no arc to pin yet.")
        elif not self._state.edit_sentence(
            "Pin Arc",
            lambda s: provenance.pin(
                s, word, ARC_COLUMNS & provenance.get_filled_columns(s.words[word - 1])
            ),
        ):
            self._state.show_message("The parser already leaves this arc alone.")

    def unpin_cells(self, word: int | None) -> None:
        """Unpin the cells of `word`, or of all words if it is None."""
        sentence = self._state.sentence
        if sentence and not (
            provenance.is_externally_edited(sentence) or any(provenance.get_pins(sentence))
        ):
            self._state.show_message("Nothing is pinned here.")
        else:
            self._state.edit_sentence("Unpin", lambda s: provenance.release(s, word))

    def _run_when_analyzed(self, parser_input: Sentence | None, callback: partial[None]) -> None:
        """Call `callback` when the analysis arrives, unless the sentence or selection changed."""
        position = self._state.sentence, self._state.selection

        def receive(analysis: Analysis) -> None:
            if position != (self._state.sentence, self._state.selection):
                return
            if analysis.note:
                self._state.show_message(f"The sentence cannot be parsed: {analysis.note}.")
            else:
                callback()

        if parser_input is not None:
            self._session.require_model(
                lambda: self._session.analyses.fetch_analysis(parser_input, receive)
            )

    def _select_by_confidence(self, step: int) -> None:
        confidence, sentence = self._suggestions.confidence, self._state.sentence
        order = sorted(confidence, key=confidence.__getitem__)
        if not order or sentence is None:
            self._state.show_message("Every arc here is manual.")
            return
        continues = self._visited in order and self._visited == self._state.word
        index = (
            (order.index(self._visited) + step) % len(order) if self._visited and continues else 0
        )
        self._visited = word = order[index]
        self._state.select_words(word)
        percentage = format_percentage(confidence[word])
        self._state.show_message(
            f"The arc of “{sentence.forms[word - 1]}” is {percentage} sure: "
            + (f"number {index + 1} from the least sure." if index else "the least sure.")
        )

    def _begin_cycle(self, sentence: Sentence, word: int, step: int) -> None:
        probabilities, current_head = (
            self._suggestions.get_head_probabilities(word),
            sentence.heads[word - 1],
        )
        others = sorted(
            (h for h in probabilities if h != current_head), key=lambda head: -probabilities[head]
        )
        heads: list[tuple[int | None, float]] = [
            (current_head, 0.0 if current_head is None else probabilities.get(current_head, 0))
        ]
        heads += [(head, probabilities[head]) for head in others[: _MAX_HEADS - 1]]
        self._advance_cycle(_HeadCycle(sentence, word, heads), step)

    def _advance_cycle(self, cycle: _HeadCycle, step: int) -> None:
        join = self._state.document.undo_tag is cycle
        cycle.position = (cycle.position + step) % len(cycle.heads)
        head, probability = cycle.heads[cycle.position]
        form = cycle.original.forms[cycle.word - 1]
        if cycle.position == 0 or head is None:
            self._state.show_message(f"“{form}” is back where it was.")
            self._state.edit_sentence(_LABEL, lambda _: cycle.original, join, cycle)
        else:
            self._state.show_message(
                f"“{form}” under {format_head(cycle.original, head)}: "
                f"{format_percentage(probability)} "
                f"(head {cycle.position + 1} of {len(cycle.heads)})"
            )
            tried = cell_edits.attach(cycle.original, cycle.word, head)
            self._state.edit_sentence(_LABEL, lambda _: tried, join, cycle)
        self._cycle = cycle

    def _on_sentences_changed(self, change: Change) -> None:
        if change.origin != "edit" and self._state.key in change.keys:
            self._end_cycle()

    def _on_user_edit(self, edit: UserEdit) -> None:
        if edit.tag is not self._cycle:
            self._end_cycle()

    def _end_cycle(self) -> None:
        self._cycle = None

    def _clear_visited(self) -> None:
        self._visited = None
