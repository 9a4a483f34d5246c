"""Read and write a document's files without overwriting external changes.

These functions share no state with the document and can run on any thread.
"""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from annotator.formats.conllu.reader import read_file
from annotator.formats.conllu.writer import iter_serialized, unify_layout
from annotator.runtime.atomic import ANY_CONTENT, compute_digest, open_atomic
from annotator.runtime.errors import InputError
from annotator.treebank.sentence import Sentence

_MAX_READ_ATTEMPTS = 5


class FileStat(NamedTuple):
    """File metadata that indicates a possible change; only the digest confirms one."""

    size: int
    modified_ns: int
    inode: int


class FileSnapshot(NamedTuple):
    """A file's sentences, digest and metadata at the time it was read or written."""

    sentences: list[Sentence]
    digest: str | None = None
    stat: FileStat | None = None
    encoding: str = "utf-8"
    warnings: Sequence[str] = ()


def get_file_stat(path: Path) -> FileStat | None:
    """Return the metadata of `path`, or None if it is missing or inaccessible."""
    try:
        status = path.stat()
    except OSError:
        return None
    return FileStat(status.st_size, status.st_mtime_ns, status.st_ino)


def read_snapshot(path: Path, encoding: str = "utf-8") -> FileSnapshot:
    """Read `path`, keeping sentences with syntax errors as raw text."""
    for _ in range(_MAX_READ_ATTEMPTS):
        stat = get_file_stat(path)
        result = read_file(path, encoding, strict=False)
        digest = compute_digest(path)
        if get_file_stat(path) == stat:
            return FileSnapshot(result.sentences, digest, stat, encoding, tuple(result.notes))
    raise InputError("another program keeps writing to this file; try again when it is done", path)


def write_snapshot(
    path: Path,
    sentences: list[Sentence],
    expected_digest: str | None,
    before_rename: Callable[[str], None],
) -> FileSnapshot:
    """Write `sentences` to `path` atomically.

    Raise `FileChangedError` if the file exists with a digest other than `expected_digest` (None
    accepts any). `before_rename` receives the new digest just before the file is replaced.
    """
    digest = hashlib.sha256()
    try:
        with open_atomic(path, expected_digest or ANY_CONTENT) as stream:
            for text in iter_serialized(unify_layout(sentences)):
                chunk = text.encode()
                digest.update(chunk)
                stream.write(chunk)
            before_rename(digest.hexdigest())
    except UnicodeEncodeError as error:
        name = Sentence(error.object).sent_id or "without an id"
        message = f"not saved: sentence {name} contains an unpaired surrogate (half a character)"
        raise InputError(message, path) from None
    # Another process may write before the stat. The invalid size makes the next poll check that.
    stat = get_file_stat(path)
    return FileSnapshot(sentences, digest.hexdigest(), stat and stat._replace(size=-1))
