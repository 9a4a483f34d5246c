"""Background retraining as sentences are finished."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from annotator.editor.document.change import Change
from annotator.editor.document.keys import SentenceKey
from annotator.gui.core.main_window import MainWindow
from annotator.gui.parsing.preannotation import sample_sentences
from annotator.gui.parsing.session import ParserSession
from annotator.gui.tasks.calls import call_in_process
from annotator.gui.tasks.runner import Steps, TaskRunner
from annotator.project import retraining
from annotator.project.model_store import RetrainingResult
from annotator.project.training_data import is_reserved
from annotator.runtime.errors import InputError
from annotator.runtime.tasks import Progress
from annotator.runtime.text import format_count
from annotator.treebank.completion import Completion, get_completion, is_finished

PREFERENCE_KEY = "parser.learn"
_BANNER = "learning"
_UNFINISHED = (Completion.EMPTY, Completion.PARSED, Completion.DRAFT)


class RetrainingController(QObject):
    """Checks whether a round is due after each Accept, and on opening unfinished work."""

    changed = Signal()
    """The result of `describe_state` changed."""
    model_adopted = Signal()

    def __init__(self, window: MainWindow, session: ParserSession) -> None:
        super().__init__(window)
        self._window, self._state, self._session = window, window.state, session
        self.fraction = 0.0
        self._text_keys: dict[SentenceKey, str] | None = None
        """The text key of each finished sentence that is not reserved; None before the scan."""
        self._stale_keys: set[SentenceKey] = set()
        self._attempted_keys: set[str] = set()
        """The sentences of rounds that have ended, which must not start another round."""
        self._scanned_for: object = None
        self._scanner, self._trainer = TaskRunner(self), TaskRunner(self)
        self._trainer.progressed.connect(self._show_progress)
        self._trainer.running_changed.connect(self.changed)
        self._state.accepted.connect(self._check_progress)
        self._state.sentences_changed.connect(self._mark_stale)
        session.store_changing.connect(self._cancel_round)
        self._state.metadata_changed.connect(self._on_session_changed)
        session.changed.connect(self._on_session_changed)

    @property
    def is_enabled(self) -> bool:
        return self._window.preferences.get(PREFERENCE_KEY, True)

    @property
    def is_training(self) -> bool:
        return self._trainer.is_running

    @property
    def is_busy(self) -> bool:
        return self._scanner.is_running or self.is_training

    def toggle_learning(self) -> None:
        self._window.preferences.toggle(PREFERENCE_KEY, True)
        self._cancel_round()
        self._check_progress()
        self.changed.emit()

    def describe_state(self) -> str:
        if self.is_training:
            return f"Learning in the background: {self.fraction:.0%}."
        if not self.is_enabled:
            return "Learning is switched off."
        if self._state.document.project.settings_error:
            return "Learning waits until the project's settings can be read."
        if self._text_keys is None:
            return "The parser learns from finished sentences."
        count = format_count(max(1, self._count_remaining()), "more finished sentence")
        return f"The parser learns after {count}."

    def _get_finished_keys(self) -> set[str]:
        return set((self._text_keys or {}).values())

    def _count_remaining(self) -> int:
        keys = self._get_finished_keys() - self._attempted_keys
        return retraining.count_remaining_sentences(self._session.store, keys)

    def _on_session_changed(self) -> None:
        document = self._state.document
        scan_key = document, document.settings.reserved
        if scan_key != self._scanned_for:
            self._cancel_round()  # The round may include a sentence that is now reserved.
            self._text_keys, self._attempted_keys, self._scanned_for = None, set(), scan_key
        # Reading a finished treebank does not start training.
        if self._session.selection and any(
            get_completion(sentence) in _UNFINISHED for sentence in sample_sentences(document)
        ):
            self._check_progress()

    def _mark_stale(self, change: Change) -> None:
        if self._text_keys is not None or self._scanner.is_running:
            self._stale_keys.update(change.keys, change.old_keys)

    def _check_progress(self) -> None:
        if self.is_enabled and self._session.selection and not self._scanner.is_running:
            self._scanner.start(self._scan_sentences(), lambda _: self._start_if_due())

    def _scan_sentences(self) -> Steps[None]:
        document = self._state.document
        text_keys = dict(self._text_keys or {})
        if self._text_keys is None:
            self._stale_keys = set(document.copy_keys())
        self._text_keys = None  # If this task is cancelled, the next one starts over.
        while self._stale_keys:
            key = self._stale_keys.pop()
            text_keys.pop(key, None)
            if (index := document.get_index(key)) is not None:
                sentence = document[index]
                if is_finished(sentence) and not is_reserved(sentence, document.settings.reserved):
                    text_keys[key] = retraining.get_text_key(sentence)
            yield
        self._text_keys = text_keys

    def _start_if_due(self) -> None:
        session, selection = self._session, self._session.selection
        if selection and not (self.is_training or self._count_remaining()):
            self.fraction = 0.0
            session.store.reload_state()
            try:
                corpus = self._state.document.snapshot()
                plan = retraining.plan_round(corpus, session.store, selection)
            except (InputError, OSError) as error:
                self._on_round_failed(error)
            else:
                steps = call_in_process(retraining.run_round, plan)
                on_result = partial(self._finish_round, plan, self._get_finished_keys())
                self._trainer.start(steps, on_result, self._on_round_failed)
        self.changed.emit()

    def _cancel_round(self) -> None:
        self._scanner.cancel()
        self._trainer.cancel()

    def _show_progress(self, progress: Progress) -> None:
        self.fraction = progress.fraction
        self.changed.emit()

    def _finish_round(
        self, plan: retraining.RetrainingPlan, keys: set[str], outcome: retraining.RoundOutcome
    ) -> None:
        session = self._session
        self._attempted_keys |= keys
        self._window.dismiss_banner(_BANNER)
        session.write_state(partial(retraining.record_round, session.store, plan, outcome))
        session.select_model()
        if outcome.result.is_adopted:
            self.model_adopted.emit()
            if session.is_active:
                self._state.show_message(describe_result(outcome.result))
        self._check_progress()

    def _on_round_failed(self, error: Exception) -> None:
        """Report the failure, and wait for a round's worth of new sentences."""
        self._attempted_keys |= self._get_finished_keys()
        self._window.show_banner(_BANNER, f"The parser could not learn: {error}", kind="warning")


def describe_result(result: RetrainingResult) -> str:
    learned = f"The parser has learned from {result.sentence_count} sentences"
    if result.old_score is None or result.new_score is None:
        return f"{learned}." if result.is_adopted else "A newly trained model awaits its test."
    scores = (
        f"LAS {result.new_score:.1f} against {result.old_score:.1f} "
        f"on {format_count(result.held_out_count, 'unseen sentence')}"
    )
    if result.is_adopted:
        return f"{learned}: {scores}."
    return f"Retraining is not yet clearly better: {scores}."
