"""`annotator [FILE or FOLDER...]`: open the window."""

import argparse
import difflib
from importlib.metadata import version
from pathlib import Path

from annotator.cli.main import COMMANDS
from annotator.cli.qt_libraries import explain_missing_libraries, require_display
from annotator.runtime.errors import InputError
lazy from annotator.gui import app


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", type=Path, metavar="FILE or FOLDER", help="what to open"
    )
    parser.add_argument("--version", action="version", version=f"annotator {version('annotator')}")


def run_command(args: argparse.Namespace) -> int:
    for path in args.paths:
        if not path.exists():
            close_matches = difflib.get_close_matches(str(path), COMMANDS, n=1)
            hint = f"; did you mean the command '{close_matches[0]}'?" if close_matches else ""
            raise InputError(f"no such file or folder{hint}", file=str(path))
    require_display()
    with explain_missing_libraries():
        start_window = app.run_application  # The first use of `app` loads Qt.
    return start_window(args.paths)
