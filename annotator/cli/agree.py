"""`annotator agree`: agreement between annotators."""

import argparse
from pathlib import Path

from annotator.cli import comparison
from annotator.cli.common import EXIT_SUCCESS, print_message
from annotator.operations.agree import AgreeOptions, measure_agreement
from annotator.reports.report import build_agreement_report
from annotator.reports.text import format_table
from annotator.runtime.text import format_count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        metavar="FILE",
        nargs="+",
        help="a file or directory for each annotator; or one directory with a file for each, "
        "or one ArboratorGrew export",
    )
    parser.add_argument("--parser", metavar="FILE", help="a parser's output, to add to the table")
    parser.add_argument(
        "--adjudicate",
        metavar="OUT",
        type=Path,
        help="also write a file with all that is agreed, to decide the rest in the window",
    )
    comparison.add_report_options(parser)
    comparison.add_scoring_options(parser)


def run_command(args: argparse.Namespace) -> int:
    inputs = comparison.read_inputs([*args.inputs, *filter(None, [args.parser])], args.encoding)
    options = AgreeOptions(
        punctuation=not args.no_punct,
        subtypes=args.subtypes,
        reports=comparison.get_report_paths(args),
        force=args.force,
        parser=inputs.pop() if args.parser else None,
        adjudication_path=args.adjudicate,
    )
    agreement, adjudication = measure_agreement(inputs, options)
    if adjudication and adjudication.unresolved_count:
        count = format_count(adjudication.unresolved_count, "sentence")
        print_message(f"{args.adjudicate}: {count} to decide; open it in annotator to continue")
    elif adjudication:
        print_message(f"{args.adjudicate}: written, with nothing to decide")
    report = build_agreement_report(agreement, args.details)
    comparison.print_report(report, args, list(map(format_table, report.tables)))
    return EXIT_SUCCESS
