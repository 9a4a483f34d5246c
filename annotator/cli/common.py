"""Options, input and printing that the commands share.

All terminal output goes through the `print_` functions, which escape control characters.
"""

import argparse
import codecs
import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from annotator.runtime.errors import InputError
from annotator.runtime.paths import StrPath
from annotator.runtime.text import escape_control_characters
lazy from annotator.project.corpus import Corpus, read_corpus
lazy from annotator.project.languages import normalize_language

EXIT_SUCCESS = 0
EXIT_PROBLEMS_FOUND = 1
EXIT_BAD_INPUT = 2


def add_output_option(parser: argparse.ArgumentParser) -> None:
    """Add `-o`. `parse_output_path` converts its value."""
    parser.add_argument(
        "-o", "--output", metavar="OUT", default="-", help="write here, not to standard output"
    )


def add_force_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--force", action="store_true", help="replace an output that may hold someone's work"
    )


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_language_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--lang",
        metavar="CODE",
        type=normalize_language,
        help="the language (default: the project's, or the file name's)",
    )


def add_encoding_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--encoding",
        metavar="NAME",
        type=_parse_encoding,
        default="utf-8",
        help="the input's encoding, such as latin-1 or utf-16 (default and output: utf-8)",
    )


def _parse_encoding(name: str) -> str:
    try:
        "a".encode(name)  # Also rejects codecs that are not for text, such as base64.
    except LookupError, ValueError:
        raise argparse.ArgumentTypeError(f"unknown encoding {name!r}") from None
    return codecs.lookup(name).name


def parse_positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def parse_output_path(text: str) -> Path | None:
    """Return the path, or None for "-", which stands for standard output."""
    return None if text == "-" else Path(text)


def read_input_corpus(
    paths: Iterable[StrPath], encoding: str, strict: bool = True, for_update: bool = False
) -> Corpus:
    """Call `read_corpus`, and print what the reader repaired."""
    corpus = read_corpus(paths, encoding, strict, for_update)
    for warning in corpus.warnings:
        print_message(warning)
    return corpus


def read_text_argument(argument: str, suffixes: Sequence[str]) -> str:
    """Return the content of the file `argument` if it has one of `suffixes`, else `argument`."""
    if not argument.lower().endswith(tuple(suffixes)):
        return argument
    try:
        return Path(argument).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("the file must be saved as UTF-8", argument) from None


def print_result(*values: object, sep: str = " ") -> None:
    """Print a line of the result to standard output."""
    _print_line(sep.join(map(str, values)), sys.stdout)


def print_json(value: object) -> None:
    print_result(json.dumps(value, ensure_ascii=False, indent=2))


def print_message(message: object) -> None:
    """Print a warning, an error or progress to standard error."""
    _print_line(str(message), sys.stderr)


def print_data(chunks: Iterable[str]) -> None:
    """Write file content, such as CoNLL-U or a diff: verbatim, unless it goes to a terminal."""
    sys.stdout.writelines(map(escape_control_characters, chunks) if sys.stdout.isatty() else chunks)


def _print_line(text: str, stream: TextIO) -> None:
    stream.write(escape_control_characters(text) + "\n")
