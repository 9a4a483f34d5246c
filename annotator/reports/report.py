"""The format-independent content of an evaluation or agreement report, and its file formats."""

import json
from typing import Literal, NamedTuple

from annotator.reports.csv_report import format_differences_csv, format_metrics_csv
from annotator.reports.json_report import JsonObject, serialize_agreement, serialize_evaluation
from annotator.reports.tables import (
    Table,
    build_agreement_tables,
    build_feature_scores_table,
    build_pair_detail_tables,
    build_scores_table,
)
from annotator.scoring.agreement import Agreement
from annotator.scoring.evaluation import Evaluation
from annotator.scoring.options import ScoringOptions
from annotator.scoring.pairwise import PairAgreement
lazy from annotator.reports.html_report import render_report_html

type ReportFormat = Literal["html", "json", "csv", "differences"]


class Report(NamedTuple):
    title: str
    headline: dict[str, float | None]
    tables: list[Table]
    pairs: list[PairAgreement]
    """The pairs to give details for; empty if details were not requested."""
    options: ScoringOptions
    notes: list[str]
    summary: JsonObject

    def build_detail_tables(self) -> list[Table]:
        return [table for pair in self.pairs for table in build_pair_detail_tables(pair)]


def build_evaluation_report(evaluation: Evaluation, details: bool) -> Report:
    scores = evaluation.scores
    tables = [build_scores_table(evaluation)]
    if details and evaluation.features:
        tables.append(build_feature_scores_table(evaluation))
    return Report(
        f"Evaluation of {evaluation.system.name}",
        {name: scores[name].f1 for name in ("UAS", "LAS", "MLAS", "BLEX") if name in scores},
        tables,
        [evaluation.details] if details else [],
        evaluation.convention,
        evaluation.notes.lines(),
        serialize_evaluation(evaluation, details),
    )


def build_agreement_report(agreement: Agreement, details: bool) -> Report:
    return Report(
        f"Agreement: {', '.join(annotation.name for annotation in agreement.annotations)}",
        {"UAS": agreement.uas, "LAS": agreement.las, "Alpha": agreement.alpha},
        build_agreement_tables(agreement),
        agreement.pairs + agreement.parser_pairs if details else [],
        agreement.convention,
        agreement.notes.lines(),
        serialize_agreement(agreement, details),
    )


def render_report(report: Report, report_format: ReportFormat) -> bytes:
    """Return the file content. "csv" has the metrics, and "differences" a row per difference."""
    match report_format:
        case "html":
            text = render_report_html(report)
        case "json":
            text = json.dumps(report.summary, ensure_ascii=False, indent=2) + "\n"
        case "csv":
            notes = [f"Convention: {report.options}", *report.notes]
            text = format_metrics_csv(report.tables + report.build_detail_tables(), notes)
        case "differences":
            text = format_differences_csv(report.pairs)
    return text.encode(errors="backslashreplace")
