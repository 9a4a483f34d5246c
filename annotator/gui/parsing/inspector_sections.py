"""The parser's sections of the inspector."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from annotator.gui.core.editor_state import EditorState
from annotator.gui.parsing.suggestions import ParserSuggestions
from annotator.gui.widgets.charts import BarChart
from annotator.treebank.edits import cell_edits

_MAX_HEADS = 4
_MIN_PROBABILITY = 0.005


class HiddenChanges(QLabel):
    """Lists the cells that the last re-parse changed outside the diagram's rows."""

    def __init__(self, suggestions: ParserSuggestions) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self._suggestions = suggestions
        suggestions.updated.connect(self._update_text)

    def _update_text(self) -> None:
        # Zero-width spaces let a long feature list wrap.
        text = "\n".join(self._suggestions.describe_hidden_changes()).replace("|", "|\u200b")
        if text != self.text():
            self.setText(text)
            self.setVisible(bool(text))


class LikelyHeads(BarChart):
    """The selected word's most probable heads. A click attaches the word."""

    def __init__(self, state: EditorState, suggestions: ParserSuggestions) -> None:
        super().__init__("{:.0%}")
        self._state, self._suggestions = state, suggestions
        self._heads: dict[str, int] = {}
        self.setToolTip("Click a head to attach the word to it")
        self.clicked.connect(self._attach_word)
        suggestions.updated.connect(self.update_bars)
        state.selection_changed.connect(self.update_bars)

    def update_bars(self) -> None:
        sentence, word = self._state.sentence, self._state.word
        probabilities = self._suggestions.get_head_probabilities(word) if word else {}
        likely = sorted(probabilities, key=lambda head: -probabilities[head])[:_MAX_HEADS]
        self._heads = {
            f"{sentence.forms[head - 1]} ({head})" if head else "root": head
            for head in likely
            if sentence and probabilities[head] >= _MIN_PROBABILITY
        }
        self.set_bars(
            [(name, probabilities[head]) for name, head in self._heads.items()], max_value=1.0
        )
        self.setVisible(bool(self._heads))

    def _attach_word(self, name: str) -> None:
        word, head = self._state.word, self._heads[name]
        if word:
            self._state.edit_sentence(
                "Attach", lambda sentence: cell_edits.attach(sentence, word, head)
            )
