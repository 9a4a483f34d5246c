"""The functions that the Team menu runs in a worker process. This module must not import Qt."""

from collections.abc import Sequence
from pathlib import Path

from annotator.operations.assign import AssignOptions, assign_sentences
from annotator.operations.collect import CollectOptions, CollectResult, collect_round
from annotator.project.corpus import Corpus, read_corpus
from annotator.runtime.tasks import NULL_TASK, TaskContext


def write_copies(
    master: Corpus, options: AssignOptions, task: TaskContext = NULL_TASK
) -> list[str]:
    """Return only the warnings, since the copies would be slow to unpickle."""
    return assign_sentences(master, options, task).warnings


def collect_into_files(
    paths: Sequence[Path], round_directory: Path, task: TaskContext = NULL_TASK
) -> CollectResult:
    return collect_round(read_corpus(paths, for_update=True), CollectOptions(round_directory), task)
