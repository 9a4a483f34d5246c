"""Find the audio file that a `# sound_url` comment names, or download it on request."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from urllib.parse import quote, unquote
lazy import http.client
lazy import urllib.request

from annotator.editor.document.document import Document
from annotator.runtime.atomic import open_atomic
from annotator.runtime.errors import InputError
from annotator.runtime.paths import get_user_directory
from annotator.runtime.tasks import NULL_TASK, TaskContext

_SUBDIRECTORIES = ("", "audio", "sound", "media", "wav", "not-to-release")
_CHUNK_BYTES = 1 << 18
_TIMEOUT_SECONDS = 30


def get_sound_url(document: Document, index: int) -> str | None:
    """Return the `sound_url` of sentence `index`, or of the nearest earlier one in its text."""
    start = document.get_index_range(document.get_file(index)).start
    for sentence in (document[earlier] for earlier in range(index, start - 1, -1)):
        if sound_url := sentence.meta("sound_url"):
            return sound_url
        if "# newdoc" in sentence.source:
            break
    return None


def is_remote(sound_url: str) -> bool:
    return sound_url.lower().startswith(("http://", "https://"))


def get_file_name(sound_url: str) -> str:
    path = sound_url.partition("#")[0].partition("?")[0] if "://" in sound_url else sound_url
    return PureWindowsPath(unquote(path) if "://" in sound_url else path).name


def find_recording(sound_url: str, directories: Iterable[Path]) -> Path | None:
    """Return a local file for `sound_url`: at its path, by name in `directories`, or downloaded."""
    directories, name = list(directories), get_file_name(sound_url)
    candidates = []
    # On Windows, testing a path that begins with two slashes would contact the host it names.
    path = unquote(sound_url[7:]) if sound_url.startswith("file://") else sound_url
    if not is_remote(sound_url) and not path.replace("\\", "/").startswith("//"):
        candidates += [directory / path.replace("\\", "/") for directory in directories]
    candidates += [root / child / name for root in directories for child in _SUBDIRECTORIES]
    if is_remote(sound_url):
        candidates.append(_get_cache_path(sound_url))
    return next(filter(os.path.isfile, candidates), None)


def download_recording(sound_url: str, task: TaskContext = NULL_TASK) -> Path:
    """Download an HTTP or HTTPS `sound_url` into the user's cache, and return the file."""
    path = _get_cache_path(sound_url)
    try:
        request_url = quote(sound_url, safe="%/:=&?~#+!$,;'@()*[]")
        with (
            urllib.request.urlopen(request_url, timeout=_TIMEOUT_SECONDS) as response,
            open_atomic(path) as stream,
        ):
            total = response.length or 0
            while chunk := response.read(_CHUNK_BYTES):
                stream.write(chunk)
                task.report_progress(stream.tell(), total)
            if stream.tell() < total:
                raise http.client.IncompleteRead(b"", total - stream.tell())
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise InputError(f"cannot download {sound_url}: {error}") from error
    return path


def _get_cache_path(sound_url: str) -> Path:
    return get_user_directory("recordings") / hashlib.sha256(sound_url.encode()).hexdigest()[:32]
