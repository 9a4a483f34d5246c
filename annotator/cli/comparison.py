"""The options and the output that `eval`, `agree` and `grade` share."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from annotator.cli.common import (
    add_encoding_option,
    add_force_option,
    add_json_option,
    print_json,
    print_message,
    print_result,
)
from annotator.operations.comparison import NamedCorpus, read_named_corpora
from annotator.reports.report import Report, ReportFormat
from annotator.reports.text import format_table

_REPORT_HELP: dict[ReportFormat, str] = {
    "html": "write a self-contained report with charts and trees",
    "csv": "write all metrics as CSV",
    "differences": "write each difference in an arc, tag, feature, lemma or gloss as CSV",
}


def add_scoring_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-punct", action="store_true", help="leave out punctuation")
    parser.add_argument(
        "--subtypes",
        action=argparse.BooleanOptionalAction,
        help="count nsubj:pass and nsubj as different (default: unless the scheme is UD)",
    )
    add_json_option(parser)
    add_force_option(parser)
    add_encoding_option(parser)


def add_report_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--details",
        action="store_true",
        help="add breakdowns by feature, relation, arc length and projectivity, and confusions",
    )
    for report_format, help_text in _REPORT_HELP.items():
        parser.add_argument(f"--{report_format}", metavar="FILE", type=Path, help=help_text)


def get_report_paths(args: argparse.Namespace) -> dict[ReportFormat, Path]:
    return {name: path for name in _REPORT_HELP if (path := getattr(args, name))}


def read_inputs(paths: Sequence[str], encoding: str) -> list[NamedCorpus]:
    """Call `read_named_corpora`, and print what the reader repaired."""
    inputs = read_named_corpora(paths, encoding)
    for named in inputs:
        for warning in named.corpus.warnings:
            print_message(warning)
    return inputs


def print_report(report: Report, args: argparse.Namespace, blocks: Sequence[str]) -> None:
    """Print the notes, then the JSON or else `blocks` and the requested details."""
    for note in report.notes:
        print_message(note)
    if args.json:
        print_json(report.summary)
    else:
        details = map(format_table, report.build_detail_tables() if args.details else ())
        print_result(*blocks, *details, f"Convention: {report.options}", sep="\n\n")
