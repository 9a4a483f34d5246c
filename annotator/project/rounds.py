"""The stored state of an annotation round, in the sidecar of the round's directory.

`round.json` is the manifest. `round/assigned/NAME.conllu` is an annotator's copy as it was handed
out, and `round/collected/NAME.conllu` is that copy as it was last collected. The master is only
recorded by path and digest, so the directory of an exam holds no answers. The master's project
lists each of its rounds in `rounds/`, one file per round, so that git never has to merge a list.
"""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from annotator.formats.conllu.reader import read_file
from annotator.formats.conllu.writer import serialize
from annotator.project.outputs import OutputTransaction
from annotator.project.project import Project
from annotator.project.storage import (
    SIDECAR_NAME,
    format_relative_path,
    read_json,
    resolve_relative_path,
)
from annotator.runtime.errors import InputError
from annotator.teamwork.exercises import AssignmentMode
from annotator.teamwork.partition import validate_names
from annotator.treebank.sentence import Sentence

_VERSION = 1
type Snapshot = Literal["assigned", "collected"]


@dataclass(frozen=True)
class Round:
    directory: Path
    created: str
    """An ISO 8601 timestamp."""
    master_paths: Sequence[Path]
    master_digest: str
    layers: Mapping[str, Sequence[str]]
    """For each annotator, the columns to annotate; empty for all of the project's."""
    mode: AssignmentMode | None = None
    cleared_columns: Sequence[str] = ()

    @property
    def name(self) -> str:
        return self.directory.resolve().name

    @property
    def is_exercise(self) -> bool:
        return self.mode not in (None, AssignmentMode.LAYER, AssignmentMode.BLIND)

    def get_copy_path(self, annotator: str) -> Path:
        return self.directory / f"{annotator}.conllu"

    def get_snapshot_path(self, annotator: str, snapshot: Snapshot) -> Path:
        return self.directory / SIDECAR_NAME / "round" / snapshot / f"{annotator}.conllu"

    def read_snapshot(self, annotator: str, snapshot: Snapshot) -> list[Sentence]:
        """An empty "collected" snapshot stands for the "assigned" one."""
        path = self.get_snapshot_path(annotator, snapshot)
        if snapshot == "collected" and not (path.exists() and path.stat().st_size):
            return self.read_snapshot(annotator, "assigned")
        return read_file(path, strict=False).sentences

    def write_snapshot(
        self,
        outputs: OutputTransaction,
        annotator: str,
        snapshot: Snapshot,
        sentences: Iterable[Sentence],
    ) -> None:
        path = self.get_snapshot_path(annotator, snapshot)
        outputs.write_sidecar_file(path, serialize(sentences).encode())


def compute_master_digest(sentences: Iterable[Sentence]) -> str:
    return hashlib.sha256("".join(sentence.source for sentence in sentences).encode()).hexdigest()


def write_round(outputs: OutputTransaction, round_: Round, project: Project) -> None:
    """Write the manifest of `round_`, and list the round in `project`."""
    manifest = {
        "created": round_.created,
        "master": [format_relative_path(path, round_.directory) for path in round_.master_paths],
        "master_digest": round_.master_digest,
        "annotators": {name: {"layer": list(layer)} for name, layer in round_.layers.items()},
        "mode": round_.mode,
        "cleared": list(round_.cleared_columns),
    }
    outputs.write_sidecar_json(_get_manifest_path(round_.directory), _VERSION, manifest)
    if project.root and project.sidecar and _is_writable_directory(project.root):
        relative_path = format_relative_path(round_.directory, project.root)
        file_name = (
            f"{hashlib.sha256(relative_path.encode(errors='replace')).hexdigest()[:12]}.json"
        )
        entry = {"directory": relative_path}
        outputs.write_sidecar_json(project.sidecar / "rounds" / file_name, _VERSION, entry)


def find_round(directory: Path) -> Round | None:
    """Return the round that was written to `directory`, or None if there is none."""
    path = _get_manifest_path(directory)
    manifest = read_json(path, _VERSION)
    if manifest is None:
        return None
    try:
        layers = {name: tuple(entry["layer"]) for name, entry in manifest["annotators"].items()}
        validate_names(list(layers))
        return Round(
            directory,
            manifest["created"],
            [resolve_relative_path(master, directory) for master in manifest["master"]],
            manifest["master_digest"],
            layers,
            AssignmentMode(manifest["mode"]) if manifest["mode"] else None,
            tuple(manifest["cleared"]),
        )
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"invalid round manifest: {error!r}", path) from None


def list_round_directories(project: Project) -> list[Path]:
    """Return the existing directories of the rounds that were assigned from `project`."""
    if project.root is None or project.sidecar is None:
        return []
    entries = (read_json(path, _VERSION) for path in (project.sidecar / "rounds").glob("*.json"))
    directories = {
        resolve_relative_path(str(entry.get("directory")), project.root)
        for entry in filter(None, entries)
    }
    return sorted(path for path in directories if _get_manifest_path(path).exists())


def _is_writable_directory(path: Path) -> bool:
    """A master in a read-only directory can still be assigned; its round is just not listed."""
    return os.access(path, os.W_OK)


def _get_manifest_path(directory: Path) -> Path:
    return directory / SIDECAR_NAME / "round.json"
