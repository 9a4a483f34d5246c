"""The Parser panel: the accuracy of the parses that were shown, and the retraining rounds."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from annotator.editor.assistance.learning_curve import (
    AttachmentCounts,
    compute_learning_curve,
    count_attachments,
)
from annotator.gui.core.main_window import MainWindow
from annotator.gui.parsing.initial_parses import InitialParseRecorder
from annotator.gui.parsing.retraining import RetrainingController, describe_result
from annotator.gui.parsing.session import ParserSession
from annotator.gui.tasks.runner import Debouncer, Steps, TaskRunner
from annotator.gui.widgets.buttons import create_button
from annotator.gui.widgets.charts import LineChart
from annotator.gui.widgets.layout import create_column, create_row
from annotator.gui.widgets.text import create_label
from annotator.runtime.text import format_count
from annotator.treebank import provenance


class LearningPanel(QWidget):
    def __init__(
        self,
        window: MainWindow,
        session: ParserSession,
        retrainer: RetrainingController,
        recorder: InitialParseRecorder,
    ) -> None:
        super().__init__()
        self._state, self._session, self._retrainer, self._recorder = (
            window.state,
            session,
            retrainer,
            recorder,
        )
        self.metrics = {name: create_label("–", "figure") for name in ("UAS", "LAS", "to correct")}
        self.basis = create_label(role="muted", wrap=True)
        self.progress = create_label(wrap=True)
        self.initial_parse_chart = LineChart(
            "accepted sentences", "Accept parsed sentences to see a curve"
        )
        self.rounds_chart = LineChart("sentences learned from", "No retraining has been scored yet")
        metric_columns = [
            create_column(value, create_label(name, "muted"))
            for name, value in self.metrics.items()
        ]
        summary = create_column(
            create_row(*metric_columns, None, spacing=18),
            self.basis,
            self.progress,
            None,
            create_row(
                create_button(
                    "Choose Model…", lambda: window.trigger_action("parser.choose_model")
                ),
                create_button("Train…", lambda: window.trigger_action("parser.train")),
                None,
            ),
            spacing=6,
        )
        summary.setFixedWidth(270)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(14, 8, 8, 8)
        layout.addWidget(summary)
        layout.addWidget(self.initial_parse_chart, 1)
        layout.addWidget(self.rounds_chart, 1)

        self._scoring_task = TaskRunner(self)
        self._debouncer = Debouncer(self, 200, self._score_if_visible)
        self._state.sentences_changed.connect(self._schedule_scoring)
        session.changed.connect(self._schedule_scoring)
        retrainer.changed.connect(self._show_learning)

    def showEvent(self, event: QShowEvent) -> None:
        self._score_if_visible()

    def _schedule_scoring(self) -> None:
        if not self._debouncer.is_pending:
            self._debouncer.schedule()

    def _score_if_visible(self) -> None:
        if self.isVisible():
            self._show_learning()
            self._scoring_task.start(self._score_sentences())

    def _score_sentences(self) -> Steps[None]:
        done = []
        for sentence in list(self._state.document):
            if provenance.get_status(sentence) == provenance.DONE:
                done.append(sentence)
            yield
        counts = []
        for accepted, parse in self._recorder.get_pairs(done):
            if sentence_counts := count_attachments(accepted, parse):
                counts.append(sentence_counts)
            yield
        self._show_scores(counts)

    def _show_scores(self, counts: list[AttachmentCounts]) -> None:
        total, points = AttachmentCounts.sum_counts(counts), compute_learning_curve(counts)
        values = f"{total.uas:.1f}", f"{total.las:.1f}", f"{100 - total.las:.1f}%"
        for label, value in zip(self.metrics.values(), values, strict=True):
            label.setText(value if counts else "–")
        self.basis.setText(
            f"The parses first seen, against {format_count(len(counts), 'accepted sentence')} "
            f"({total.gold_words:,} words)."
        )
        self.initial_parse_chart.set_series(
            {
                "LAS first seen": [(count, part.las) for count, part in points],
                "UAS": [(count, part.uas) for count, part in points],
            }
        )

    def _show_learning(self) -> None:
        rounds = self._session.store.state.rounds
        self.progress.setText(
            " ".join([*map(describe_result, rounds[-1:]), self._retrainer.describe_state()])
        )
        # Each round has other held-out sentences, so only its two scores are comparable.
        self.rounds_chart.set_series(
            {
                "new LAS": [
                    (r.sentence_count, r.new_score) for r in rounds if r.new_score is not None
                ],
                "old": [(r.sentence_count, r.old_score) for r in rounds if r.old_score is not None],
                "test": [
                    (r.sentence_count, r.test_score) for r in rounds if r.test_score is not None
                ],
            }
        )
