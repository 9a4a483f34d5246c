"""Write the copy of a treebank that is published: finished, valid and without working marks."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from annotator.formats.conllu.reader import SUFFIXES
from annotator.operations.check import CheckOptions, build_validation_profile
from annotator.project.corpus import Corpus
from annotator.project.outputs import OutputTransaction
from annotator.runtime.errors import InputError
from annotator.runtime.tasks import NULL_TASK, TaskContext
from annotator.treebank import completion, provenance
from annotator.treebank.sentence import Sentence
from annotator.treebank.word_notes import strip_word_notes
from annotator.validation.checker import check_treebank, resolve_level
from annotator.validation.problem import UNFINISHED, LocatedProblem, Problem

_SPLIT_NAME = re.compile(r"(?<![a-z])(train|dev|test)(?![a-z])")
_CLEARABLE_COLUMNS = frozenset(("lemma", "upos", "xpos", "feats"))


@dataclass(frozen=True)
class ReleaseOptions:
    output_directory: Path
    language: str | None = None
    level: int | None = None
    keep_notes: bool = False
    force: bool = False
    untitled_name: str | None = None
    """The file name for sentences that have no path."""


class DuplicateText(NamedTuple):
    text: str
    splits: tuple[str, ...]
    indices: tuple[int, ...]


@dataclass
class ReleaseResult:
    """Nothing is written if there are `blocking_errors`. Indices are those of the corpus."""

    level: int
    blocking_errors: list[tuple[int, LocatedProblem]] = field(default_factory=list)
    duplicate_texts: list[DuplicateText] = field(default_factory=list)
    written_paths: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def raise_if_blocked(self) -> None:
        if self.blocking_errors:
            first, other_count = self.blocking_errors[0][1], len(self.blocking_errors) - 1
            suffix = f" (and {other_count:,} more)" if other_count else ""
            message = f"nothing was released: {first.problem.message}{suffix}"
            raise InputError(message, first.file, first.line)


def release_corpus(
    corpus: Corpus, options: ReleaseOptions, task: TaskContext = NULL_TASK
) -> ReleaseResult:
    """Write each file under its own name into the output directory: all of them, or none."""
    corpus.require_settings()
    paths = _list_output_paths(corpus, options)
    profile = build_validation_profile(corpus, CheckOptions(options.language, options.level))
    level, level_warning = resolve_level(profile)
    result = ReleaseResult(level, warnings=[level_warning] if level_warning else [])
    published = [_build_published_sentence(each, options.keep_notes) for each in corpus.sentences]
    problems = check_treebank(published, profile, task)
    for index, sentence in enumerate(corpus.sentences):
        errors = [problem for problem in problems.get(index, ()) if problem.severity == "error"]
        reason = completion.get_unfinished_reason(sentence, corpus.required_columns)
        if reason and (provenance.is_predicted(sentence) or not errors):
            errors = [Problem(UNFINISHED, "error", f"Unfinished: the sentence is {reason}.")]
        for problem in errors:
            location = corpus.get_location(index, problem.word)
            located = LocatedProblem(*location, sentence.sent_id, problem._replace(offset=None))
            result.blocking_errors.append((index, located))
    if result.blocking_errors:
        return result
    with OutputTransaction("release", corpus.paths, options.force) as outputs:
        outputs.create_directory(options.output_directory)
        for path, (_, sentences) in zip(paths, corpus.split_by_file(published), strict=True):
            outputs.write_sentences(path, sentences)
    result.written_paths = paths
    result.duplicate_texts = _find_duplicate_texts(corpus, paths)
    result.warnings += _describe_omissions(corpus.sentences, published)
    return result


def _build_published_sentence(sentence: Sentence, keep_notes: bool) -> Sentence:
    published = provenance.strip_marks(_clear_unverified_cells(sentence))
    if keep_notes:
        return published
    # Another tool's status or annotator shows that the comments are the treebank's own.
    has_own_comments = published.meta("status") or published.meta("annotator")
    published = strip_word_notes(published)
    return published if has_own_comments else published.with_meta("note", None)


def _clear_unverified_cells(sentence: Sentence) -> Sentence:
    """Empty the predicted cells that nobody saw, which would pass as manual without their marks."""
    if provenance.is_predicted(sentence) or not provenance.has_unverified_cells(sentence):
        return sentence
    pairs = zip(sentence.words, provenance.get_manual_columns(sentence), strict=True)
    return sentence.with_words(
        [
            word.with_cells(**dict.fromkeys(_CLEARABLE_COLUMNS - manual_columns, "_"))
            for word, manual_columns in pairs
        ]
    )


def _describe_omissions(
    originals: Sequence[Sentence], published: Sequence[Sentence]
) -> Iterator[str]:
    note_count = 0
    cleared_counts: Counter[str] = Counter()
    for original, copy in zip(originals, published, strict=True):
        note_count += original.meta("note") is not None and copy.meta("note") is None
        if provenance.has_unverified_cells(original):
            pairs = list(zip(original.words, copy.words, strict=True))
            cleared_counts.update(
                column
                for column in sorted(_CLEARABLE_COLUMNS)
                if any(getattr(old, column) != getattr(new, column) for old, new in pairs)
            )
    if note_count:
        yield f"sentences whose '# note' was left out of the copy: {note_count:,}"
    for column, count in cleared_counts.items():
        yield f"sentences whose unverified {column.upper()} was left out of the copy: {count:,}"


def _list_output_paths(corpus: Corpus, options: ReleaseOptions) -> list[Path]:
    paths = []
    for file in corpus.files:
        name = file.path.name if file.path else options.untitled_name
        if name is None:
            raise InputError("a release keeps its files' names, so its input must be files")
        path = options.output_directory / name
        path = path if path.suffix.lower() in SUFFIXES else path.with_suffix(".conllu")
        if path in paths:
            raise InputError("two of the input files have this name", path.name)
        paths.append(path)
    return paths


def _find_duplicate_texts(corpus: Corpus, paths: Sequence[Path]) -> list[DuplicateText]:
    """Return the texts that occur in several splits. A file not named for a split is its own."""
    occurrences_by_text: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)
    index_ranges = corpus.split_by_file(range(len(corpus.sentences)))
    for path, (_, indices) in zip(paths, index_ranges, strict=True):
        split = (_SPLIT_NAME.findall(path.stem.lower()) or [path.name])[-1]
        for index in indices:
            key = "".join(unicodedata.normalize("NFC", corpus.sentences[index].text).split())
            occurrences_by_text[key].append((split, index))
    duplicates = []
    for occurrences in occurrences_by_text.values():
        splits, indices = zip(*occurrences, strict=True)
        if len(set(splits)) > 1:
            text = corpus.sentences[indices[0]].text
            duplicates.append(DuplicateText(text, tuple(dict.fromkeys(splits)), indices))
    return sorted(duplicates, key=lambda duplicate: -len(duplicate.text))
