"""Three-way merge of treebanks, and the git merge driver that is built on it."""

import os
import shlex
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from annotator.project.corpus import Corpus, read_corpus
from annotator.project.outputs import OutputTransaction
from annotator.runtime.atomic import compute_digest, write_atomic
from annotator.runtime.errors import FileChangedError, InputError
from annotator.runtime.git import get_error_message, run_git
from annotator.runtime.tasks import NULL_TASK, TaskContext
from annotator.treebank.merge.three_way import MergeResult, merge_treebanks

GIT_ATTRIBUTE_LINE = "*.conllu merge=annotator"
# If the driver fails or is missing and %A is unchanged, git's line-based merge takes over.
# Otherwise git would report a conflict and leave only our version in the file.
GIT_DRIVER_TEMPLATE = (
    "before=$(git hash-object %A); {command} merge %O %A %B -o %A --name=%P && exit 0; "
    "test $before = $(git hash-object %A) && git merge-file -L ours -L base -L theirs %A %O %B"
)
_MAX_CONFLICT_EXIT_STATUS = 127  # `git merge-file` exits with the number of conflicts.


@dataclass(frozen=True)
class MergeOptions:
    output: Path | None = None
    """May be the file of `ours` or `theirs`, if that was read with `for_update=True`."""
    force: bool = False


class LineMergeResult(NamedTuple):
    """The outcome of merging by lines, after `cause` prevented a merge by cells."""

    cause: str
    has_conflicts: bool


def merge_corpora(
    base: Corpus,
    ours: Corpus,
    theirs: Corpus,
    options: MergeOptions,
    task: TaskContext = NULL_TASK,
) -> MergeResult:
    """Merge cell by cell. A conflicting sentence holds both versions in its comments."""
    task.report_progress(0, 0, "Merging")
    result = merge_treebanks(base.sentences, ours.sentences, theirs.sentences)
    task.check_cancelled()
    if options.output:
        input_paths = [*base.paths, *ours.paths, *theirs.paths]
        with OutputTransaction("merge", input_paths, options.force) as outputs:
            outputs.write_or_update(options.output, result.sentences, [*ours.files, *theirs.files])
    return result


def describe_conflicts(result: MergeResult) -> list[str]:
    return [
        f"conflict in sentence {result.sentences[conflict.index].sent_id or conflict.index + 1}: "
        f"{reason}"
        for conflict in result.conflicts
        for reason in conflict.reasons
    ]


def run_merge_driver(
    base: Path, ours: Path, theirs: Path, encoding: str = "utf-8"
) -> MergeResult | LineMergeResult:
    """Merge into the file `ours`, so that it holds the changes of both sides whatever fails."""
    try:
        base_corpus, our_corpus, their_corpus = (
            read_corpus([path], encoding, strict=False, for_update=True)
            for path in (base, ours, theirs)
        )
        return merge_corpora(base_corpus, our_corpus, their_corpus, MergeOptions(ours))
    except FileChangedError:
        raise
    except Exception as error:
        cause = error.message if isinstance(error, InputError) else repr(error)
        return LineMergeResult(cause, _merge_lines(base, ours, theirs))


def _merge_lines(base: Path, ours: Path, theirs: Path) -> bool:
    """Merge into `ours` with git's conflict markers. Return whether there are any."""
    digest = compute_digest(ours)
    with suppress(InputError):  # git is missing.
        labels = ("-L", "ours", "-L", "base", "-L", "theirs")
        result = run_git(Path(), "merge-file", "--stdout", *labels, "--", ours, base, theirs)
        if 0 <= result.returncode <= _MAX_CONFLICT_EXIT_STATUS:
            write_atomic(ours, result.stdout, digest)
            return result.returncode > 0
    # git does not merge what it considers binary, such as UTF-16.
    content = b"<<<<<<< ours\n%b\n=======\n%b\n>>>>>>> theirs\n"
    write_atomic(ours, content % (ours.read_bytes(), theirs.read_bytes()), digest)
    return True


def install_git_driver(directory: Path) -> Path:
    """Register the merge driver in the repository of `directory`. Return its `.gitattributes`.

    The command names this interpreter, because `annotator` may not be on git's PATH.
    """
    # -P keeps a directory named `annotator` in the repository from shadowing the package.
    command = f"{shlex.quote(Path(sys.executable).as_posix())} -P -m annotator".replace("%", "%%")
    root = _query_git(directory, "rev-parse", "--show-toplevel")
    _query_git(
        directory, "config", "merge.annotator.driver", GIT_DRIVER_TEMPLATE.format(command=command)
    )
    path = Path(root, ".gitattributes")
    digest = compute_digest(path)
    lines = path.read_bytes().splitlines() if digest else []
    if GIT_ATTRIBUTE_LINE.encode() not in map(bytes.strip, lines):
        write_atomic(path, b"\n".join([*lines, GIT_ATTRIBUTE_LINE.encode(), b""]), digest)
    return path


def _query_git(directory: Path, *arguments: str) -> str:
    result = run_git(directory, *arguments)
    if result.returncode:
        raise InputError(get_error_message(result), directory.absolute())
    return os.fsdecode(result.stdout).rstrip("\r\n")
