"""One file of a document: its current sentences, its last disk snapshot and its journal."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from annotator.editor.document.patches import Patch, apply_patches, compute_patches, trim_patches
from annotator.editor.persistence.disk import FileSnapshot
from annotator.editor.persistence.journal import Journal


class OpenFile:
    """Attributes are readable by anyone; only `Document` calls the mutating methods."""

    def __init__(
        self, path: Path | None, name: str, disk_snapshot: FileSnapshot, journal: Journal
    ) -> None:
        self.path = path
        self.name = name
        self.disk_snapshot = disk_snapshot
        self.sentences = list(disk_snapshot.sentences)
        self.journal = journal
        self.is_detached = False
        """Whether `disk_snapshot` is no longer on disk, so the journal holds the whole text."""
        self._earlier_digests: set[str | None] = set()
        self._is_edited: bool | None = False
        self._line_starts: list[int] = []

    @property
    def warnings(self) -> Sequence[str]:
        """The differences between the file as read and as it will be saved."""
        if self.disk_snapshot.encoding == "utf-8":
            return self.disk_snapshot.warnings
        return [
            *self.disk_snapshot.warnings,
            f"read as {self.disk_snapshot.encoding}, to be saved as UTF-8",
        ]

    @property
    def is_edited(self) -> bool:
        if self._is_edited is None:
            # List comparison checks identity first, so it is fast for unchanged sentences.
            self._is_edited = self.sentences != self.disk_snapshot.sentences
        return self._is_edited

    @property
    def is_modified(self) -> bool:
        """Whether closing the file without saving would lose data."""
        return self.is_detached or self.is_edited

    def is_outdated(self, snapshot: FileSnapshot) -> bool:
        """Return whether `snapshot` predates the base, judging by its digest or its timestamp."""
        old, new = self.disk_snapshot.stat, snapshot.stat
        is_older = old is not None and new is not None and new.modified_ns < old.modified_ns
        return is_older or snapshot.digest in self._earlier_digests

    def get_line_number(self, position: int) -> int:
        """Return the 1-based line at which sentence `position` starts in the saved form."""
        return self._compute_line_starts(position)[position]

    def get_position_at_line(self, line: int) -> int:
        last = max(len(self.sentences) - 1, 0)
        return max(bisect_right(self._compute_line_starts(last), line, hi=last + 1) - 1, 0)

    def apply_changes(
        self, patches: Sequence[Patch], disk_snapshot: FileSnapshot | None = None
    ) -> None:
        """Apply `patches`. If they result from a reload, `disk_snapshot` is the new base."""
        is_first = not self.journal.is_active and not self.is_edited
        if disk_snapshot is None:
            minimal_patches = trim_patches(patches)
            self.journal.append_patches(self.sentences, minimal_patches)
        apply_patches(self.sentences, patches)
        self._is_edited = None
        del self._line_starts[min(patch.start for patch in patches) + 1 :]
        if disk_snapshot is not None:
            self.rebase(disk_snapshot)
        elif not self.journal.is_active:
            self._rewrite_journal(minimal_patches if is_first else ())

    def rebase(self, disk_snapshot: FileSnapshot, is_detached: bool = False) -> None:
        """Make `disk_snapshot` the base; if `is_detached`, it is the last accepted content."""
        self._earlier_digests.add(self.disk_snapshot.digest)
        self.disk_snapshot = disk_snapshot
        self.is_detached = is_detached
        self._is_edited = None
        self._rewrite_journal()

    def _rewrite_journal(self, unsaved_patches: Sequence[Patch] = ()) -> None:
        """Rewrite the journal. Passing `unsaved_patches` avoids a diff of the whole file."""
        if not self.is_modified:
            self.journal.clear()
            return
        digest = None if self.is_detached else self.disk_snapshot.digest
        base = self.disk_snapshot.sentences if digest else []
        header = {
            "path": self.path and str(self.path),
            "name": self.name,
            "encoding": self.disk_snapshot.encoding,
            "digest": digest,
            "count": len(base),
        }
        patches = (
            unsaved_patches if unsaved_patches and digest else compute_patches(base, self.sentences)
        )
        self.journal.rewrite(header, base, patches)

    def _compute_line_starts(self, position: int) -> list[int]:
        starts = self._line_starts
        if len(starts) <= position:
            # In CoNLL-U Plus each source repeats the columns line, which the file has only once.
            header = 1 if self.sentences and self.sentences[0].layout.header else 0
            first = starts.pop() if starts else 1 + header
            cached_count = len(starts)
            lengths = (s.source.count("\n") - header for s in self.sentences[cached_count:position])
            starts += accumulate(lengths, initial=first)
        return starts
