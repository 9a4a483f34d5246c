"""One pass of the parser over the whole document, while the user keeps working."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from annotator.editor.assistance.confidence import (
    ExpectedErrors,
    build_parser_input,
    estimate_errors,
)
from annotator.editor.assistance.parser_requests import analyze_batch
from annotator.editor.document.change import Change
from annotator.editor.document.keys import SentenceKey
from annotator.gui.core.main_window import MainWindow
from annotator.gui.parsing.session import ParserSession
from annotator.gui.tasks.parser_client import Priority
from annotator.gui.tasks.runner import Steps, TaskRunner
from annotator.runtime.errors import InputError
from annotator.runtime.tasks import Progress
from annotator.treebank.sentence import Sentence
lazy from annotator.parser.analysis import Analysis

# A correction waits for the running batch, so batches are short while the user is editing.
_BATCH_SECONDS, _BATCH_SECONDS_WHILE_EDITING = 0.4, 0.03
_EDITING_SECONDS = 15
_INITIAL_WORDS_PER_SECOND = 400.0
_MAX_BATCH_SENTENCES = 80


@dataclass(frozen=True)
class BatchParseOptions:
    progress_text: str
    is_eligible: Callable[[Sentence], bool]
    label: str | None = None
    """The name of the undo step. If None, the sentences are only scored."""
    is_automatic: bool = False
    """Whether to skip the current sentence and to stay below the user's undo steps."""
    join: bool = False
    """Whether the parses extend the undo step that last edited their sentences."""


class BatchParseTask(QObject):
    """Starts at the current sentence. All its changes form one undo step."""

    finished = Signal(bool)
    """Carries whether it reached the end."""

    def __init__(
        self,
        window: MainWindow,
        session: ParserSession,
        options: BatchParseOptions,
        expected_errors: dict[int, ExpectedErrors],
    ) -> None:
        super().__init__(window)
        self._state, self._session, self._expected_errors = window.state, session, expected_errors
        self._document = window.state.document
        self.options = options
        self.changed_count = 0
        self.skipped: list[tuple[str, str]] = []
        self._remaining = deque(self._document.copy_keys())
        self._remaining.rotate(-self._state.index)
        self._batch: dict[SentenceKey, Sentence] = {}
        self._words_per_second = _INITIAL_WORDS_PER_SECOND
        self._edit_time = -float("inf")
        self._is_running = True
        self._undo_tag = object()
        self.progress = window.start_progress(options.progress_text, self.stop_task)
        self._runner = TaskRunner(self)
        self._runner.progressed.connect(self.progress.show_progress)
        self._state.sentences_changed.connect(self._on_sentences_changed)
        self._state.selection_changed.connect(self._record_activity)
        self._state.user_edited.connect(self._record_activity)
        session.changed.connect(self._restart_task)
        self._restart_task()

    def stop_task(self, is_complete: bool = False) -> None:
        """Stop, keeping the parses that have been applied."""
        if self._is_running:
            self._is_running = False
            self._runner.cancel()
            self.progress.finish()
            self.finished.emit(is_complete)
            self.deleteLater()

    def _restart_task(self) -> None:
        if not self._session.is_active or self._document is not self._state.document:
            self.stop_task()
        elif self._is_running:
            self._remaining.extendleft(reversed(self._batch))
            self._batch = {}
            self._runner.start(self._parse_batches(), self.stop_task, self._on_request_failed)

    def _parse_batches(self) -> Steps[bool]:
        while self._remaining:
            yield from self._collect_batch()
            if not self._batch:
                continue
            inputs = list(map(build_parser_input, self._batch.values()))
            analyses, seconds = yield from self._session.client.call_parser(
                analyze_batch, inputs, priority=Priority.BATCH
            )
            self._words_per_second = sum(len(s.words) for s in inputs) / max(seconds, 1e-3)
            parsed = {}
            for (key, sentence), analysis in zip(self._batch.items(), analyses, strict=True):
                parsed[key] = self._process_analysis(key, sentence, analysis)
                yield
            self._apply_batch(parsed)
        return True

    def _collect_batch(self) -> Steps[None]:
        is_editing = time.monotonic() - self._edit_time < _EDITING_SECONDS
        seconds = _BATCH_SECONDS_WHILE_EDITING if is_editing else _BATCH_SECONDS
        word_budget = self._words_per_second * seconds
        while self._remaining and word_budget > 0 and len(self._batch) < _MAX_BATCH_SENTENCES:
            key = self._remaining.popleft()
            index, total = self._document.get_index(key), len(self._document)
            if index is not None and self.options.is_eligible(sentence := self._document[index]):
                self._batch[key] = sentence
                word_budget -= len(sentence.words)
            done = max(0, total - len(self._remaining) - len(self._batch))
            yield Progress(done, total, f"{self.options.progress_text} {done:,} of {total:,}")

    def _process_analysis(
        self, key: SentenceKey, sentence: Sentence, analysis: Analysis
    ) -> Sentence:
        if analysis.note:
            number = self._document.get_nearest_index(key) + 1
            self.skipped.append((sentence.sent_id or str(number), analysis.note))
            return sentence
        if self.options.label:
            sentence = self._session.apply_analysis(sentence, analysis)
        self._expected_errors[hash(sentence)] = estimate_errors(sentence, analysis)
        return sentence

    def _apply_batch(self, parsed: dict[SentenceKey, Sentence]) -> None:
        batch, self._batch = self._batch, {}
        document, changes = self._document, {}
        for key, sentence in batch.items():
            index = document.get_index(key)
            if index is None or (self.options.is_automatic and key == self._state.key):
                continue
            if document[index] != sentence:
                self._remaining.appendleft(key)  # It was edited, and may still be eligible.
            elif parsed[key] != sentence:
                changes[index] = parsed[key]
        if self.options.label:
            is_background = self.changed_count or self.options.is_automatic
            apply_edit = document.apply_background_edit if is_background else document.apply_edit
            apply_edit(self.options.label, changes, self.options.join, self._undo_tag)
            self.changed_count += len(changes)

    def _record_activity(self) -> None:
        self._edit_time = time.monotonic()

    def _on_request_failed(self, error: InputError) -> None:
        self.stop_task()
        self._state.show_message(str(error))

    def _on_sentences_changed(self, change: Change) -> None:
        if change.origin == "undo" and change.tag is self._undo_tag:
            self.stop_task()
        elif change.is_structural:
            self._remaining.extend(change.keys)
