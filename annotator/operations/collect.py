"""Merge the finished work of a round into the master, in place."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from annotator.formats.conllu.reader import read_file
from annotator.project.corpus import Corpus
from annotator.project.outputs import OutputTransaction
from annotator.project.rounds import Round, compute_master_digest, find_round
from annotator.project.settings import ANNOTATED_COLUMNS
from annotator.runtime.errors import InputError
from annotator.runtime.paths import is_same_file
from annotator.runtime.tasks import NULL_TASK, TaskContext
from annotator.scoring.annotation import has_column_values
from annotator.teamwork.collection import Submission, collect_submissions, restrict_to_layer
from annotator.teamwork.exercises import remove_assignment_marks
from annotator.teamwork.review import set_review
from annotator.treebank.completion import is_finished
from annotator.treebank.matching import get_characters
from annotator.treebank.merge.conflicts import has_conflict
from annotator.treebank.sentence import Sentence


@dataclass(frozen=True)
class CollectOptions:
    round_directory: Path
    force: bool = False
    """Collect even if the master has no sentence of the round."""


class AnnotatorSummary(NamedTuple):
    name: str
    assigned_count: int
    merged_count: int
    """Sentences that this collection merged."""
    unfinished_count: int
    """Sentences that were changed but are not finished."""
    missing_count: int


class CollectResult(NamedTuple):
    annotators: list[AnnotatorSummary]
    changed_count: int
    """Sentences of the master that this collection changed."""
    conflicts: list[str]
    """The id, or else the number, of each sentence of the master with an open disagreement."""
    warnings: list[str]


def collect_round(
    master: Corpus, options: CollectOptions, task: TaskContext = NULL_TASK
) -> CollectResult:
    """`master` must have been read with `for_update=True`."""
    round_ = require_round(options.round_directory)
    settings = master.project.require_settings()
    # A master in its assigned state, as after a restore from a backup, holds no collected work.
    is_first = compute_master_digest(master.sentences) == round_.master_digest
    submissions, warnings = [], list[str]()
    for name in round_.layers:
        task.check_cancelled()
        submissions.append(read_submission(round_, name, master, warnings, is_first))
    if not master.sentences:
        raise InputError("the master has no sentences", next(iter(master.paths), None))
    if not (is_first or options.force):
        _validate_master(master, round_, submissions)
    today = date.today()

    def finalize_sentence(sentence: Sentence, names: Sequence[str]) -> Sentence:
        annotators = ", ".join(dict.fromkeys(names))
        if settings.review_levels and is_finished(sentence, master.required_columns):
            sentence = set_review(sentence, settings.review_levels[0], annotators, today)
        return sentence

    replacements, results = collect_submissions(
        master.sentences, submissions, finalize_sentence, task
    )
    with OutputTransaction("collect", master.paths) as outputs:
        for file, file_replacements in master.split_by_file(replacements):
            if (sentences := list(chain.from_iterable(file_replacements))) != list(file.sentences):
                outputs.update_file(file, sentences)
        for name, result in results.items():
            if result.merged_count:
                round_.write_snapshot(outputs, name, "collected", result.collected)
            elif is_first:
                round_.write_snapshot(outputs, name, "collected", ())
    summaries = [
        AnnotatorSummary(
            submission.name,
            len(submission.assigned),
            result.merged_count,
            result.unfinished_count,
            result.missing_count,
        )
        for submission, result in zip(submissions, results.values(), strict=True)
    ]
    conflicts = [
        sentence.sent_id or str(number)
        for number, sentence in enumerate(chain.from_iterable(replacements), 1)
        if has_conflict(sentence)
    ]
    pairs = zip(master.sentences, replacements, strict=True)
    return CollectResult(summaries, sum([old] != new for old, new in pairs), conflicts, warnings)


def require_round(directory: Path) -> Round:
    round_ = find_round(directory)
    if round_ is None:
        raise InputError(
            "not the directory of a round: it has no record from `assign`. For other files of "
            "several annotators, use `annotator agree --adjudicate`",
            directory,
        )
    return round_


def read_submission(
    round_: Round, name: str, master: Corpus, warnings: list[str], is_first: bool = False
) -> Submission:
    """Read the copy of annotator `name`. An unreadable one counts as unchanged, with a warning."""
    assigned = list(map(remove_assignment_marks, round_.read_snapshot(name, "assigned")))
    collected = assigned if is_first else round_.read_snapshot(name, "collected")
    collected = list(map(remove_assignment_marks, collected))
    path = round_.get_copy_path(name)
    if any(is_same_file(path, master_path) for master_path in master.paths):
        raise InputError("an annotator's copy cannot be part of the master", path)
    try:
        sentences = list(map(remove_assignment_marks, read_file(path, strict=False).sentences))
    except InputError as error:
        warnings.append(f"Skipped {name}: {error}")
        sentences = collected
    layer, unchanged = round_.layers[name], set(assigned)
    required = {*(layer or master.required_columns), *round_.cleared_columns}
    # An edited sentence needs only the columns that its annotator works on, so that a team can
    # divide the work by layer without declaring it.
    own_columns = [
        column
        for column in ANNOTATED_COLUMNS
        if column in required and any(has_column_values(sentence, column) for sentence in sentences)
    ]
    if layer:
        sentences = [s if s in unchanged else restrict_to_layer(s, layer) for s in sentences]

    def is_index_finished(index: int) -> bool:
        sentence = sentences[index]
        return is_finished(sentence, required if sentence in unchanged else own_columns)

    return Submission(name, assigned, collected, sentences, is_index_finished)


def _validate_master(master: Corpus, round_: Round, submissions: Sequence[Submission]) -> None:
    """Reject a master that has none of the round's sentences, as after naming the wrong file."""
    texts: dict[str | None, list[Sentence]] = {}
    for submission in submissions:
        for sentence in chain(submission.assigned, submission.collected):
            texts.setdefault(sentence.sent_id, []).append(sentence)
    if any(
        get_characters(sentence) in map(get_characters, texts.get(sentence.sent_id, ()))
        for sentence in master.sentences
    ):
        return
    round_texts = {get_characters(sentence) for group in texts.values() for sentence in group}
    if round_texts.isdisjoint(map(get_characters, master.sentences)):
        origin = ", ".join(map(str, round_.master_paths)) or "unsaved data"
        message = f"has no sentence of the round {round_.name!r}, which was assigned from {origin}"
        raise InputError(message, next(iter(master.paths), None))
