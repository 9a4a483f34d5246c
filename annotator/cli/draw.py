"""`annotator draw`: a sentence as SVG, PNG, PDF or TikZ."""

import argparse
import sys
from dataclasses import replace

from annotator.cli.common import (
    EXIT_SUCCESS,
    add_encoding_option,
    add_force_option,
    parse_output_path,
    print_data,
)
from annotator.cli.qt_libraries import explain_missing_libraries
from annotator.drawing.options import EXPORT_OPTIONS
from annotator.operations.draw import DrawOptions, draw_sentence
from annotator.project.corpus import read_corpus
from annotator.rendering.formats import IMAGE_FORMATS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN", help="a treebank file, or - for standard input")
    parser.add_argument(
        "--id",
        metavar="SENT_ID",
        help="the sentence's id, or else its number from 1 (not needed for a single sentence)",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        type=parse_output_path,
        help="a .svg, .png, .pdf or .tex file",
    )
    parser.add_argument(
        "--format",
        choices=IMAGE_FORMATS,
        help="default: by the name of OUT; svg on standard output",
    )
    parser.add_argument(
        "--rows",
        metavar="ROW,...",
        type=_parse_rows,
        default=EXPORT_OPTIONS.rows,
        help="rows under the words: any columns and MISC keys, or none "
        f"(default: {','.join(EXPORT_OPTIONS.rows)})",
    )
    parser.add_argument(
        "--enhanced",
        choices=("none", "extra", "all"),
        default="extra",
        help="the enhanced edges to draw (default: extra, those that do not repeat a basic arc)",
    )
    parser.add_argument(
        "--states", action="store_true", help="mark the parser's, pinned and non-projective arcs"
    )
    parser.add_argument("--dark", action="store_true", help="light on dark, for slides")
    add_force_option(parser)
    add_encoding_option(parser)


def run_command(args: argparse.Namespace) -> int:
    drawing = replace(
        EXPORT_OPTIONS,
        rows=args.rows,
        enhanced=args.enhanced != "none",
        repeated_edges=args.enhanced == "all",
        states=args.states,
    )
    options = DrawOptions(args.id, args.output, args.format, drawing, args.dark, args.force)
    corpus = read_corpus([args.input], args.encoding, strict=False)
    with explain_missing_libraries():
        image = draw_sentence(corpus, options)
    if args.output is None and args.format in ("png", "pdf"):
        sys.stdout.buffer.write(image)
    elif args.output is None:
        print_data([image.decode()])
    return EXIT_SUCCESS


def _parse_rows(text: str) -> tuple[str, ...]:
    return () if text == "none" else tuple(text.split(","))
