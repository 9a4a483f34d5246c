"""`annotator release`: a validated copy without working marks."""

import argparse
from pathlib import Path

from annotator.cli import common
from annotator.cli.check import add_profile_arguments
from annotator.cli.progress import open_task
from annotator.operations.release import ReleaseOptions, release_corpus

_MAX_LISTED_IDS = 6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help="files or folders of one treebank")
    parser.add_argument(
        "-o", "--output", metavar="FOLDER", type=Path, required=True, help="where the copies go"
    )
    parser.add_argument("--keep-notes", action="store_true", help="publish the notes too")
    add_profile_arguments(parser)
    common.add_force_option(parser)
    common.add_encoding_option(parser)


def run_command(args: argparse.Namespace) -> int:
    corpus = common.read_input_corpus(args.files, args.encoding)
    options = ReleaseOptions(args.output, args.lang, args.level, args.keep_notes, args.force)
    with open_task() as task:
        result = release_corpus(corpus, options, task)
    for _, located in result.blocking_errors:
        common.print_result(located)
    result.raise_if_blocked()
    for duplicate in result.duplicate_texts:
        ids = (str(corpus.sentences[i].sent_id) for i in duplicate.indices[:_MAX_LISTED_IDS])
        splits = " and ".join(duplicate.splits)
        common.print_result(f"shared by {splits}: {duplicate.text} [{', '.join(ids)}]")
    for warning in result.warnings:
        common.print_message(f"note: {warning}")
    common.print_message(
        f"Released to {args.output}, valid at level {result.level}. "
        f"Files: {len(result.written_paths)}, sentences: {len(corpus.sentences):,}, "
        f"texts shared between splits: {len(result.duplicate_texts):,}"
    )
    return common.EXIT_SUCCESS
