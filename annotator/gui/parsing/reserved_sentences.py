"""Reserving test sentences, by listing their ids in the project's settings."""

from collections.abc import Set
from functools import partial

from PySide6.QtCore import QObject, QTimer

from annotator.editor.document.change import Change
from annotator.gui.core.editor_state import EditorState
from annotator.gui.core.sentence_filter import Badge
from annotator.project.training_data import is_reserved
from annotator.runtime.errors import InputError
from annotator.treebank.sentence import Sentence

_RESERVE_INTERVAL = 10


class ReservedSentenceActions(QObject):
    def __init__(self, state: EditorState) -> None:
        super().__init__(state)
        self._state = state
        state.sentences_changed.connect(self._reserve_derived_sentences)

    def is_reserved(self, sentence: Sentence | None) -> bool:
        return sentence is not None and is_reserved(sentence, self._reserved_ids)

    def get_badge(self, _: int, sentence: Sentence) -> Badge | None:
        tip = "Reserved for testing: it is never trained on."
        return Badge("test", tip) if self.is_reserved(sentence) else None

    def toggle_reserved(self) -> None:
        sentence = self._state.sentence
        if not (sentence and sentence.sent_id):
            self._state.show_message("A sentence needs a sent_id before it can be reserved.")
        elif is_reserved(sentence, self._reserved_ids - {sentence.sent_id}):
            self._state.show_message(
                "This sentence is part of a reserved one, so it stays reserved."
            )
        else:
            self._save_reserved(self._reserved_ids ^ {sentence.sent_id})

    def reserve_every_tenth(self) -> None:
        sentences = self._state.document[_RESERVE_INTERVAL - 1 :: _RESERVE_INTERVAL]
        self._save_reserved(self._reserved_ids | {s.sent_id for s in sentences if s.sent_id})

    @property
    def _reserved_ids(self) -> frozenset[str]:
        return self._state.document.settings.reserved

    def _reserve_derived_sentences(self, change: Change) -> None:
        """Keep a reserved sentence's words reserved when it is joined to another or renamed."""
        if change.origin != "edit" or change.added_count != 1 or change.removed_count > 2:
            return
        sentence = self._state.document[change.indices[0]]
        was_reserved = any(map(self.is_reserved, change.old))
        if was_reserved and sentence.sent_id and not self.is_reserved(sentence):
            # Changing the settings notifies listeners, which must first receive this change.
            QTimer.singleShot(0, self, partial(self._add_reserved, sentence.sent_id))

    def _add_reserved(self, sent_id: str) -> None:
        self._save_reserved(self._reserved_ids | {sent_id})

    def _save_reserved(self, sentence_ids: Set[str]) -> None:
        try:
            self._state.document.update_settings(reserved=frozenset(sentence_ids) or None)
        except InputError as error:
            self._state.show_message(str(error))
        else:
            self._state.show_message(f"Reserved for testing: {len(sentence_ids):,} in all.")
