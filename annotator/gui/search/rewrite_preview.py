"""A rewrite that awaits approval: one row per change, each with a check box."""

from annotator.editor.document.view import ViewSnapshot
from annotator.gui.widgets.hit_list import HitRow
from annotator.operations.rewrite import CorpusRewrite
from annotator.search.rewriting import RewriteResult, rewrite_sentence
from annotator.search.strategies import MatchLocation
from annotator.treebank.sentence import Sentence


class RewritePreview:
    def __init__(self, rewrite: CorpusRewrite, snapshot: ViewSnapshot) -> None:
        self._rewrite, self._snapshot = rewrite, snapshot
        self.rows = [(result, step) for result in rewrite.results for step in result.steps]
        self.check_all(True)

    @property
    def refused_count(self) -> int:
        return sum(result.error_message is not None for result in self._results.values())

    def check_all(self, is_checked: bool) -> None:
        results = self._rewrite.results if is_checked else ()
        self._results: dict[int, RewriteResult] = {result.index: result for result in results}
        """The outcome of the checked changes, by position in the snapshot."""
        self._checked: dict[int, set[MatchLocation]] = {
            result.index: {step.location for step in result.steps} for result in results
        }

    def toggle_row(self, row: int) -> None:
        """Rewrite the sentence again, because one change can make another valid or invalid."""
        result, step = self.rows[row]
        checked = self._checked.setdefault(result.index, set())
        checked ^= {step.location}
        file_name = self._rewrite.index.get_file_name(result.index)
        self._results[result.index] = rewrite_sentence(
            self._rewrite.system, result.before, result.index, checked, file_name
        )

    def build_row(self, row: int) -> HitRow:
        result, step = self.rows[row]
        position = result.index
        is_checked = step.location in self._checked.get(position, ())
        error_message = self._results.get(position, result).error_message
        detail = step.description or result.error_message or ""
        color = "text" if is_checked else "muted"
        if not self._snapshot.is_unchanged(position):
            detail, color = "Left out: edited since the preview", "warning"
        elif error_message and is_checked:
            detail, color = f"Refused: {error_message}", "error"
        index = self._snapshot.get_nearest_index(position)
        return HitRow(index, result.before, step.words, detail, color, is_checked)

    def get_result(self, row: int) -> Sentence:
        """Return the sentence of `row` with its checked changes."""
        result = self.rows[row][0]
        return self._results[result.index].after if result.index in self._results else result.before

    def get_changed_sentences(self) -> dict[int, Sentence]:
        """Return the results by document index, omitting sentences edited since the preview."""
        return {
            self._snapshot.get_nearest_index(position): result.after
            for position, result in self._results.items()
            if result.after != result.before and self._snapshot.is_unchanged(position)
        }
