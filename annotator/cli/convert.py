"""`annotator convert`: read any supported format and write CoNLL-U or another format."""

import argparse

from annotator.cli import common
from annotator.formats.options import ANY_FORMAT, TIER_ROLES, TOKEN_UNITS, ImportOptions
from annotator.formats.registry import FORMATS
from annotator.operations.convert import ConvertOptions, convert_corpus, read_input


def add_arguments(parser: argparse.ArgumentParser) -> None:
    readable = ", ".join(each.name for each in FORMATS if each.is_readable)
    writable = ", ".join(each.name for each in FORMATS if each.is_writable)
    parser.add_argument("input", metavar="IN", help="a file, a folder of them, or -")
    common.add_output_option(parser)
    parser.add_argument(
        "--from", dest="input_format", metavar="FORMAT", help=f"{readable} (default: by content)"
    )
    parser.add_argument(
        "--to",
        dest="output_format",
        metavar="FORMAT",
        help=f"{writable} (default: conllu, or by the suffix .csv or .tex)",
    )
    parser.add_argument(
        "--update",
        action="store_true",
        help="merge a corrected export into OUT: update glosses, add sentences, keep the trees",
    )
    common.add_force_option(parser)
    common.add_encoding_option(parser)
    group = parser.add_argument_group("interlinear text")
    group.add_argument(
        "--tokens", choices=TOKEN_UNITS, help="what becomes a token (default: words)"
    )
    for option, metavar, description in (
        ("--tier", "NAME=ROLE", f"read a tier, marker or column as {', '.join(TIER_ROLES)}"),
        ("--tag", "TAG=UPOS", "the UPOS to suggest for a source tag"),
        ("--gloss", "ABBR=FEATS", "the features to suggest for a gloss, as in REM=Tense=Past"),
    ):
        group.add_argument(
            option, metavar=metavar, type=_parse_pair, action="append", default=[], help=description
        )
    group.add_argument(
        "--list-tiers", action="store_true", help="print each tier's role and a sample, and stop"
    )
    group.add_argument(
        "--remember",
        action="store_true",
        help="create annotator.toml for these choices; an existing one always stores them",
    )


def _parse_pair(text: str) -> tuple[str, str]:
    name, separator, value = text.partition("=")
    if not (name and separator):
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, got {text!r}")
    return name, value


def run_command(args: argparse.Namespace) -> int:
    tiers = {ANY_FORMAT: dict(args.tier)}
    choices = ImportOptions(args.input_format, args.tokens, tiers, dict(args.tag), dict(args.gloss))
    output = common.parse_output_path(args.output)
    options = ConvertOptions(
        output, args.force, args.output_format, args.update, choices, args.remember
    )
    corpus = read_input(args.input, args.encoding, options)
    if args.list_tiers:
        for file in corpus.files:
            for tier in file.source.report.tiers if file.source and file.source.report else ():
                role = tier.role + "?" * (not tier.is_certain)
                common.print_result(f"{tier.name:<24} {role:<16} {tier.sample}")
        return common.EXIT_SUCCESS
    for warning in corpus.warnings:
        common.print_message(warning)
    result = convert_corpus(corpus, options)
    for message in result.messages:
        common.print_message(message)
    if output is None:
        common.print_data([result.text])
    return common.EXIT_SUCCESS
