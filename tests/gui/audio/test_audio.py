"""Playback with real files and decoding. Only PortAudio is replaced: CI has no sound device."""

import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from annotator.editor.audio import playback
from annotator.editor.audio.timing import parse_timing
from annotator.gui.audio import plugin as audio
from annotator.gui.diagram import plugin as diagram
from annotator.treebank.sentence import Sentence
from tests.gui.files.conftest import answer
from tests.gui.files.dialog_helpers import choose_file, get_banner_text
from tests.gui.input_events import press_keys

__all__ = ["answer"]

RATE = 8000
SOURCE = """# sound_url = rec1.wav
# sent_timecode = 1000, 3400
1\twe\twe\tPRON\t_\t_\t2\tnsubj\t_\tAlignBegin=1000|AlignEnd=1300
2\tleft\tleave\tVERB\t_\t_\t0\troot\t_\tAlignBegin=1300|AlignEnd=1900
3\tthen\tthen\tADV\t_\t_\t2\tadvmod\t_\tAlignBegin=2400|AlignEnd=2700

"""


class FakeDevice:
    """Records the played spans. In the test recording, a sample's value is its time over 10 s."""

    PortAudioError = type("PortAudioError", (Exception,), {})

    def __init__(self):
        self.spans, self.time, self.is_playing, self.is_present = [], 0.0, False, True

    def query_devices(self, kind):
        if not self.is_present:
            raise self.PortAudioError

    def play(self, samples, rate):
        start = round(10 * float(samples[0, 0]), 2)
        self.spans.append((start, round(start + len(samples) / rate, 2)))
        self.is_playing = True

    def get_stream(self):
        return SimpleNamespace(latency=0)

    def stop(self):
        self.is_playing = False


@pytest.fixture
def device(monkeypatch):
    device = FakeDevice()
    monkeypatch.setitem(vars(playback), "sounddevice", device)
    monkeypatch.setattr(playback, "time", SimpleNamespace(monotonic=lambda: device.time))
    return device


def write_recording(path, seconds=4):
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, np.arange(seconds * RATE) / RATE / 10, RATE)
    return path


@pytest.fixture
def open_source(make_window, tmp_path, device):
    def open_window(source=SOURCE):
        (tmp_path / "a.conllu").write_text(source)
        return make_window(tmp_path / "a.conllu", [audio.register_plugin])

    return open_window


def play(window, key="F5"):
    controller = window.services.require(audio.AudioController)
    press_keys(window, key)
    controller.runner.wait_until_idle()
    return controller


def test_sentence_is_played_and_the_audible_word_is_highlighted(
    open_source, device, tmp_path, qtbot
):
    write_recording(tmp_path / "rec1.wav")
    window = open_source()
    editor = diagram.get_diagram_editor(window)
    unmarked = editor.grab().toImage()
    controller = play(window)
    device.time = 0.5
    qtbot.waitUntil(lambda: controller.audible_words == [2])
    assert (device.spans, editor.grab().toImage() == unmarked) == ([(1.0, 3.4)], False)
    device.time = 3
    qtbot.waitUntil(lambda: not device.is_playing)
    assert controller.audible_words == []


def test_selected_words_are_played_and_the_key_stops(open_source, device, tmp_path):
    write_recording(tmp_path / "audio" / "rec1.flac")
    window = open_source(SOURCE.replace("rec1.wav", r"C:\\field\\rec1.flac"))
    window.state.select_words(3, 2)
    play(window)
    play(window)
    assert not device.is_playing
    play(window, "Shift+F5")
    assert device.spans == [(1.3, 2.7), (1.0, 3.4)]


def test_missing_file_is_located_once_for_its_directory(open_source, device, tmp_path, answer):
    located = write_recording(tmp_path / "elsewhere" / "rec1.wav")
    write_recording(tmp_path / "elsewhere" / "rec2.wav")
    window = open_source(SOURCE + SOURCE.replace("rec1", "rec2"))
    controller = play(window)
    assert "rec1.wav was not found" in get_banner_text(window)
    answer(choose_file(located))
    window.banners.shown["audio"].buttons["Locate the File…"].click()
    controller.runner.wait_until_idle()
    window.state.go_to(1)
    assert not device.is_playing
    window.activateWindow()
    window.trigger_action("audio.play")
    controller.runner.wait_until_idle()
    assert len(device.spans) == 2


@pytest.mark.parametrize(
    ("cause", "message"),
    [("device", "no audio output device"), ("short", "is 1.0 s long"), ("junk", "cannot decode")],
)
def test_failure_is_explained(open_source, device, tmp_path, cause, message):
    path = write_recording(tmp_path / "rec1.wav", 1 if cause == "short" else 4)
    if cause == "junk":
        path.write_text("not audio")
    device.is_present = cause != "device"
    window = open_source()
    play(window)
    assert message in get_banner_text(window)


def test_remote_recording_is_downloaded_only_on_request(
    open_source, device, tmp_path, qtbot, monkeypatch
):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    write_recording(tmp_path / "server" / "rec 1.wav")
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "server")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/rec 1.wav"
        window = open_source(SOURCE.replace("rec1.wav", url))
        play(window)
        assert (requests, url in get_banner_text(window)) == ([], True)
        window.banners.shown["audio"].buttons["Download"].click()
        qtbot.waitUntil(lambda: device.is_playing, timeout=60_000)
        play(window)
        play(window)
        server.shutdown()
    assert (requests, len(device.spans)) == (["/rec%201.wav"], 2)


def test_play_is_offered_only_for_spoken_sentences(window):
    assert not window.commands.is_available("audio.play")
    assert not window.services.require(audio.AudioController).button.isVisible()


@pytest.mark.parametrize(
    ("timecode", "span"),
    [("420, 10620", (0.42, 10.62)), ("1.5-3.25", (1.5, 3.25)), ("9, 3", None), ("soon", None)],
)
def test_timecodes(timecode, span):
    sentence = Sentence.from_forms(["a"]).with_meta("sent_timecode", timecode)
    assert parse_timing(sentence).sentence == span
