"""`annotator merge`: three-way merge, cell by cell."""

import argparse
from pathlib import Path

from annotator.cli.common import (
    EXIT_PROBLEMS_FOUND,
    EXIT_SUCCESS,
    add_encoding_option,
    add_force_option,
    add_output_option,
    parse_output_path,
    print_data,
    print_message,
    print_result,
)
from annotator.formats.conllu.writer import serialize
from annotator.operations.merge import (
    LineMergeResult,
    MergeOptions,
    describe_conflicts,
    install_git_driver,
    merge_corpora,
    run_merge_driver,
)
from annotator.project.corpus import read_corpus
from annotator.runtime.errors import InputError

_GIT_TEMPORARY_PREFIX = ".merge_file_"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s BASE OURS THEIRS [-o OUT] [options]\n       %(prog)s --setup-git"
    parser.add_argument(
        "base", metavar="BASE", nargs="?", help="the version that both sides started from"
    )
    parser.add_argument("ours", metavar="OURS", nargs="?")
    parser.add_argument("theirs", metavar="THEIRS", nargs="?")
    add_output_option(parser)
    add_force_option(parser)
    parser.add_argument("--name", metavar="PATH", help="for git: the name of the merged file")
    parser.add_argument(
        "--setup-git",
        action="store_true",
        help="make git merge the .conllu files of this repository with this command",
    )
    add_encoding_option(parser)


def run_command(args: argparse.Namespace) -> int:
    if args.setup_git:
        path = install_git_driver(Path())
        print_result(f"git now merges .conllu files cell by cell in this clone. Commit {path}.")
        return EXIT_SUCCESS
    if args.theirs is None:
        raise InputError("merge: BASE, OURS and THEIRS are required (see annotator merge --help)")
    paths, output = (args.base, args.ours, args.theirs), parse_output_path(args.output)
    name = args.name or output or args.ours
    if output == Path(args.ours) and (args.name or output.name.startswith(_GIT_TEMPORARY_PREFIX)):
        result = run_merge_driver(Path(args.base), output, Path(args.theirs), args.encoding)
    else:
        base, ours, theirs = (
            read_corpus([path], args.encoding, strict=False, for_update=True) for path in paths
        )
        result = merge_corpora(base, ours, theirs, MergeOptions(output, args.force))
        for file in (*ours.files, *theirs.files):
            for error in file.list_syntax_errors():
                print_message(f"{error} (merged as text)")
        if output is None:
            print_data([serialize(result.sentences)])
    if isinstance(result, LineMergeResult):
        print_message(f"{name}: merged by lines, not by cells: {result.cause}")
        if result.has_conflicts:
            print_message("Both versions are kept between <<<<<<< and >>>>>>>. Edit the file.")
        return EXIT_PROBLEMS_FOUND if result.has_conflicts else EXIT_SUCCESS
    for description in describe_conflicts(result):
        print_message(f"{name}: {description}")
    if result.conflicts:
        print_message("Both versions are kept under '# conflict'. Open the file to choose one.")
    return EXIT_PROBLEMS_FOUND if result.conflicts else EXIT_SUCCESS
