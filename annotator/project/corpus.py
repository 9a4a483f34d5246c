"""The input of every operation: the sentences of one or more files, each with its project."""

import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain
from pathlib import Path

from annotator.formats.conllu.reader import TreebankFile, expand_paths
from annotator.formats.options import ImportOptions
from annotator.formats.registry import read_treebank
from annotator.project import conventions
from annotator.project.importing import get_import_options
from annotator.project.project import Project, find_project
from annotator.project.settings import Scheme
from annotator.runtime.atomic import compute_digest
from annotator.runtime.errors import InputError
from annotator.runtime.paths import StrPath
from annotator.treebank.line_parser import passes_fast_check
from annotator.treebank.sentence import Sentence

STANDARD_INPUT = "-"


@dataclass(frozen=True)
class CorpusFile:
    """The sentences of one file. `path` is None for standard input and for unsaved data."""

    path: Path | None
    project: Project
    sentences: Sequence[Sentence] = field(repr=False)
    warnings: Sequence[str] = ()
    """What the reader repaired."""
    digest: str | None = None
    """The digest of the file before it was read, if it was read for an update."""
    source: TreebankFile | None = field(default=None, repr=False, compare=False)
    """The reader's result, which has the original line numbers."""

    @property
    def name(self) -> str:
        """The name of the file in messages and reports."""
        return str(self.path or STANDARD_INPUT)

    @property
    def is_imported(self) -> bool:
        """Whether the file is in another format than CoNLL-U, and so must not be replaced."""
        return bool(self.source and self.source.is_imported)

    @property
    def reserved_sentences(self) -> list[Sentence]:
        """The sentences that the file's project reserves for testing."""
        ids = self.project.settings.reserved
        return [sentence for sentence in self.sentences if sentence.sent_id in ids] if ids else []

    def get_line_number(self, index: int, word: int | str | None = None) -> int:
        """Return the line of sentence `index`, or of its row with the ID `word`."""
        if self.source and word:
            return self.source.get_row_line_number(index, str(word))
        if self.source:
            return self.source.get_line_number(index)
        sentence = self.sentences[index]
        row_ids = [row.id for row in sentence.rows]
        offset = len(sentence.comments) + row_ids.index(str(word)) if str(word) in row_ids else 0
        return self._serialized_line_numbers[index] + offset

    def get_syntax_error(self, index: int) -> InputError | None:
        """Return the error that makes sentence `index` unreadable, with its file and line."""
        if self.source:
            return self.source.get_syntax_error(index)
        message = self.sentences[index].fault
        return InputError(message, self.path, self.get_line_number(index)) if message else None

    def list_syntax_errors(self) -> list[InputError]:
        """Return the error of each unreadable sentence."""
        suspects = (i for i, s in enumerate(self.sentences) if not passes_fast_check(s.source))
        return [error for index in suspects if (error := self.get_syntax_error(index))]

    @cached_property
    def _serialized_line_numbers(self) -> list[int]:
        # Each CoNLL-U Plus sentence repeats the header line, which a file has only once.
        header_count = int(any(sentence.layout.header for sentence in self.sentences[:1]))
        line_counts = (sentence.source.count("\n") - header_count for sentence in self.sentences)
        return list(accumulate(line_counts, initial=1 + header_count))


@dataclass(frozen=True)
class Corpus:
    """An immutable, picklable sequence of files. A sentence index counts across all of them.

    The conventions are those of the first file's project. Reserved sentences are per file.
    """

    files: Sequence[CorpusFile]
    has_unknown_origin: bool = False
    """Whether the sentences may come from any file that this process has read."""

    @classmethod
    def from_sentences(cls, sentences: Iterable[Sentence], path: Path | None = None) -> Corpus:
        """Return a corpus of one file, in the project of `path`."""
        sentences = tuple(sentences)
        project = find_project(path) if path else _read_history.find_invalid_project(sentences)
        return cls((CorpusFile(path, project, sentences),), has_unknown_origin=True)

    @cached_property
    def sentences(self) -> tuple[Sentence, ...]:
        return tuple(chain.from_iterable(file.sentences for file in self.files))

    @property
    def paths(self) -> list[Path]:
        return [file.path for file in self.files if file.path]

    @property
    def project(self) -> Project:
        return self.files[0].project if self.files else Project()

    @property
    def warnings(self) -> list[str]:
        return [f"{file.name}: {warning}" for file in self.files for warning in file.warnings]

    @property
    def reserved_sentences(self) -> list[Sentence]:
        """The test sentences, which must not be trained on, here or in a copy."""
        reserved = [sentence for file in self.files for sentence in file.reserved_sentences]
        return reserved + _read_history.list_reserved() if self.has_unknown_origin else reserved

    @property
    def language(self) -> str | None:
        return conventions.get_language(self.project.settings, next(iter(self.paths), None))

    @cached_property
    def scheme(self) -> Scheme:
        return conventions.get_scheme(self.project.settings, self.sentences)

    @cached_property
    def annotated_columns(self) -> tuple[str, ...]:
        return conventions.get_annotated_columns(self.project.settings, self.sentences)

    @cached_property
    def required_columns(self) -> tuple[str, ...]:
        return conventions.get_required_columns(self.project.settings, self.sentences)

    @cached_property
    def misc_keys(self) -> tuple[str, ...]:
        return conventions.get_misc_keys(self.project.settings, self.sentences)

    @cached_property
    def has_enhanced_graph(self) -> bool:
        return conventions.has_enhanced_graph(self.project.settings, self.sentences)

    def require_settings(self) -> None:
        """Raise `InputError` if the settings of any file's project are unreadable."""
        for file in self.files:
            file.project.require_settings()

    def get_file(self, index: int) -> CorpusFile:
        return self.locate_sentence(index)[0]

    def locate_sentence(self, index: int) -> tuple[CorpusFile, int]:
        """Return the file of sentence `index`, and the sentence's index within that file."""
        file_index = bisect_right(self._start_indices, index) - 1
        return self.files[file_index], index - self._start_indices[file_index]

    def get_location(self, index: int, word: int | str | None = None) -> tuple[str, int]:
        """Return the file name and line of sentence `index`, or of its row with the ID `word`."""
        file, local_index = self.locate_sentence(index)
        return file.name, file.get_line_number(local_index, word)

    def split_by_file[T](self, items: Sequence[T]) -> Iterator[tuple[CorpusFile, Sequence[T]]]:
        """Yield each file with its slice of `items`, which has one item per sentence."""
        for file, start in zip(self.files, self._start_indices, strict=False):
            yield file, items[start : start + len(file.sentences)]

    @cached_property
    def _start_indices(self) -> list[int]:
        return list(accumulate((len(file.sentences) for file in self.files), initial=0))

    def __reduce__(self) -> tuple[type[Corpus], tuple[Sequence[CorpusFile], bool]]:
        return Corpus, (self.files, self.has_unknown_origin)  # Without the cached properties.


def read_corpus(
    paths: Iterable[StrPath],
    encoding: str = "utf-8",
    strict: bool = True,
    for_update: bool = False,
    import_options: ImportOptions | None = None,
) -> Corpus:
    """Read files, directories and "-" (standard input, in the project of the working directory).

    Without `strict`, an unreadable sentence is kept as text. `for_update` records the digests
    that `OutputTransaction.update_file` needs. `import_options` override those of each project.
    """
    files = []
    for path in expand_paths(paths):
        is_standard_input = str(path) == STANDARD_INPUT
        # Computed first, so that a change during the read also fails the later comparison.
        digest = compute_digest(path) if for_update and not is_standard_input else None
        project = find_project(Path.cwd() if is_standard_input else path)
        source = read_treebank(path, encoding, strict, get_import_options(project, import_options))
        file_path = None if is_standard_input else path
        files.append(CorpusFile(file_path, project, source.sentences, source.notes, digest, source))
        _read_history.add_file(files[-1])
    return Corpus(tuple(files))


class _ReadHistory:
    """The training restrictions of the files that this process has read.

    A sentence has no path, so `[s for s in treebank]` would otherwise lose its project.
    """

    def __init__(self) -> None:
        self.reserved_by_path: dict[str, list[Sentence]] = {}
        self.invalid_projects: dict[str, tuple[Project, set[int]]] = {}

    def add_file(self, file: CorpusFile) -> None:
        key = os.path.realpath(file.name)
        self.reserved_by_path[key] = file.reserved_sentences
        self.invalid_projects.pop(key, None)
        if file.project.settings_error:
            self.invalid_projects[key] = file.project, set(map(hash, file.sentences))

    def list_reserved(self) -> list[Sentence]:
        return list(chain.from_iterable(self.reserved_by_path.values()))

    def find_invalid_project(self, sentences: Sequence[Sentence]) -> Project:
        """Return a project with unreadable settings that `sentences` come from, or no project."""
        for project, hashes in self.invalid_projects.values():
            if not hashes.isdisjoint(map(hash, sentences)):
                return Project(settings_error=project.settings_error)
        return Project()


_read_history = _ReadHistory()


def clear_read_history() -> None:
    """Forget the reserved sentences and invalid settings of the files read so far."""
    _read_history.reserved_by_path.clear()
    _read_history.invalid_projects.clear()
