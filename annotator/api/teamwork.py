"""Rounds, adjudication and grades."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from annotator.api.scoring import to_named_corpus
from annotator.api.treebank import Source, Treebank, to_corpus
from annotator.operations.adjudicate import AdjudicateOptions, adjudicate_corpora
from annotator.operations.assign import AssignOptions, assign_sentences
from annotator.operations.collect import CollectOptions, CollectResult, collect_round
from annotator.operations.comparison import read_named_corpora
from annotator.operations.grade import GradeOptions, grade_students
from annotator.project.corpus import read_corpus
from annotator.reports.grades import GradeReport
from annotator.runtime.paths import StrPath


def assign(
    source: Source,
    to: Sequence[str],
    output_directory: StrPath,
    *,
    overlap: float | None = None,
    layers: Mapping[str, Sequence[str]] | None = None,
    blind: bool = False,
    clear: Sequence[str] = (),
    practice: bool = False,
    transitions: bool = False,
    force: bool = False,
) -> dict[str, Treebank]:
    """Write NAME.conllu for each name in `to`, record the round, and return the copies by name."""
    options = AssignOptions(
        [to] if isinstance(to, str) else to,
        Path(output_directory),
        overlap,
        cleared_columns=[clear] if isinstance(clear, str) else clear,
        is_practice=practice,
        is_transition_exercise=transitions,
        is_blind=blind,
        layers=layers or {},
        force=force,
    )
    result = assign_sentences(to_corpus(source), options)
    return {
        name: Treebank(sentences, result.round.get_copy_path(name), result.warnings)
        for name, sentences in result.copies.items()
    }


def collect(round_directory: StrPath, into: StrPath, *, force: bool = False) -> CollectResult:
    """Merge a round's finished work into the file or directory `into`, in place.

    `.conflicts` has the ids of the sentences with open disagreements.
    """
    master = read_corpus([into], for_update=True)
    return collect_round(master, CollectOptions(Path(round_directory), force))


def adjudicate(paths: Sequence[StrPath], output: StrPath, *, force: bool = False) -> Treebank:
    """Merge the annotators' `paths` into the new file `output`, and return its sentences."""
    result = adjudicate_corpora(read_named_corpora(paths), AdjudicateOptions(Path(output), force))
    return Treebank(result.sentences, Path(output))


def grade(
    gold: Source,
    *paths: StrPath,
    csv: StrPath | None = None,
    html: StrPath | None = None,
    punctuation: bool = True,
    subtypes: bool | None = None,
    force: bool = False,
) -> GradeReport:
    """Grade each student's file in `paths`. `.grades` has `.name`, `.uas`, `.las` and `.upos`.

    `csv` receives the grade book, and the directory `html` a page of feedback per student.
    """
    options = GradeOptions(
        [Path(path) for path in paths],
        punctuation=punctuation,
        subtypes=subtypes,
        csv_path=None if csv is None else Path(csv),
        feedback_directory=None if html is None else Path(html),
        force=force,
    )
    return grade_students(to_named_corpus(gold, "gold"), options)
