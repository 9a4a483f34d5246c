"""Combines the parts of the comparison, and navigates between differences."""

from itertools import chain

from PySide6.QtCore import QObject

from annotator.drawing.overlay import Overlay
from annotator.gui.compare.adjudication import AdjudicationController
from annotator.gui.compare.annotations import ComparedAnnotation, ComparedAnnotations
from annotator.gui.compare.metrics import MetricsController
from annotator.gui.compare.sources import SourceKind
from annotator.gui.compare.unresolved import UnresolvedIndex
from annotator.gui.core.main_window import MainWindow
from annotator.gui.diagram.plugin import get_diagram_editor
from annotator.gui.tasks.runner import Steps, TaskRunner
from annotator.gui.widgets.text import create_label, format_tooltip
from annotator.reports.differences import find_sentence_differences
from annotator.scoring.breakdown import WordLocation
from annotator.scoring.pairwise import PairAgreement
from annotator.treebank.matching import get_characters


class CompareController(QObject):
    def __init__(self, window: MainWindow, unresolved: UnresolvedIndex) -> None:
        super().__init__(window)
        self._window, self._state = window, window.state
        self.unresolved = unresolved
        self.annotations = ComparedAnnotations(window)
        self.metrics = MetricsController(window, self.annotations)
        self.adjudication = AdjudicationController(window, self.annotations, unresolved)
        self._search_runner = TaskRunner(self)
        self.status = create_label(role="muted")
        window.add_status_widget(self.status, 40)
        self.annotations.changed.connect(self._update_status)
        self.annotations.inputs_changed.connect(self._search_runner.cancel)
        window.sentence_filter.add_filter(
            "Differs from those compared", lambda index, _: self.has_differences(index)
        )
        self._update_status()

    def build_overlay(self) -> Overlay:
        versions = [
            (annotation.name, annotation.project_sentence(pair))
            for annotation in (self._list_drawn() if self._state.sentence else ())
            if (pair := annotation.get_aligned_pair(self._state.index))
        ]
        return Overlay(compared=tuple(versions), name=self.annotations.own_name)

    def has_differences(self, index: int) -> bool:
        return any(annotation.has_differences(index) for annotation in self._list_drawn())

    def go_to_difference(self, step: int) -> None:
        """Select the next word, or for `step` -1 the previous, that a drawn annotation disputes."""
        state = self._state
        if not self._list_drawn():
            state.show_message("Nothing is compared yet: add an annotation, or tick one.")
        elif self.annotations.is_busy:
            state.show_message("Still comparing. The differences will be there in a moment.")
        else:
            words = self._find_differing_words(state.index)[::step]
            words = [word for word in words if not state.word or (word - state.word) * step > 0]
            if words:
                state.select_words(words[0])
            else:
                self._search_runner.start(self._find_differing_sentence(step))

    def open_location(self, pair: PairAgreement, location: WordLocation) -> None:
        """Go to the sentence if the pair includes the open treebank; else show it as a preview."""
        document, (index, word) = self._state.document, location
        editor = get_diagram_editor(self._window)
        editor.end_preview()
        segment_index = next(i for i, segment in enumerate(pair.segments) if index in segment.left)
        right = pair.segments[segment_index].right
        for own, other, own_index in (
            (pair.first, pair.second, index),
            (pair.second, pair.first, right.start),
        ):
            if (
                own.name == self.annotations.own_name
                and own_index < len(document)
                and get_characters(document[own_index]) == get_characters(own.sentences[own_index])
            ):
                self._state.go_to(own_index, word or None)
                self.annotations.set_drawn(
                    a for a in self.annotations.visible if a.name == other.name
                )
                return
        for difference in find_sentence_differences(pair, [segment_index]):
            if difference.sentence_index == index or not word:
                overlay = Overlay(
                    compared=((pair.second.name, difference.theirs),),
                    name=pair.first.name,
                    highlighted=[word] if word else (),
                )
                caption = f"{pair.name}: {pair.first.format_location(difference.sentence_index)}"
                editor.show_preview(difference.ours, caption, overlay)
                return

    def _list_drawn(self) -> list[ComparedAnnotation]:
        return [annotation for annotation in self.annotations.visible if annotation.is_drawn]

    def _find_differing_words(self, index: int) -> list[int]:
        differences = chain.from_iterable(a.find_differences(index) for a in self._list_drawn())
        return sorted({difference.word for difference in differences if difference.word})

    def _find_differing_sentence(self, step: int) -> Steps[None]:
        start, count = self._state.index, len(self._state.document)
        for distance in range(1, count):
            if self.has_differences(index := (start + step * distance) % count):
                self._state.go_to(
                    index, next(iter(self._find_differing_words(index)[::step]), None)
                )
                return
            yield None
        self._state.show_message("No other sentence differs.")

    def _update_status(self) -> None:
        kinds = SourceKind.ANNOTATOR, SourceKind.GOLD, SourceKind.PARSER
        scorers = [
            (annotation.name, annotation.scorer)
            for annotation in self.annotations.select_kinds(*kinds)
            if annotation.scorer and annotation.scorer.segment_count
        ]
        is_visible = bool(scorers) and not (
            self.annotations.is_busy or self.annotations.is_adjudication
        )
        self.status.setVisible(is_visible)
        if is_visible:
            scorer, count = scorers[0][1], len(self._state.document)
            text = f"UAS {scorer.total.uas:.1f}  LAS {scorer.total.las:.1f}"
            if scorer.segment_count < count:
                text += f" on {scorer.segment_count:,} of {count:,}"
            self.status.setText(text)
            lines = (f"{name}: UAS {s.total.uas:.2f}, LAS {s.total.las:.2f}" for name, s in scorers)
            self.status.setToolTip(format_tooltip("\n".join(lines)))
