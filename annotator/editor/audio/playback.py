"""Decode a span of an audio file (libsndfile) and play it on the default device (PortAudio)."""

import time
from pathlib import Path
from typing import NamedTuple

lazy import numpy as np
lazy import sounddevice
lazy import soundfile
lazy from numpy.typing import NDArray

from annotator.editor.audio.timing import TimeSpan
from annotator.runtime.errors import InputError

MAX_CLIP_SECONDS = 300


class Clip(NamedTuple):
    samples: NDArray[np.float32]
    """Shape (frames, channels), with at most two channels."""
    sample_rate: int
    start: float
    """The time of the first frame in the recording, in seconds."""


def read_clip(path: Path, span: TimeSpan | None) -> Clip:
    """Decode `span`, or the whole file if it is None, up to `MAX_CLIP_SECONDS`."""
    start, stop = span or (0.0, MAX_CLIP_SECONDS)
    try:
        with soundfile.SoundFile(path) as file:
            rate = file.samplerate
            if start * rate >= file.frames:
                raise InputError(
                    f"the sentence starts at {start:.1f} s, "
                    f"but the recording is {file.frames / rate:.1f} s long",
                    path,
                )
            file.seek(round(start * rate))
            frame_count = round(min(stop - start, MAX_CLIP_SECONDS) * rate)
            samples = file.read(frame_count, "float32", always_2d=True)
    except soundfile.SoundFileError as error:
        message = "cannot decode the recording; the supported formats are WAV, FLAC, MP3 and Ogg"
        raise InputError(message, path) from error
    if samples.shape[1] > 2:
        samples = samples.mean(axis=1, keepdims=True)
    return Clip(samples, rate, start)


def load_audio_backend() -> None:
    """Load PortAudio and check for an output device. The first call can take a second."""
    try:
        sounddevice.query_devices(kind="output")
    except OSError as error:
        message = "cannot play sound: PortAudio is not installed (on Debian: libportaudio2)"
        raise InputError(message) from error
    except sounddevice.PortAudioError as error:
        raise InputError("cannot play sound: this computer has no audio output device") from error


class Playback:
    """A clip that is being played. Creating another one stops it."""

    def __init__(self, clip: Clip) -> None:
        try:
            sounddevice.play(clip.samples, clip.sample_rate)
        except sounddevice.PortAudioError as error:
            raise InputError(f"cannot play sound: {error}") from error
        self._clip = clip
        self._start_time: float = time.monotonic() + sounddevice.get_stream().latency

    def get_position(self) -> float | None:
        """Return the audible time in the recording, in seconds; None after the end."""
        elapsed = max(time.monotonic() - self._start_time, 0)
        is_finished = elapsed > len(self._clip.samples) / self._clip.sample_rate
        return None if is_finished else self._clip.start + elapsed

    def stop(self) -> None:
        sounddevice.stop()
