"""`annotator train`: train a parser on a treebank."""

import argparse

from annotator.cli.common import (
    EXIT_SUCCESS,
    add_encoding_option,
    add_force_option,
    add_language_option,
    parse_positive_int,
    print_message,
    print_result,
    read_input_corpus,
)
from annotator.cli.progress import open_task
from annotator.operations.train import NON_PROJECTIVE, PRESETS, TrainingOptions, train_corpus


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", metavar="FILE", nargs="+", help="treebank files or directories")
    add("-o", "--output", metavar="MODEL", required=True, help="the directory for the model")
    add("--dev", metavar="FILE", help="score and calibrate on this (default: on some held out)")
    add(
        "--from",
        dest="start_from",
        metavar="MODEL",
        help="a model directory, 'english', 'scratch' or 'multilingual' (the default)",
    )
    add("--encoder", metavar="NAME", help="fine-tune a Hugging Face encoder: name or directory")
    add("--preset", choices=PRESETS, help=_format_choices(PRESETS))
    add("--non-projective", choices=NON_PROJECTIVE, help=_format_choices(NON_PROJECTIVE))
    add("--global", dest="on_beam", action="store_true", help="train on the beam, for --beam")
    add("--epochs", metavar="N", type=parse_positive_int, help="default: by the treebank's size")
    add("--seed", metavar="N", type=parse_positive_int, default=0, help="the random seed")
    add_language_option(parser)
    add_force_option(parser)
    add_encoding_option(parser)


def run_command(args: argparse.Namespace) -> int:
    corpus = read_input_corpus(args.files, args.encoding)
    dev = read_input_corpus([args.dev], args.encoding) if args.dev else None
    options = TrainingOptions(
        preset=args.preset,
        encoder=args.encoder,
        start_from=args.start_from,
        epochs=args.epochs,
        non_projective=args.non_projective,
        global_training=args.on_beam,
        language=args.lang,
        seed=args.seed,
        force=args.force,
    )
    with open_task() as task:
        report = train_corpus(corpus, args.output, options, dev, task)
    for warning in report.warnings:
        print_message(warning)
    for line in report.lines():
        print_result(line)
    return EXIT_SUCCESS


def _format_choices(descriptions: dict[str, str]) -> str:
    return "; ".join(f"{name}: {text}" for name, text in descriptions.items())
