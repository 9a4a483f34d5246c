"""The window's diagram: it displays the current sentence and converts gestures to edits."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Protocol

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent

from annotator.drawing.model import ROOT, Edge
from annotator.drawing.options import SCREEN_OPTIONS, DrawingOptions
from annotator.drawing.overlay import EMPTY_OVERLAY, Overlay, merge_overlays
from annotator.drawing.text import isolate_direction, replace_unprintable
from annotator.gui.core.editor_state import EditorState
from annotator.gui.diagram.arc_drag import ArcDrag, apply_drag
from annotator.gui.diagram.cell_values import CellValues
from annotator.gui.diagram.editing_view import EditingView
from annotator.gui.diagram.hints import HintHandler
from annotator.gui.diagram.mouse import MouseHandler
from annotator.gui.diagram.picker_controller import PickerController
from annotator.gui.diagram.row_selection import RowSelection
from annotator.gui.diagram.typed_text import TypedText
from annotator.treebank import provenance, tree, word_notes
from annotator.treebank.edits import cell_edits
from annotator.treebank.sentence import Sentence

_ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_COLUMNS_WITHOUT_ROW = ("form", "deprel", "deps", *word_notes.TARGET_BY_KEY)


class SuggestionProvider(Protocol):
    """Suggestions for the current sentence. Methods must not block; results may be empty."""

    def get_head_probabilities(self, word: int) -> Mapping[int, float]:
        """Return the probability of each head of `word`. Head 0 is the root."""

    def get_label_probabilities(self, word: int) -> Mapping[str, float]:
        """Return the probability of each DEPREL of `word`, given its current head."""

    def will_predict_label(self) -> bool:
        """Return whether the parser will predict the label of an arc that is drawn now."""


class DiagramEditor(EditingView):
    """Plugins extend it through overlays, previews and a `SuggestionProvider`."""

    preview_accepted = Signal()
    preview_ended = Signal()
    typed_text_orphaned = Signal(object)
    """Carries a `TypedText` whose word a change from outside has removed."""

    def __init__(self, state: EditorState, cell_values: CellValues, rows: RowSelection) -> None:
        super().__init__()
        self.state, self.cell_values, self.rows = state, cell_values, rows
        self.suggestion_provider: SuggestionProvider | None = None
        self.mouse_handler = MouseHandler(self, state)
        self.hint_handler = HintHandler(self)
        self.pickers = PickerController(self, state, cell_values, self._get_label_probabilities)
        self.shows_table = False
        """Whether the table panel shows all columns of the sentence."""
        self._base_options = SCREEN_OPTIONS
        self._folded: frozenset[int] = frozenset()
        self._drag_for_label: ArcDrag | None = None
        self._overlays: dict[str, Overlay] = {}
        self._preview: tuple[Sentence, Overlay] | None = None
        self._location: object = None
        self._row_keys: list[tuple[str, str]] = []

        state.shown_changed.connect(self._on_sentence_changed)
        state.selection_changed.connect(self._on_selection_changed)
        state.commit_requested.connect(self.pickers.commit_pending_text)
        state.user_edited.connect(self.mouse_handler.cancel_click)
        self.mouse_handler.node_clicked.connect(self.select_node)
        self.mouse_handler.drag_started.connect(self._begin_drag)
        self.mouse_handler.drag_completed.connect(self.complete_drag)
        self.mouse_handler.cell_opened.connect(self.edit_cell)
        self.mouse_handler.edge_opened.connect(self.edit_edge)
        self.mouse_handler.manual_arc_skipped.connect(
            self._show_click_hint, Qt.ConnectionType.SingleShotConnection
        )
        self.hint_handler.drag_completed.connect(self.complete_drag)
        self.pickers.stepped.connect(self._edit_adjacent_cell)
        self.pickers.closed.connect(rows.finish_editing)
        rows.changed.connect(self._on_sentence_changed)
        state.metadata_changed.connect(self._on_sentence_changed)
        self._on_sentence_changed()

    # Plugin interface

    @property
    def visible_columns(self) -> frozenset[str]:
        """The annotation columns that the user can see, which Accept marks as verified."""
        if self.shows_table:
            return frozenset(provenance.PINNABLE)
        shows_deps = self.displayed_options.enhanced and not self.diagram.model.annotators
        columns = {"head", "deprel", *self.diagram.model.rows, *(["deps"] if shows_deps else [])}
        return frozenset(columns if self.diagram.nodes else ())

    def set_overlay(self, key: str, overlay: Overlay | None) -> None:
        """Replace the overlay stored under `key`. Overlays are cleared when the words change."""
        self._reset_if_words_changed()
        overlay = overlay or EMPTY_OVERLAY
        if overlay != self._overlays.get(key, EMPTY_OVERLAY):
            self._overlays[key] = overlay
            self._update_diagram()

    def show_preview(
        self, sentence: Sentence, caption: str, overlay: Overlay = EMPTY_OVERLAY
    ) -> None:
        """Show `sentence`, another tree of the same words, read-only under `caption`."""
        self._reset_if_words_changed()
        self.stop_editing()
        self._preview, self.banner = (sentence, overlay), replace_unprintable(caption) or "Preview"
        self._update_diagram()

    def end_preview(self) -> None:
        if self._preview is not None:
            self._preview, self.banner = None, ""
            self._update_diagram()
            self.preview_ended.emit()

    @property
    def is_previewing(self) -> bool:
        return self._preview is not None

    def refresh_suggestions(self) -> None:
        """Query the suggestion provider again, after it has received new results."""
        self._reset_if_words_changed()
        if self.drag is not None:
            self.head_probabilities = self._get_head_probabilities(self.drag)
            self.update_feedback()
        self.pickers.refresh_choices()

    # Action interface

    @property
    def current_node(self) -> str | None:
        """The ID of the word or empty node that actions apply to."""
        return self.selected[-1] if self.selected else None

    def set_options(self, options: DrawingOptions) -> None:
        self._base_options = options
        self.stop_editing()
        self._update_diagram()
        self.scroll_to_node(self.current_node or "")

    def toggle_fit(self) -> None:
        self.stop_editing()
        super().toggle_fit()
        self._update_diagram()
        self.scroll_to_node(self.current_node or "")
        if self.is_overview:
            self.state.show_message("To fit the sentence, only the tree and UPOS are shown.")

    def toggle_fold(self, node: str) -> None:
        """Fold or unfold the subtree of `node`, or that of its head if `node` is a leaf."""
        assert self.sentence is not None
        word, heads = int(node), self.sentence.heads
        if not tree.get_children(heads)[word]:
            word = heads[word - 1] or word
        self.select_node(str(word))
        self._set_folded(self._folded ^ {word})

    def fold_other_subtrees(self, node: str) -> None:
        """Fold every subtree that branches off the path from the root to `node`."""
        assert self.sentence is not None
        heads = self.sentence.heads
        children, ancestors = tree.get_children(heads), tree.get_ancestors(heads, int(node))
        branches = {child for head in ancestors or [int(node)] for child in children[head]}
        self._set_folded(frozenset(w for w in branches - {int(node), *ancestors} if children[w]))

    def unfold_all(self) -> None:
        self._set_folded(frozenset())

    def unfold_to(self, node: str) -> None:
        """Unfold the subtrees that hide the word `node`."""
        if self._folded and self.sentence and node.isdecimal() and node not in self.diagram.nodes:
            ancestors = tree.get_ancestors(self.sentence.heads, int(node))
            self._set_folded(self._folded.difference(ancestors))

    def select_node(self, node: str, extend: bool = False) -> None:
        """Select `node`, or nothing if it is empty. With `extend`, keep the first selected word."""
        if node.isdecimal():
            first = self.state.selection[:1] if extend else ()
            self.state.select_words(*dict.fromkeys((*first, int(node))))
        else:
            self.state.select_words()
        self._on_selection_changed()
        if node and not node.isdecimal():  # The editor state selects only words.
            self.selected = (node,)
            self.scroll_to_node(node)

    def get_adjacent_node(
        self, step: int, words_only: bool = False, in_screen_order: bool = False
    ) -> str | None:
        """Return the node `step` positions after the current one; if none, the first or last."""
        ordered_nodes = self.diagram.screen_order if in_screen_order else self.diagram.nodes
        nodes = [node for node in ordered_nodes if node.isdecimal() or not words_only]
        position = (
            nodes.index(self.current_node) + step
            if self.current_node in nodes
            else min(step, 0) % len(nodes)
        )
        return nodes[position] if 0 <= position < len(nodes) else None

    def choose_head(self, node: str, enhanced: bool = False) -> None:
        """Show key hints on the words, and attach `node` to the word whose hint is typed."""
        drag = ArcDrag(node, enhanced=enhanced or not node.isdecimal())
        self._begin_drag(drag)
        self.setFocus()
        self.scroll_to_node(node, with_margin=True)
        self.hint_handler.show_hints(drag)

    def edit_cell(self, node: str, column: str) -> None:
        """Open the picker of a cell. The label of a word without a head starts with key hints."""
        self.stop_editing()
        self.select_node(node)
        assert self.state.sentence is not None
        if column == "deprel" and cell_edits.get_row(self.state.sentence, node).head == "_":
            self.choose_head(node)
            self._drag_for_label = self.drag
            return
        if column not in (*_COLUMNS_WITHOUT_ROW, *self.diagram.model.rows):
            self.rows.set_edited_row(column)
        self.pickers.open_cell_picker(node, column)

    def edit_edge(self, edge: Edge) -> None:
        self.stop_editing()
        if edge.below:
            self.pickers.open_enhanced_label_picker(edge)
        else:
            self.edit_cell(edge.dependent, "deprel")

    def complete_drag(self, drag: ArcDrag) -> None:
        """Apply `drag`. The label comes from the moved edge, the parser or the label picker."""
        head, dependent = drag.ends
        self.select_node(dependent)
        if drag.enhanced and drag.moved_edge is None:
            self.pickers.open_new_edge_picker(drag)
            return
        # Queried before the edit, which may start a re-parse.
        provider = self.suggestion_provider
        has_label = head == ROOT or (provider is not None and provider.will_predict_label())
        label = "Move Enhanced Edge" if drag.enhanced else "Make Root" if head == ROOT else "Attach"
        changed = self.state.edit_sentence(label, lambda sentence: apply_drag(sentence, drag))
        if drag.enhanced or drag.moves_arrow:
            return
        if self._drag_for_label == replace(drag, target=None) or not has_label:
            self.pickers.open_cell_picker(dependent, "deprel", join=changed)
        elif changed and head != ROOT and self.sentence is not None:
            forms = (isolate_direction(self.sentence.forms[int(n) - 1]) for n in (dependent, head))
            self.state.show_message("Attached “{}” to “{}”.".format(*forms))

    def stop_editing(self) -> None:
        """Cancel any drag, key hints or picker in progress."""
        self._drag_for_label = None
        self.mouse_handler.cancel_drag()
        self.hint_handler.hide_hints()
        self.pickers.close_picker()

    # Events

    def event(self, event: QEvent) -> bool:
        is_shortcut = event.type() == QEvent.Type.ShortcutOverride
        if is_shortcut and isinstance(event, QKeyEvent) and self._handles_key(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self._handles_key(event):
            event.ignore()
        elif event.key() in _ENTER_KEYS:
            self.preview_accepted.emit()
        elif self.is_previewing:
            self.end_preview()
        elif self.mouse_handler.is_active:
            self.mouse_handler.cancel_drag()
        else:
            self.select_node("")

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.mouse_handler.cancel_drag()
        self.hint_handler.hide_hints()
        super().focusOutEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        """Cancel a pending first click when the pointer leaves the widget."""
        self.mouse_handler.cancel_click()
        super().leaveEvent(event)

    def _handles_key(self, event: QKeyEvent) -> bool:
        """Return whether to handle `event` here: Escape, and Enter while a preview is shown."""
        return event.key() == Qt.Key.Key_Escape or (
            self.is_previewing and event.key() in _ENTER_KEYS
        )

    # State changes

    def _on_sentence_changed(self) -> None:
        if not self._reset_if_words_changed():
            self._update_diagram()

    def _reset_if_words_changed(self) -> bool:
        """Clear all per-sentence state if the displayed words changed, and return whether so.

        Plugins may receive the change signal before the diagram, so public methods call this first.
        """
        sentence, position = self.state.sentence, (self.state.view, self.state.key)
        ids = [(row.id, row.form) for row in sentence.rows] if sentence else []
        if (position, ids) == (self._location, self._row_keys):
            return False
        node = self.current_node if position == self._location else None
        typed_text = self.pickers.capture_typed_text()
        self._location, self._row_keys, self._overlays, self.selected = position, ids, {}, ()
        self._folded = frozenset()
        self.stop_editing()
        self.end_preview()
        self._update_diagram()
        self._on_selection_changed()
        if node and not node.isdecimal() and node in self.diagram.nodes and not self.selected:
            self.selected = (node,)
        if typed_text is not None:
            self._restore_typed_text(typed_text)
        return True

    def _restore_typed_text(self, typed_text: TypedText) -> None:
        """Reopen the picker that a change of the words closed, on the same word."""
        if (node := typed_text.find_node(self.state)) is not None:
            self.edit_cell(node, typed_text.column)
        if self.pickers.picker is not None:
            self.pickers.picker.restore_text(typed_text.text, typed_text.cursor_position)
        elif not typed_text.is_in_other_sentence(self.state):
            self.typed_text_orphaned.emit(typed_text)

    def _set_folded(self, words: frozenset[int]) -> None:
        self._folded = words
        self._update_diagram()
        self.scroll_to_node(self.current_node or "")

    def _on_selection_changed(self) -> None:
        selected = tuple(map(str, self.state.selection))
        if selected != self.selected:
            self.mouse_handler.cancel_click()
            self.hint_handler.hide_hints()
        for node in selected:
            self.unfold_to(node)
        self.selected = tuple(node for node in selected if node in self.diagram.nodes)
        if self.current_node is not None and not self.mouse_handler.is_active:
            self.scroll_to_node(self.current_node)
        self.update_feedback()

    def _update_diagram(self) -> None:
        overlay = merge_overlays(self._overlays.values())
        sentence, overlay = self._preview or (self.state.sentence, overlay)
        if self._folded and sentence is not None:  # An edit may move the selection into a fold.
            ancestors = (tree.get_ancestors(sentence.heads, word) for word in self.state.selection)
            self._folded = self._folded.difference(*ancestors)
        options = replace(
            self._base_options,
            rows=self.rows.optional_rows,
            open_rows=self.rows.open_rows,
            tagset=self.state.document.settings.tagset,
            folded=self._folded,
        )
        self.show_sentence(sentence, overlay, options)
        self.selected = tuple(node for node in self.selected if node in self.diagram.nodes)
        self.update_feedback()

    def _show_click_hint(self) -> None:
        self.state.show_message(
            "To move an arc that a person set, drag, or click the word once more."
        )

    # Suggestions

    def _begin_drag(self, drag: ArcDrag) -> None:
        self.stop_editing()
        self.head_probabilities = self._get_head_probabilities(drag)

    def _get_head_probabilities(self, drag: ArcDrag) -> dict[str, float]:
        provider = self.suggestion_provider
        if provider is None or drag.enhanced or not drag.targets_head:
            return {}
        probabilities = provider.get_head_probabilities(int(drag.anchor))
        return {
            str(head): float(p)
            for head, p in probabilities.items()
            if drag.accepts_target(str(head))
        }

    def _get_label_probabilities(self, node: str) -> Mapping[str, float]:
        provider = self.suggestion_provider
        return provider.get_label_probabilities(int(node)) if provider and node.isdecimal() else {}

    def _edit_adjacent_cell(self, column: str, step: int) -> None:
        if node := self.get_adjacent_node(step, words_only=column == "deprel"):
            self.edit_cell(node, column)
