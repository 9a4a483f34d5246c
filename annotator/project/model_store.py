"""A project's parser state: the chosen model, the learned model and the history of retraining.

It is stored in `.annotator/parser/LANGUAGE/` under the project's root, or in a temporary directory
until the data is saved. Format 1 was stored per data file; it is copied on the first write.
"""

import re
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from annotator.parser.model.directory import ENGLISH_MODEL, MULTILINGUAL_MODEL
from annotator.project.project import Project
from annotator.project.storage import (
    create_parent_directories,
    get_sidecar_directory,
    read_json,
    write_json,
)
from annotator.runtime.errors import InputError

VERSION = 2
NO_MODEL = "none"
BUNDLED_MODELS = {model.name: model for model in (ENGLISH_MODEL, MULTILINGUAL_MODEL)}
_STATE_FILE = "state.json"
_UNDETERMINED_LANGUAGE = "und"
_LEARNED_NAME = re.compile(r"learned-[0-9a-f]{8}")


class RetrainingResult(NamedTuple):
    """One round. The scores are LAS on `held_out_count` sentences that neither model had seen."""

    sentence_count: int
    held_out_count: int
    old_score: float | None
    new_score: float | None
    test_score: float | None  # Of the new model, on the project's reserved sentences.
    is_adopted: bool


@dataclass
class RetrainingState:
    language: str | None = None
    chosen: str = ""
    """The user's choice: a bundled model's name, `NO_MODEL`, an absolute path, or "" if none."""
    learned: str = ""
    """The subdirectory of the last adopted model."""
    uses_learned: bool = True
    candidate: str = ""
    """The subdirectory of a model that awaits evaluation on sentences finished after it."""
    trained_keys: set[str] = field(default_factory=set)
    """The keys of the sentences that a learned model or a candidate was trained on."""
    differences: list[int] = field(default_factory=list)
    """Per held-out sentence, the candidates' correct arcs minus those of the model in use."""
    accuracy: tuple[int, int] = (0, 0)
    """The correct arcs of the model in use, and all arcs, in recent held-out sentences."""
    files: set[Path] = field(default_factory=set)
    """The data files that have been learned from."""
    rounds: list[RetrainingResult] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.chosen or self.rounds)


class ModelStore:
    """One state with its models. `root` is the project's root, or None for unsaved data."""

    def __init__(self, project: Project, language: str | None = None) -> None:
        self.root, self._sidecar = project.root, project.sidecar
        self.state = RetrainingState(language)
        self.is_legacy = False
        self._directory: Path | None = None
        self._temporary: tempfile.TemporaryDirectory[str] | None = None

    @classmethod
    def list_stores(cls, project: Project, data_paths: Iterable[Path]) -> list[ModelStore]:
        """Return the project's readable stores, then those of format 1 for `data_paths`."""
        directories = sorted(project.sidecar.glob("parser/*")) if project.sidecar else []
        owners = dict.fromkeys(owner for path in data_paths for owner in (path, path.parent))
        legacy = [get_sidecar_directory(o) / "parser" / o.absolute().name for o in owners]
        stores = []
        for directory in dict.fromkeys((*directories, *legacy)):
            store = cls(project)
            store._directory = directory
            if store.reload_state() and (directory in legacy or not store.is_legacy):
                stores.append(store)
        return sorted(stores, key=lambda store: store.is_legacy)

    @property
    def learned_directory(self) -> Path | None:
        """The last adopted model, whether or not it is in use."""
        return self._find_model(self.state.learned)

    @property
    def candidate_directory(self) -> Path | None:
        return self._find_model(self.state.candidate)

    def reload_state(self) -> bool:
        """Read the state that another window may have written; return whether it is readable."""
        if self._directory is None or self.root is None:
            return False
        # An unreadable state loses no annotation, so it must not prevent work on the data.
        with suppress(InputError, ValueError, LookupError, TypeError):
            if stored := read_json(self._directory / _STATE_FILE, VERSION):
                self.state = _parse_state(stored, self._directory.parents[2])
                self.is_legacy = stored["version"] == 1
                return True
        return False

    def choose_model(self, choice: Path | str) -> None:
        """Use a directory, a bundled model's name or `NO_MODEL`; "" restores the automatic choice.

        The learned model is kept, and can be chosen again.
        """
        state, learned = self.state, self.learned_directory
        state.uses_learned = bool(learned) and choice in (learned, "")
        if choice != learned:
            is_named = isinstance(choice, str) or choice in BUNDLED_MODELS.values()
            state.chosen = Path(choice).name if is_named else str(Path(choice).absolute())
        candidate = self.candidate_directory
        state.candidate, state.differences, state.accuracy = "", [], (0, 0)
        self.save_state()
        _remove_directory(candidate)

    def create_model_path(self) -> Path:
        """Return an unused path in this store for a model to be trained into."""
        return self._prepare_directory() / f"learned-{secrets.token_hex(4)}"

    def add_model(self, directory: Path, is_adopted: bool) -> None:
        """Make `directory` the learned model or the candidate, and delete what it supersedes."""
        superseded = [self.candidate_directory, self.learned_directory if is_adopted else None]
        self.state.candidate = "" if is_adopted else directory.name
        if is_adopted:
            self.state.learned, self.state.uses_learned = directory.name, True
        self.save_state()
        for model in superseded:
            _remove_directory(model)

    def copy_to_project(self, project: Project) -> None:
        """Move this store to `project`, after the data was saved there. The old files remain."""
        self.root, self._sidecar = project.root, project.sidecar
        if not self.state.is_empty:
            self.save_state()

    def save_state(self) -> None:
        directory = self._prepare_directory()
        if self.root:
            write_json(directory / _STATE_FILE, VERSION, _format_state(self.state, self.root))

    def close(self) -> None:
        if self._temporary:
            self._temporary.cleanup()

    def _find_model(self, name: str) -> Path | None:
        exists = self._directory and name and (self._directory / name).is_dir()
        return self._directory / name if self._directory and exists else None

    def _prepare_directory(self) -> Path:
        """Create this store's directory, and copy the models there if they are elsewhere."""
        if self._sidecar is None:
            self._temporary = self._temporary or tempfile.TemporaryDirectory(prefix="annotator-")
            target = Path(self._temporary.name)
        elif (
            self._directory and self._directory.is_relative_to(self._sidecar) and not self.is_legacy
        ):
            target = self._directory
        else:
            name = re.sub(r"\W", "_", self.state.language or _UNDETERMINED_LANGUAGE)
            target = self._sidecar / "parser" / name
        create_parent_directories(target / _STATE_FILE)
        if target != self._directory:
            for model in filter(None, (self.learned_directory, self.candidate_directory)):
                shutil.copytree(model, target / model.name, dirs_exist_ok=True)
        self._directory, self.is_legacy = target, False
        return target


def _format_state(state: RetrainingState, root: Path) -> dict[str, object]:
    def format_path(path: Path) -> str:
        """A path inside the project is relative, so that the project can be moved."""
        path = path.resolve()
        return f"./{path.relative_to(root).as_posix()}" if path.is_relative_to(root) else str(path)

    is_path = state.chosen not in ("", NO_MODEL, *BUNDLED_MODELS)
    return {
        "language": state.language,
        "chosen": format_path(Path(state.chosen)) if is_path else state.chosen,
        "learned": state.learned,
        "uses_learned": state.uses_learned,
        "candidate": state.candidate,
        "trained": " ".join(sorted(state.trained_keys)),
        "differences": " ".join(map(str, state.differences)),
        "accuracy": state.accuracy,
        "files": sorted(map(format_path, state.files)),
        "rounds": state.rounds,
    }


def _parse_state(stored: Mapping[str, Any], root: Path) -> RetrainingState:
    def parse_score(score: float | None) -> float | None:
        return None if score is None else float(score)

    chosen, learned, candidate = (
        str(stored.get(k, "")) for k in ("chosen", "learned", "candidate")
    )
    # These directories are deleted when they are superseded, so the file must not name others.
    if not all(_LEARNED_NAME.fullmatch(name) for name in (learned, candidate) if name):
        raise ValueError(f"invalid model names {learned!r} and {candidate!r}")
    correct_count, total_count = map(int, stored.get("accuracy", (0, 0)))
    return RetrainingState(
        language=str(stored.get("language") or "") or None,
        chosen=chosen if chosen in ("", NO_MODEL, *BUNDLED_MODELS) else str(root / chosen),
        learned=learned,
        uses_learned=bool(stored.get("uses_learned", True)),
        candidate=candidate,
        trained_keys=set(str(stored.get("trained", "")).split()),
        differences=[int(text) for text in str(stored.get("differences", "")).split()],
        accuracy=(correct_count, total_count),
        files={root / name for name in stored.get("files", ())},
        rounds=[
            RetrainingResult(
                int(size),
                int(held_out),
                parse_score(a),
                parse_score(b),
                parse_score(c),
                bool(adopted),
            )
            for size, held_out, a, b, c, adopted in stored["rounds"]
        ],
    )


def _remove_directory(directory: Path | None) -> None:
    if directory:
        shutil.rmtree(directory, ignore_errors=True)
