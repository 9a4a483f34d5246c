"""Measure agreement between annotators."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from annotator.operations.comparison import (
    ComparisonOptions,
    NamedCorpus,
    resolve_annotators,
)
from annotator.project.corpus import Corpus
from annotator.project.initial_parses import InitialParseStore
from annotator.reports.report import build_agreement_report
from annotator.runtime.tasks import NULL_TASK, TaskContext
from annotator.scoring.agreement import Agreement, compute_agreement
from annotator.treebank.sentence import Sentence
lazy from annotator.operations.adjudicate import AdjudicationResult, write_adjudication


@dataclass(frozen=True)
class AgreeOptions(ComparisonOptions):
    parser: NamedCorpus | None = None
    adjudication_path: Path | None = None
    """If set, the adjudication is written too, in the same transaction as the reports."""


class AgreeResult(NamedTuple):
    agreement: Agreement
    adjudication: AdjudicationResult | None


def measure_agreement(
    inputs: Sequence[NamedCorpus], options: AgreeOptions, task: TaskContext = NULL_TASK
) -> AgreeResult:
    """Each of `inputs` is one annotator; a single input is split by `resolve_annotators`."""
    annotators, parser = resolve_annotators(inputs), options.parser
    annotations = [annotator.to_annotation() for annotator in annotators]
    for annotator, annotation in zip(annotators, annotations, strict=True):
        if annotator.initial_parses is None:
            annotation.initial_parses = _read_initial_parses(annotator.corpus)
    with options.open_outputs("agree", [*annotators, *filter(None, [parser])]) as outputs:
        scoring_options = options.resolve_scoring_options([named.corpus for named in annotators])
        parser_annotation = parser.to_annotation() if parser else None
        agreement = compute_agreement(annotations, parser_annotation, scoring_options, task)
        if options.reports:
            options.write_reports(outputs, build_agreement_report(agreement, details=True))
        path = options.adjudication_path
        adjudication = write_adjudication(outputs, annotators, path) if path else None
    return AgreeResult(agreement, adjudication)


def _read_initial_parses(corpus: Corpus) -> dict[int, Sentence]:
    parses: dict[int, Sentence] = {}
    for file, indices in corpus.split_by_file(range(len(corpus.sentences))):
        if any(store := InitialParseStore(file.path)):
            pairs = zip(indices, map(store.get_parse, file.sentences), strict=True)
            parses |= {index: parse for index, parse in pairs if parse}
    return parses
