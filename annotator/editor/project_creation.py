"""Create a project directory from settings, raw text and existing files in any readable format."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

from annotator.editor.assistance.text_splitting import split_project_text
from annotator.formats import registry
from annotator.formats.conllu.writer import serialize
from annotator.formats.encoding import read_decoded
from annotator.project import conventions
from annotator.project.project import Project
from annotator.project.settings import (
    SETTINGS_FILE_NAME,
    SETTINGS_VERSION,
    ProjectSettings,
    parse_settings,
    update_settings_text,
)
from annotator.runtime.atomic import FileTransaction
from annotator.runtime.errors import InputError
from annotator.runtime.paths import is_same_file
from annotator.runtime.tasks import NULL_TASK, TaskContext
from annotator.treebank.sentence import Sentence
lazy from annotator.parser.tokenizer.stream import Mode

_PASTED_TEXT_STEM = "text"


class SourceFile(NamedTuple):
    """A file that has been read. It has either `text` to tokenize or `sentences`."""

    path: Path
    text: str = ""
    sentences: Sequence[Sentence] = ()
    is_conllu: bool = False
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class ProjectPlan:
    directory: Path
    settings: Mapping[str, object]
    """The keys of `annotator.toml`; None omits one."""
    text: str = ""
    files: Sequence[SourceFile] = field(default_factory=tuple)
    mode: Mode = "running"


def read_source_file(path: Path, encoding: str = "utf-8") -> SourceFile:
    """Read a treebank or a raw text. Raises `InputError`, or `EncodingError` for `encoding`."""
    if registry.detect_file_format(path, encoding) is None:
        return SourceFile(path, text=read_decoded(path, encoding))
    file = registry.read_treebank(path, encoding, strict=False)
    return SourceFile(path, "", file.sentences, not file.is_imported, file.notes)


def infer_settings(files: Sequence[SourceFile]) -> ProjectSettings:
    """Return the language, scheme, columns and MISC keys that the annotated `files` use."""
    defaults = ProjectSettings()
    sentences = [sentence for file in files for sentence in file.sentences]
    return ProjectSettings(
        language=next(
            filter(None, (conventions.get_language(defaults, f.path) for f in files)), None
        ),
        scheme=conventions.get_scheme(defaults, sentences),
        annotated=conventions.get_annotated_columns(defaults, sentences),
        misc_keys=conventions.get_misc_keys(defaults, sentences),
    )


def create_project(plan: ProjectPlan, task: TaskContext = NULL_TASK) -> None:
    """Write `annotator.toml` and one CoNLL-U file per source: all of them, or none.

    No existing file is replaced. A CoNLL-U file that is already in the directory is used in place.
    """
    settings_path = plan.directory / SETTINGS_FILE_NAME
    if settings_path.exists():
        raise InputError(
            "this folder is already a project; open it or choose another", plan.directory
        )
    values = dict(plan.settings)
    if values.get("scheme") == "own":
        values["tagset"] = _collect_labels(plan.files) or None
    settings_text = update_settings_text(f"version = {SETTINGS_VERSION}\n", values)
    project = Project(plan.directory, parse_settings(settings_text, settings_path))
    sources = list(plan.files)
    if plan.text.strip():
        sources.insert(0, SourceFile(Path(_PASTED_TEXT_STEM), plan.text))
    used_stems: set[str] = set()
    sentence_count = 0
    with FileTransaction() as transaction:
        transaction.create_directory(plan.directory)
        transaction.write_bytes(settings_path, settings_text.encode(), expected_digest=None)
        for index, source in enumerate(sources):
            sentences = source.sentences
            if not (source.is_conllu and is_same_file(source.path.parent, plan.directory)):
                stem = _allocate_stem(plan.directory, source.path.stem, used_stems)
                if source.text:
                    subtask = task.create_subtask(index / len(sources), (index + 1) / len(sources))
                    id_prefix = re.sub(r"[\s/]+", "_", stem) + "-"
                    sentences = split_project_text(
                        source.text, project, plan.mode, id_prefix, subtask
                    )
                content = serialize(sentences).encode()
                transaction.write_bytes(plan.directory / f"{stem}.conllu", content, None)
            sentence_count += len(sentences)
        if not sentence_count:
            raise InputError("there is no sentence: paste some text or add a file")


def _allocate_stem(directory: Path, stem: str, used_stems: set[str]) -> str:
    """Return `stem`, with a number appended if a file has or will have that name."""
    candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    unused = next(
        each
        for each in candidates
        if each.casefold() not in used_stems and not (directory / f"{each}.conllu").exists()
    )
    used_stems.add(unused.casefold())
    return unused


def _collect_labels(files: Sequence[SourceFile]) -> dict[str, list[str]]:
    """Return the `[tagset]` table of the labels in `files`, most frequent first."""
    counts = {"relations": Counter[str](), "upos": Counter[str]()}
    for sentence in (sentence for file in files for sentence in file.sentences):
        counts["relations"].update(word.deprel for word in sentence.words)
        counts["upos"].update(word.upos for word in sentence.words)
    table = {
        key: [label for label, _ in each.most_common() if label != "_"]
        for key, each in counts.items()
    }
    return {key: labels for key, labels in table.items() if labels}
