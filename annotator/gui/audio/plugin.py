"""Plays the current sentence or the selected words, and highlights the audible word."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QFileDialog

from annotator.drawing.overlay import Overlay
from annotator.gui.core.actions import Action
from annotator.gui.core.main_window import MainWindow
from annotator.gui.core.recent_files import get_start_directory
from annotator.gui.diagram.plugin import get_diagram_editor
from annotator.gui.tasks.calls import call_in_process, call_in_thread
from annotator.gui.tasks.runner import Steps, TaskRunner
from annotator.gui.widgets.buttons import create_button
from annotator.runtime.errors import InputError
lazy from annotator.editor.audio import recordings
lazy from annotator.editor.audio.playback import Playback, load_audio_backend, read_clip
lazy from annotator.editor.audio.timing import SentenceTiming, parse_timing

_BANNER = "audio"
_LOCATED_FILES_KEY = "audio.located_files"
_MAX_LOCATED_FILES = 100
_HIGHLIGHT_INTERVAL_MS = 25
_AUDIO_MARKERS = ("sound_url", "sent_timecode", "AlignBegin=")


def register_plugin(window: MainWindow) -> None:
    controller = AudioController(window)
    window.services.provide(AudioController, controller)
    for name, text, keys, run in (
        ("play", "Play Sentence or Selected Words", "F5", controller.toggle_selection),
        ("play_sentence", "Play Whole Sentence", "Shift+F5", controller.toggle_sentence),
    ):
        window.add_actions(
            Action(
                f"audio.{name}",
                text,
                "Sentence",
                run,
                keys,
                controller.has_audio,
                group=15,
                repeats=False,
            )
        )


class AudioController(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._state = window, window.state
        self.runner = TaskRunner(self)
        self.playback: Playback | None = None
        self.audible_words: list[int] = []
        self._timing = SentenceTiming(None, {})
        self._timer = QTimer(self, interval=_HIGHLIGHT_INTERVAL_MS)
        self._timer.timeout.connect(self._update_highlight)
        self.button = create_button("▶ Play", self.toggle_sentence, "flat", "Play the recording")
        self.button.hide()
        window.add_status_widget(self.button, 5)
        self._state.shown_changed.connect(lambda: self.button.setVisible(self.has_audio()))
        self._state.current_changed.connect(self.stop)
        window.closed.connect(self.stop)

    def has_audio(self) -> bool:
        sentence = self._state.sentence
        return sentence is not None and any(marker in sentence.source for marker in _AUDIO_MARKERS)

    def toggle_selection(self) -> None:
        self._toggle_playback(self._state.selection)

    def toggle_sentence(self) -> None:
        self._toggle_playback(())

    def stop(self) -> None:
        self.runner.cancel()
        if self.playback is not None:
            self._timer.stop()
            self.playback.stop()
            self.playback = None
            self.button.setText("▶ Play")
            self._highlight_words([])

    def _toggle_playback(self, selection: Sequence[int]) -> None:
        if self.playback is not None:
            self.stop()
        else:
            self._start_playback(selection)

    def _start_playback(self, selection: Sequence[int] = ()) -> None:
        self._window.dismiss_banner(_BANNER)
        self.runner.start(self._play_clip(selection), on_error=self._report_error)

    def _play_clip(self, selection: Sequence[int]) -> Steps[None]:
        state = self._state
        if state.sentence is None:
            return
        sound_url = recordings.get_sound_url(state.document, state.index)
        if sound_url is None:
            raise InputError("the sentence has times, but no `# sound_url` names its recording")
        timing = parse_timing(state.sentence)
        path = yield from call_in_thread(self._prepare_lookup(sound_url))
        if path is None:
            self._report_missing_file(sound_url)
            return
        clip = yield from call_in_thread(read_clip, path, timing.get_span(selection))
        yield from call_in_thread(load_audio_backend)
        self.playback, self._timing = Playback(clip), timing
        self.button.setText("■ Stop")
        self._timer.start()

    def _prepare_lookup(self, sound_url: str) -> Callable[[], Path | None]:
        """Return a function that finds the recording's file, for use on another thread."""
        file = self._state.document.get_file(self._state.index)
        located = self._get_located_files()
        roots = [file.path and file.path.parent, self._state.document.project.root]
        roots += [Path(name).parent for name in reversed(located.values())]
        directories = list(dict.fromkeys(filter(None, roots))) or [Path.cwd()]
        selected = Path(located[sound_url]) if sound_url in located else None
        return lambda: (
            selected
            if selected and selected.is_file()
            else recordings.find_recording(sound_url, directories)
        )

    def _get_located_files(self) -> dict[str, str]:
        return self._window.preferences.get(_LOCATED_FILES_KEY, {})

    def _report_missing_file(self, sound_url: str) -> None:
        text = f"The recording {recordings.get_file_name(sound_url)} was not found."
        choices = [("Locate the File…", partial(self._locate_file, sound_url))]
        if recordings.is_remote(sound_url):
            text = f"The recording is not on this computer. It is at {sound_url}"
            choices.insert(0, ("Download", partial(self._download_file, sound_url)))
        self._window.show_banner(_BANNER, text, choices, "warning")

    def _locate_file(self, sound_url: str) -> None:
        name, _ = QFileDialog.getOpenFileName(
            self._window,
            f"Locate {recordings.get_file_name(sound_url)}",
            str(get_start_directory(self._window)),
            "Audio (*.wav *.flac *.mp3 *.ogg *.aiff);;All files (*)",
        )
        if name:
            located = [*self._get_located_files().items(), (sound_url, name)]
            self._window.preferences.set(_LOCATED_FILES_KEY, dict(located[-_MAX_LOCATED_FILES:]))
            self._start_playback()

    def _download_file(self, sound_url: str) -> None:
        sentence = self._state.sentence
        self._window.run_task(
            f"Downloading {recordings.get_file_name(sound_url)}…",
            call_in_process(recordings.download_recording, sound_url),
            lambda _: self._start_playback() if self._state.sentence is sentence else None,
        )

    def _report_error(self, error: InputError) -> None:
        self._window.show_banner(_BANNER, str(error), kind="warning")

    def _update_highlight(self) -> None:
        position = self.playback.get_position() if self.playback else None
        if position is None:
            self.stop()
        else:
            self._highlight_words(self._timing.find_words(position))

    def _highlight_words(self, words: list[int]) -> None:
        if words != self.audible_words:
            self.audible_words = words
            get_diagram_editor(self._window).set_overlay("audio", Overlay(highlighted=words))
