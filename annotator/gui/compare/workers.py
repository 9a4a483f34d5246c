"""The functions that the Compare panel runs in a worker process. This module must not import Qt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from annotator.gui.compare.sources import INITIAL_PARSES_NAME, Source, SourceKind
from annotator.operations.adjudicate import AdjudicateOptions, adjudicate_corpora
from annotator.operations.agree import AgreeOptions, measure_agreement
from annotator.operations.comparison import (
    ComparisonOptions,
    NamedCorpus,
    has_several_annotators,
    split_by_annotator,
    validate_single_annotator,
)
from annotator.operations.evaluate import evaluate_corpus
from annotator.operations.history import read_last_commit
from annotator.project.corpus import Corpus, read_corpus
from annotator.reports.report import (
    Report,
    ReportFormat,
    build_agreement_report,
    build_evaluation_report,
)
from annotator.reports.tables import Table, build_pair_detail_tables
from annotator.runtime.errors import InputError
from annotator.runtime.tasks import NULL_TASK, TaskContext
from annotator.scoring.annotation import Annotation
from annotator.scoring.evaluation import compute_initial_parse_evaluation
from annotator.scoring.incremental import ReferenceAlignment, align_references
from annotator.scoring.pairwise import PairAgreement
from annotator.treebank.sentence import Sentence

type AlignmentResults = dict[Source, dict[Source, ReferenceAlignment] | str]
"""For each source, the alignment of each of its annotators, or an error message."""


@dataclass(frozen=True)
class ComparisonRequest:
    own: NamedCorpus
    sources: dict[str, Source]
    """Keyed by display name."""
    options: ComparisonOptions
    is_own_an_annotator: bool = True
    """False if the open treebank is the result of an adjudication."""


class Metrics(NamedTuple):
    tables: list[Table]
    pairs: list[PairAgreement]
    notes: list[str]


def align_sources(
    sentences: Sequence[Sentence], sources: Sequence[Source], task: TaskContext = NULL_TASK
) -> AlignmentResults:
    own = Annotation("", sentences)
    results: AlignmentResults = {}
    for source in task.track_items(sources):
        try:
            members = {source: _read_source(source)}
            if source.kind is SourceKind.ANNOTATOR and has_several_annotators(members[source]):
                parts = split_by_annotator(members[source])
                members = {replace(source, member=part.name): part for part in parts}
            elif source.kind is not SourceKind.COMMIT:
                validate_single_annotator(members[source], "choose one file")
        except InputError as error:
            results[source] = str(error)
        else:
            results[source] = {
                member: align_references(own, Annotation("", named.corpus.sentences))
                for member, named in members.items()
            }
    return results


def compute_metrics(request: ComparisonRequest, task: TaskContext = NULL_TASK) -> Metrics:
    reports = _build_reports(request, task)
    pairs: dict[str, PairAgreement] = {}
    for pair in (pair for report in reports for pair in report.pairs):
        pairs.setdefault(pair.name, pair)
    tables = [table for report in reports for table in report.tables]
    tables += [table for pair in pairs.values() for table in build_pair_detail_tables(pair)]
    notes = list(dict.fromkeys(note for report in reports for note in report.notes))
    for pair in pairs.values():  # Drop the cached analyses, which are slow to unpickle.
        pair.first = Annotation(pair.first.name, pair.first.sentences)
        pair.second = Annotation(pair.second.name, pair.second.sentences)
    return Metrics(tables, list(pairs.values()), notes)


def export_report(
    request: ComparisonRequest,
    report_format: ReportFormat,
    path: Path,
    task: TaskContext = NULL_TASK,
) -> None:
    """Write the first report. The file dialog has already confirmed any overwrite."""
    options = replace(request.options, reports={report_format: path}, force=True)
    with options.open_outputs("agree", [request.own]) as outputs:
        options.write_reports(outputs, _build_reports(request, task)[0])


def adjudicate_sources(
    sources: dict[str, Source], path: Path, task: TaskContext = NULL_TASK
) -> None:
    inputs = [_read_source(source)._replace(name=name) for name, source in sources.items()]
    adjudicate_corpora(inputs, AdjudicateOptions(path), task)


def _build_reports(request: ComparisonRequest, task: TaskContext) -> list[Report]:
    """Return the annotators' agreement if there are several, then the evaluations."""
    own, options = request.own, request.options
    inputs: dict[SourceKind, list[NamedCorpus]] = {kind: [] for kind in SourceKind}
    for name, source in request.sources.items():
        inputs[source.kind].append(_read_source(source)._replace(name=name))
    annotators = [own] * request.is_own_an_annotator + inputs[SourceKind.ANNOTATOR]
    parsers = inputs[SourceKind.PARSER]
    reports, errors = [], []
    if len(annotators) > 1 or any(map(has_several_annotators, annotators)):
        agree_options = AgreeOptions(
            options.punctuation, options.subtypes, parser=next(iter(parsers), None)
        )
        agreement = measure_agreement(annotators, agree_options, task).agreement
        reports.append(build_agreement_report(agreement, details=True))
    pairs = [*((gold, own) for gold in inputs[SourceKind.GOLD]), *((own, p) for p in parsers)]
    evaluators = [partial(evaluate_corpus, *pair, options, task) for pair in pairs]
    if own.initial_parses:
        arguments = own.to_annotation(), INITIAL_PARSES_NAME
        scoring_options = options.resolve_scoring_options([own.corpus])
        evaluators.append(partial(compute_initial_parse_evaluation, *arguments, scoring_options))
    for evaluate in evaluators:
        try:
            reports.append(build_evaluation_report(evaluate(), details=True))
        except InputError as error:
            errors.append(error)
    if not reports:
        raise errors[0] if errors else InputError("Add another annotator's or a parser's file.")
    reports[0].notes.extend(map(str, errors))
    return reports


def _read_source(source: Source) -> NamedCorpus:
    if source.kind is SourceKind.COMMIT:
        return NamedCorpus("", Corpus.from_sentences(read_last_commit(source.paths)))
    path = source.paths[0]
    named = NamedCorpus(path.stem, read_corpus([path], strict=False), path)
    if source.member is None:
        return named
    for part in split_by_annotator(named):
        if part.name == source.member:
            return part
    raise InputError(f"no longer has the annotator {source.member!r}", path)
