"""The state of a project's rounds: each annotator's progress, agreement and disagreements."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from annotator.operations.collect import read_submission
from annotator.operations.comparison import ComparisonOptions
from annotator.project.corpus import Corpus
from annotator.project.rounds import (
    Round,
    compute_master_digest,
    find_round,
    list_round_directories,
)
from annotator.reports.differences import ValueDifference, group_all_differences
from annotator.runtime.errors import InputError
from annotator.runtime.paths import is_same_file
from annotator.runtime.tasks import NULL_TASK, TaskContext
from annotator.scoring.agreement import compute_mean, compute_pair_agreements
from annotator.scoring.annotation import Annotation, get_identity
from annotator.scoring.columns import format_column_name
from annotator.scoring.pairwise import PairAgreement
from annotator.scoring.sentence_alignment import align_sentences
from annotator.teamwork.collection import Submission
from annotator.teamwork.partition import assign_unique_ids
from annotator.treebank.sentence import Sentence

MAX_DISAGREEMENTS = 30


class AnnotatorProgress(NamedTuple):
    name: str
    assigned_count: int
    finished_count: int
    uncollected_count: int
    """Finished sentences that the next collection would merge."""
    las: float | None
    """The mean agreement with the other annotators."""
    master_indices: list[int]
    """The assigned sentences, as indices into the master."""


class Disagreement(NamedTuple):
    difference: ValueDifference
    """The two values are in alphabetical order, whoever gave them."""
    locations: list[tuple[int, int]]
    """A sentence index in the master and a word, for each word with this disagreement."""


@dataclass
class RoundProgress:
    round: Round
    annotators: list[AnnotatorProgress] = field(default_factory=list)
    shared_count: int = 0
    """The number of sentences that at least two annotators finished."""
    metrics: dict[str, float] = field(default_factory=dict)
    """Agreement by display name, as the mean of the pairs."""
    disagreements: list[Disagreement] = field(default_factory=list)
    versions: dict[int, dict[str, Sentence]] = field(default_factory=dict)
    """By master index and annotator, the sentences that have one of `disagreements`."""
    warnings: list[str] = field(default_factory=list)


def list_rounds(master: Corpus) -> list[Round]:
    """Return the rounds that were assigned from the files of `master`, oldest first."""
    rounds = filter(None, map(find_round, list_round_directories(master.project)))
    return sorted(
        (
            round_
            for round_ in rounds
            if any(is_same_file(a, b) for a in round_.master_paths for b in master.paths)
        ),
        key=lambda round_: round_.created,
    )


def measure_progress(master: Corpus, task: TaskContext = NULL_TASK) -> list[RoundProgress]:
    identities = list(map(get_identity, assign_unique_ids(master.sentences)))
    options = ComparisonOptions().resolve_scoring_options([master])
    digest, results = compute_master_digest(master.sentences), []
    for round_ in task.track_items(list_rounds(master)):
        result = RoundProgress(round_)
        is_first = digest == round_.master_digest
        submissions = [
            read_submission(round_, name, master, result.warnings, is_first)
            for name in round_.layers
        ]
        annotated = master.project.settings.annotated
        annotations = [Annotation(s.name, s.current, annotated) for s in submissions]
        try:
            pairs = [] if round_.is_exercise else compute_pair_agreements(annotations, options)
        except InputError:  # No sentence is finished by two annotators yet.
            pairs = []
        master_indices = {
            annotation.name: {
                index: right.start
                for left, right, _ in align_sentences(annotation.identities, identities).segments
                for index in left
            }
            for annotation in annotations
        }
        for submission in submissions:
            own = (p.las for p in pairs if submission.name in (p.first.name, p.second.name))
            indices = sorted(set(master_indices[submission.name].values()))
            counts = _count_sentences(submission)
            result.annotators.append(
                AnnotatorProgress(submission.name, *counts, compute_mean(own), indices)
            )
        _add_agreement(result, pairs, master_indices)
        disputed = {index for item in result.disagreements for index, _ in item.locations}
        for annotation in annotations:
            for index, master_index in master_indices[annotation.name].items():
                if master_index in disputed and not annotation.exclusion_reasons[index]:
                    versions = result.versions.setdefault(master_index, {})
                    versions.setdefault(annotation.name, annotation.sentences[index])
        results.append(result)
    return results


def _count_sentences(submission: Submission) -> tuple[int, int, int]:
    """Return the assigned, the finished and the uncollected count."""
    collected, finished_count, uncollected_count = set(submission.collected), 0, 0
    for index, sentence in enumerate(submission.current):
        if submission.is_finished(index):
            finished_count += 1
            uncollected_count += sentence not in collected
    return len(submission.assigned), finished_count, uncollected_count


def _add_agreement(
    result: RoundProgress, pairs: list[PairAgreement], master_indices: dict[str, dict[int, int]]
) -> None:
    values: dict[str, list[float | None]] = defaultdict(list)
    locations: dict[ValueDifference, set[tuple[int, int]]] = defaultdict(set)
    shared: set[int | None] = set()
    for pair in pairs:
        indices = master_indices[pair.first.name]
        shared.update(indices.get(segment.left.start) for segment in pair.segments)
        for name, value in _iter_metrics(pair):
            values[name].append(value)
        for (column, *labels), pair_locations in group_all_differences(pair):
            locations[ValueDifference(column, *sorted(labels))].update(
                (indices[index], word) for index, word in pair_locations if index in indices
            )
    result.shared_count = len(shared - {None})
    means = {name: compute_mean(scores) for name, scores in values.items()}
    result.metrics = {name: mean for name, mean in means.items() if mean is not None}
    ranked = sorted(locations.items(), key=lambda item: (-len(item[1]), item[0]))
    result.disagreements = [
        Disagreement(difference, sorted(words))
        for difference, words in ranked[:MAX_DISAGREEMENTS]
        if words
    ]


def _iter_metrics(pair: PairAgreement) -> Iterator[tuple[str, float | None]]:
    yield from (("UAS", pair.uas), ("LAS", pair.las))
    for column, agreement in pair.columns.items():
        yield format_column_name(column), agreement.agreement
