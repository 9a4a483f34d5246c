"""`annotator check`: validity, the project's rules and non-projective arcs."""

import argparse
from collections import Counter

from annotator.cli import common
from annotator.cli.progress import open_task
from annotator.operations.check import NON_PROJECTIVE, CheckOptions, CheckResult, check_files

MAX_PROBLEMS_PER_KIND = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help="files or folders of one treebank")
    add_profile_arguments(parser)
    parser.add_argument(
        "--coref",
        action="store_true",
        help="check coreference (default: from the first '# global.Entity' comment on)",
    )
    parser.add_argument(
        "--all",
        action="store_true",
        help=f"list more than {MAX_PROBLEMS_PER_KIND} problems of a kind",
    )
    common.add_json_option(parser)
    common.add_encoding_option(parser)


def add_profile_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_language_option(parser)
    parser.add_argument(
        "--level",
        metavar="N",
        type=int,
        choices=range(1, 6),
        help="the official validator's level, 1 to 5 (default: the highest that applies)",
    )


def run_command(args: argparse.Namespace) -> int:
    options = CheckOptions(args.lang, args.level, args.coref)
    with open_task() as task:
        result = check_files(args.files, options, args.encoding, task=task)
    for warning in result.warnings:
        common.print_message(f"note: {warning}")
    if args.json:
        common.print_json([located.to_json() for located in result.problems])
    else:
        _print_problems(result, is_complete=args.all)
    counts = result.severity_counts
    arcs = [each.problem for each in result.problems if each.problem.kind == NON_PROJECTIVE]
    punctuation_count = sum(problem.by_punctuation for problem in arcs)
    common.print_message(
        f"{'FAILED' if counts['error'] else 'passed'} at level {result.level}. "
        f"Sentences: {result.sentence_count:,}, errors: {counts['error']:,}, "
        f"warnings: {counts['warning']:,}, non-projective arcs: {len(arcs):,}"
        + f" ({punctuation_count:,} only because of punctuation)"
        * bool(punctuation_count)
    )
    return common.EXIT_PROBLEMS_FOUND if counts["error"] else common.EXIT_SUCCESS


def _print_problems(result: CheckResult, is_complete: bool) -> None:
    counts: Counter[str] = Counter()
    for located in result.problems:
        kind = located.problem.kind
        counts[kind] += not is_complete and kind != NON_PROJECTIVE
        if counts[kind] <= MAX_PROBLEMS_PER_KIND:
            common.print_result(located)
    for kind, count in counts.most_common():
        if count > MAX_PROBLEMS_PER_KIND:
            omitted_count = count - MAX_PROBLEMS_PER_KIND
            common.print_message(f"{omitted_count:,} more of {kind}; --all lists them")
