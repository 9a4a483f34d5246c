"""`annotator grade`: one row of scores per student."""

import argparse
from pathlib import Path

from annotator.cli import comparison
from annotator.cli.common import EXIT_SUCCESS, print_json, print_message, print_result
from annotator.cli.progress import open_task
from annotator.operations.grade import GradeOptions, grade_students
from annotator.reports.grades import build_grades_table, build_mistake_tables, serialize_grades
from annotator.reports.text import format_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD", help="the file with the answers")
    parser.add_argument(
        "students", metavar="FILE", nargs="+", type=Path, help="a student's file, or a directory"
    )
    parser.add_argument("--csv", metavar="FILE", type=Path, help="write the grade book")
    parser.add_argument(
        "--html", metavar="DIRECTORY", type=Path, help="write a page of feedback for each student"
    )
    comparison.add_scoring_options(parser)


def run_command(args: argparse.Namespace) -> int:
    (gold,) = comparison.read_inputs([args.gold], args.encoding)
    options = GradeOptions(
        args.students,
        args.encoding,
        punctuation=not args.no_punct,
        subtypes=args.subtypes,
        csv_path=args.csv,
        feedback_directory=args.html,
        force=args.force,
    )
    with open_task(is_enabled=args.html is not None) as task:
        report = grade_students(gold, options, task)
    for note in report.notes:
        print_message(note)
    if args.json:
        print_json(serialize_grades(report))
    else:
        tables = build_grades_table(report), *build_mistake_tables(report)
        blocks = [format_table(table) for table in tables if table.rows]
        print_result(*blocks, f"Convention: {report.options}", sep="\n\n")
    return EXIT_SUCCESS
