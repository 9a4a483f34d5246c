"""A save split into phases, so that the write can run on another thread during editing."""

from pathlib import Path

from annotator.editor.document.open_file import OpenFile
from annotator.editor.persistence.disk import FileSnapshot, write_snapshot
from annotator.formats.registry import validate_not_imported
from annotator.runtime.errors import InputError


class SaveOperation:
    """Create on the document's thread, `write` on any, then call `Document.finish_save`.

    With `overwrite`, or a `path` other than the file's own, the target's digest is not checked.
    """

    def __init__(self, file: OpenFile, path: Path | None = None, overwrite: bool = False) -> None:
        path = path or file.path
        if path is None:
            raise InputError(f"{file.name} has no file yet; choose where to save it")
        self.file = file
        self.path = path
        self._sentences = list(file.sentences)
        self._is_same_path = file.path is not None and path.resolve() == file.path.resolve()
        is_checked = self._is_same_path and not overwrite
        self._expected_digest = file.disk_snapshot.digest if is_checked else None
        file.journal.mark_saving()

    def write(self) -> FileSnapshot:
        if not self._is_same_path:
            validate_not_imported(self.path)
        written = write_snapshot(
            self.path, self._sentences, self._expected_digest, self._record_digest
        )
        if self._is_same_path:
            self.file.journal.mark_renamed()
        return written

    def _record_digest(self, digest: str) -> None:
        self.file.journal.mark_saved(digest, len(self._sentences))
