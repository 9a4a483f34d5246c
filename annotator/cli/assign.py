"""`annotator assign`: start a round or an exercise."""

import argparse
import re
from pathlib import Path

from annotator.cli.common import (
    EXIT_SUCCESS,
    add_encoding_option,
    add_force_option,
    print_message,
    print_result,
    read_input_corpus,
)
from annotator.operations.assign import DEFAULT_OVERLAP, AssignOptions, assign_sentences


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the master: a file or a directory")
    parser.add_argument("--to", metavar="NAME", nargs="+", required=True, help="the annotators")
    parser.add_argument(
        "-o", "--output", metavar="ROUND", required=True, type=Path, help="for NAME.conllu files"
    )
    parser.add_argument(
        "--overlap",
        metavar="PERCENT",
        type=_parse_percentage,
        help=f"the sentences that everyone gets (default: {DEFAULT_OVERLAP:g}; 100 in an exercise)",
    )
    parser.add_argument(
        "--layer",
        metavar="NAME=COLUMN,...",
        action="append",
        type=_parse_layer,
        default=[],
        help="the columns that one annotator works on; each layer covers all sentences",
    )
    parser.add_argument(
        "--blind", action="store_true", help="allow no parser output or other annotation in view"
    )
    parser.add_argument(
        "--clear",
        metavar="COLUMN",
        nargs="+",
        action="extend",
        default=[],
        help="empty these columns in the copies, for an exam or blind annotation",
    )
    parser.add_argument(
        "--practice", action="store_true", help="with --clear: let students check their answers"
    )
    parser.add_argument(
        "--transitions", action="store_true", help="an exercise in the transitions of each tree"
    )
    add_force_option(parser)
    add_encoding_option(parser)


def run_command(args: argparse.Namespace) -> int:
    options = AssignOptions(
        args.to,
        args.output,
        args.overlap,
        cleared_columns=[column for text in args.clear for column in text.split(",") if column],
        is_practice=args.practice,
        is_transition_exercise=args.transitions,
        is_blind=args.blind,
        layers=dict(args.layer),
        force=args.force,
    )
    result = assign_sentences(read_input_corpus([args.file], args.encoding), options)
    for name, sentences in result.copies.items():
        word_count = sum(len(sentence.words) for sentence in sentences)
        path = result.round.get_copy_path(name)
        print_result(f"{path}: {len(sentences):,} sentences, {word_count:,} words")
    print_message(
        f"Everyone has {result.shared_count:,} of the {result.sentence_count:,} sentences."
    )
    for warning in result.warnings:
        print_message(warning)
    return EXIT_SUCCESS


def _parse_percentage(text: str) -> float:
    if not re.fullmatch(r"\d+(\.\d+)?%?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a percentage from 0 to 100")
    return float(text.rstrip("%"))


def _parse_layer(text: str) -> tuple[str, list[str]]:
    name, _, columns = text.rpartition("=")
    if not name or not columns:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form ann=lemma,upos")
    return name, columns.split(",")
