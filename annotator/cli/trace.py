"""`annotator trace`: the transitions that build a tree, from the oracle or from a model."""

import argparse
from collections.abc import Iterator

from annotator.cli.common import (
    EXIT_SUCCESS,
    add_encoding_option,
    print_message,
    print_result,
    read_input_corpus,
)
from annotator.operations.trace import TraceOptions, TraceResult, trace_sentence
from annotator.runtime.text import escape_control_characters

MAX_SHOWN_WORDS = 6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN")
    parser.add_argument("--id", metavar="SENT_ID", help="the sentence (default: the first)")
    parser.add_argument(
        "-m",
        "--model",
        help="trace this model, not the oracle: a directory, 'english' or 'multilingual'",
    )
    add_encoding_option(parser)


def run_command(args: argparse.Namespace) -> int:
    corpus = read_input_corpus([args.input], args.encoding)
    result = trace_sentence(corpus, TraceOptions(args.id, args.model))
    if result.match_count > 1:
        print_message(
            f"{args.input}: showing the first of {result.match_count:,} sentences; "
            "--id picks another"
        )
    rows = [list(map(escape_control_characters, row)) for row in _format_rows(result)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print_result("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())
    return EXIT_SUCCESS


def _format_rows(result: TraceResult) -> Iterator[list[str]]:
    names = ("ROOT", *result.sentence.forms)
    last_heading = "probability" if result.steps[0].probabilities else ""
    yield ["step", "stack", "buffer", "action", "arc", last_heading, ""]
    for index, step in enumerate(result.steps):
        stack, buffer = ([names[word] for word in words] for words in (step.stack, step.buffer))
        expected = result.oracle_step if index == result.divergence else None
        yield [
            str(index + 1),
            "… " * (len(stack) > MAX_SHOWN_WORDS) + " ".join(stack[-MAX_SHOWN_WORDS:]),
            " ".join(buffer[:MAX_SHOWN_WORDS]) + " …" * (len(buffer) > MAX_SHOWN_WORDS),
            step.move,
            f"{step.label}({names[step.arc[0]]}, {names[step.arc[1]]})" if step.arc else "",
            f"{step.probabilities[step.move]:.1%}" if step.probabilities else "",
            f"<- leaves the oracle: {expected.move} {expected.label or ''}" if expected else "",
        ]
