"""`annotator.train` and `annotator.trace`."""

from collections.abc import Callable
from typing import Any

from annotator.api.parsing import Model
from annotator.api.treebank import Source, to_corpus
from annotator.operations.trace import Step, TraceOptions, trace_sentence
from annotator.operations.train import TrainingOptions, TrainingReport, train_corpus
from annotator.runtime.paths import StrPath
from annotator.runtime.tasks import Progress, TaskContext


def train(
    sentences: Source,
    folder: StrPath,
    dev: Source | None = None,
    progress: Callable[[Progress], object] | None = None,
    **options: Any,
) -> TrainingReport:
    """Train a model into `folder`, without the sentences that the project reserves for testing.

    `progress` receives objects with a `fraction` and a `message`. `options` are the fields of
    `TrainingOptions`.
    """
    dev_corpus = None if dev is None else to_corpus(dev)
    return train_corpus(
        to_corpus(sentences), folder, TrainingOptions(**options), dev_corpus, TaskContext(progress)
    )


def trace(sentences: Source, model: Model = None, *, sent_id: str | None = None) -> list[Step]:
    """Return the transitions for the first sentence, or the one with `sent_id`.

    They are the oracle's, or with a `model` those of its greedy parse.
    """
    return trace_sentence(to_corpus(sentences), TraceOptions(sent_id, model)).steps
