"""`annotator enhance`: fill DEPS with predicted enhanced graphs."""

import argparse

from annotator.cli import common
from annotator.cli.progress import open_task
from annotator.formats.conllu.writer import serialize
from annotator.operations.enhance import EnhanceOptions, enhance_corpus


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="FILE", help="a treebank file, a directory of them, or -")
    parser.add_argument(
        "--learn-from",
        metavar="FILE",
        nargs="+",
        help="files whose graphs show the conventions (default: the project's)",
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="also predict the DEPS that a person annotated"
    )
    common.add_language_option(parser)
    common.add_output_option(parser)
    common.add_force_option(parser)
    common.add_encoding_option(parser)


def run_command(args: argparse.Namespace) -> int:
    output = common.parse_output_path(args.output)
    corpus = common.read_input_corpus([args.input], args.encoding, for_update=output is not None)
    training = common.read_input_corpus(args.learn_from, args.encoding) if args.learn_from else None
    options = EnhanceOptions(training, args.lang, args.overwrite, output, args.force)
    with open_task() as task:
        result = enhance_corpus(corpus, options, task)
    if output is None:
        common.print_data([serialize(result.sentences)])
    common.print_message(result.format_summary())
    return common.EXIT_SUCCESS
