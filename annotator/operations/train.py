"""Train a parser on a corpus."""

from dataclasses import replace

from annotator.parser.options import NON_PROJECTIVE, PRESETS, TrainingOptions, TrainingReport
from annotator.project.corpus import Corpus
from annotator.project.languages import normalize_language
from annotator.project.training_data import select_training_data
from annotator.runtime.paths import StrPath
from annotator.runtime.tasks import NULL_TASK, TaskContext
lazy from annotator.parser.training.pipeline import train_model

__all__ = ["NON_PROJECTIVE", "PRESETS", "TrainingOptions", "TrainingReport", "train_corpus"]


def train_corpus(
    corpus: Corpus,
    output_directory: StrPath,
    options: TrainingOptions,
    dev: Corpus | None = None,
    task: TaskContext = NULL_TASK,
) -> TrainingReport:
    """Train without the reserved sentences. The project gives the default language and columns."""
    data = select_training_data(corpus)
    options = replace(
        options,
        language=normalize_language(options.language) if options.language else corpus.language,
        columns=options.columns or corpus.project.settings.annotated,
    )
    report = TrainingReport(warnings=data.warnings)
    if data.reserved:
        report.skipped["reserved for testing"] = [s.sent_id or s.text for s in data.reserved]
    dev_sentences = None if dev is None else dev.sentences
    return train_model(
        data.sentences, output_directory, options, dev_sentences, report=report, task=task
    )
