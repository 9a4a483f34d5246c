"""Run the git executable."""

import os
import subprocess
from pathlib import Path

from annotator.runtime.errors import InputError
from annotator.runtime.paths import StrPath


def run_git(
    directory: Path, *arguments: StrPath, timeout: float | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Run git in `directory` and capture its output. The caller checks the exit status.

    Pass a `timeout`, in seconds, for a command that uses the network.
    """
    command: list[StrPath] = ["git", "-C", directory, *arguments]
    try:
        return subprocess.run(
            command,
            capture_output=True,
            stdin=subprocess.DEVNULL,
            # Without a terminal, git and ssh use credential helpers instead of waiting for input.
            env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
            start_new_session=timeout is not None,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            timeout=timeout,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"git exceeded the timeout of {timeout:g} s") from None
    except FileNotFoundError:
        raise InputError("this needs git, which is not installed") from None


def get_error_message(result: subprocess.CompletedProcess[bytes]) -> str:
    """Return the first line that git wrote to standard error."""
    return result.stderr.decode(errors="replace").strip().partition("\n")[0]
