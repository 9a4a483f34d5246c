"""`annotator collect`: merge a round's finished work into the master."""

import argparse
from pathlib import Path

from annotator.cli.common import (
    EXIT_PROBLEMS_FOUND,
    EXIT_SUCCESS,
    add_json_option,
    print_json,
    print_message,
    print_result,
    read_input_corpus,
)
from annotator.operations.collect import CollectOptions, CollectResult, collect_round
from annotator.reports.tables import Table
from annotator.reports.text import format_table
from annotator.runtime.text import format_count

_JSON_VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("round", metavar="ROUND", type=Path, help="the directory that assign wrote")
    parser.add_argument(
        "--into", metavar="MASTER", required=True, help="the file or directory to update in place"
    )
    parser.add_argument(
        "--force", action="store_true", help="collect into a master that has none of the sentences"
    )
    add_json_option(parser)


def run_command(args: argparse.Namespace) -> int:
    master = read_input_corpus([args.into], "utf-8", for_update=True)
    result = collect_round(master, CollectOptions(args.round, args.force))
    for warning in result.warnings:
        print_message(warning)
    if args.json:
        print_json(_serialize_result(result))
    else:
        title = f"{args.into}: {format_count(result.changed_count, 'sentence')} updated"
        header = "Annotator", "Assigned", "Merged now", "In progress", "Missing"
        print_result(format_table(Table(title, header, result.annotators)))
    if not result.conflicts:
        return EXIT_SUCCESS
    count = format_count(len(result.conflicts), "sentence")
    print_message(f"{args.into}: {count} to decide; open it in annotator to continue")
    return EXIT_PROBLEMS_FOUND


def _serialize_result(result: CollectResult) -> dict[str, object]:
    return {
        "annotators": [
            {
                "name": summary.name,
                "assigned": summary.assigned_count,
                "merged": summary.merged_count,
                "unfinished": summary.unfinished_count,
                "missing": summary.missing_count,
            }
            for summary in result.annotators
        ],
        "changed": result.changed_count,
        "conflicts": result.conflicts,
        "warnings": result.warnings,
        "version": _JSON_VERSION,
    }
