"""What the operations that compare annotations share: named inputs, options and report files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from annotator.formats.arborator import split_by_user
from annotator.project.corpus import STANDARD_INPUT, Corpus, CorpusFile, read_corpus
from annotator.project.outputs import OutputTransaction
from annotator.reports.report import Report, ReportFormat, render_report
from annotator.runtime.errors import InputError
from annotator.runtime.paths import StrPath
from annotator.scoring.annotation import Annotation, SentenceIdentity, get_identity
from annotator.scoring.options import OFFICIAL_OPTIONS, ScoringOptions
from annotator.treebank.sentence import Sentence

_MAX_COMMON_TEXT_LENGTH = 30
_MAX_DUPLICATE_FRACTION = 0.05


class NamedCorpus(NamedTuple):
    """The sentences of one annotator or parser."""

    name: str
    corpus: Corpus
    path: Path | None = None
    """The file or directory that was named as the input."""
    initial_parses: Mapping[int, Sentence] | None = None
    """The parses that the annotator was shown; None reads them from the sidecar."""
    is_strict: bool = False
    """Whether an unreadable sentence is an error, instead of being left out."""

    def to_annotation(self) -> Annotation:
        """Raise InputError for unreadable settings or, if `is_strict`, an unreadable sentence."""
        corpus = self.corpus
        has_line_numbers = all(file.source for file in corpus.files)
        annotation = Annotation(
            self.name,
            corpus.sentences,
            corpus.project.require_settings().annotated,
            self.initial_parses or {},
            corpus.get_location if has_line_numbers else None,
        )
        # Checked here and not by the reader, which would take a second pass over the sentences.
        for index, identity in enumerate(annotation.identities if self.is_strict else ()):
            if not identity.text:
                file, local_index = corpus.locate_sentence(index)
                if error := file.get_syntax_error(local_index):
                    raise error
        return annotation


@dataclass(frozen=True)
class ComparisonOptions:
    punctuation: bool = True
    subtypes: bool | None = None
    """None compares whole labels unless the scheme is UD."""
    reports: Mapping[ReportFormat, Path] = field(default_factory=dict)
    force: bool = False

    def resolve_scoring_options(self, corpora: Sequence[Corpus]) -> ScoringOptions:
        """Apply the conventions of `corpora`, which are the manually annotated inputs."""
        subtypes = self.subtypes
        if subtypes is None:
            subtypes = any(corpus.scheme != "UD" for corpus in corpora)
        keys = (key for corpus in corpora for key in corpus.project.settings.misc_keys or ())
        misc_keys = tuple(dict.fromkeys((*OFFICIAL_OPTIONS.misc_keys, *keys)))
        return ScoringOptions(self.punctuation, subtypes, misc_keys)

    def open_outputs(self, operation: str, inputs: Sequence[NamedCorpus]) -> OutputTransaction:
        """Return a transaction in which the report paths are already validated."""
        input_paths = [path for named in inputs for path in named.corpus.paths]
        outputs = OutputTransaction(operation, input_paths, self.force)
        for path in self.reports.values():
            outputs.validate(path)
        return outputs

    def write_reports(self, outputs: OutputTransaction, report: Report) -> None:
        for report_format, path in self.reports.items():
            outputs.write_bytes(path, render_report(report, report_format))


def read_named_corpora(paths: Sequence[StrPath], encoding: str = "utf-8") -> list[NamedCorpus]:
    """Read each of `paths`, a file or a directory, as the work of one annotator or parser."""
    if list(map(str, paths)).count(STANDARD_INPUT) > 1:
        raise InputError("only one of the inputs can be standard input")
    return [
        NamedCorpus(
            name,
            read_corpus([path], encoding, strict=False),
            None if str(path) == STANDARD_INPUT else Path(path),
            is_strict=True,
        )
        for path, name in zip(paths, get_distinct_names(paths), strict=True)
    ]


def get_distinct_names(paths: Sequence[StrPath]) -> list[str]:
    """Return the shortest unique path suffixes, without extension: `ann`, or `ann/part1`."""
    parts = [(*path.parent.parts, path.stem) for path in (Path(path).resolve() for path in paths)]
    for depth in range(1, max(map(len, parts), default=0) + 1):
        names = ["/".join(path_parts[-depth:]) for path_parts in parts]
        if len(set(names)) == len(names):
            return names
    return [f"{Path(path).name} ({number})" for number, path in enumerate(paths, 1)]


def split_by_annotator(named: NamedCorpus) -> list[NamedCorpus]:
    """Split an ArboratorGrew export by user, or else a directory by file."""
    corpus = named.corpus
    if len(by_user := split_by_user(corpus.sentences)) > 1:
        path = next(iter(corpus.paths), None)
        return [
            named._replace(name=user, corpus=Corpus((CorpusFile(path, corpus.project, sentences),)))
            for user, sentences in by_user.items()
        ]
    if len(corpus.paths) > 1:
        names = get_distinct_names(corpus.paths)
        return [
            named._replace(name=name, corpus=Corpus((file,)), path=file.path)
            for name, file in zip(names, corpus.files, strict=True)
        ]
    return [named]


def has_several_annotators(named: NamedCorpus) -> bool:
    return _find_overlapping_parts(named) is not None


def validate_single_annotator(named: NamedCorpus, advice: str) -> None:
    """Raise InputError, ending with `advice`, if `named` has several versions of its sentences."""
    if names := _find_overlapping_parts(named):
        message = f"“{names[0]}” and “{names[1]}” annotate the same sentences; {advice}"
        raise InputError(message, named.path or named.name)


def _find_overlapping_parts(named: NamedCorpus) -> tuple[str, str] | None:
    """Return the names of two files or users in `named` that have sentences in common."""
    parts = split_by_annotator(named)
    first_names: dict[SentenceIdentity, str] = {}
    for part in parts if len(parts) > 1 else ():
        # Identities include the id, so that a common sentence such as "Thanks." is no duplicate.
        identities = set(map(get_identity, part.corpus.sentences))
        duplicates = [
            identity
            for identity in identities & first_names.keys()
            if identity.text and (identity.sent_id or len(identity.text) > _MAX_COMMON_TEXT_LENGTH)
        ]
        is_copy = bool(identities) and identities <= first_names.keys()
        if is_copy or len(duplicates) > _MAX_DUPLICATE_FRACTION * len(identities):
            return first_names[(duplicates or list(identities))[0]], part.name
        first_names |= dict.fromkeys(identities, part.name)
    return None


def resolve_annotators(inputs: Sequence[NamedCorpus]) -> list[NamedCorpus]:
    """Return one item per annotator. A single input is split with `split_by_annotator`."""
    if len(inputs) != 1:
        for named in inputs:
            validate_single_annotator(named, "name it alone, or name each annotator's file")
        return list(inputs)
    annotators = split_by_annotator(inputs[0])
    if len(annotators) < 2:
        raise InputError(
            "holds the work of one annotator; name a second file, a directory with one file per "
            "annotator, or an ArboratorGrew export with several users",
            inputs[0].path or inputs[0].name,
        )
    return annotators
