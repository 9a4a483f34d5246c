"""Select the model that predicts enhanced graphs for a corpus."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from annotator.enhancement.model import (
    Enhancer,
    is_learnable,
    learn_offsets,
    load_bundled_enhancer,
)
from annotator.project.corpus import Corpus, read_corpus
from annotator.project.training_data import select_training_data
from annotator.runtime.errors import InputError
from annotator.runtime.paths import is_same_file
from annotator.runtime.tasks import NULL_TASK, TaskContext
from annotator.treebank import provenance
from annotator.treebank.completion import is_finished
from annotator.treebank.sentence import Sentence

MAX_TRAINING_WORDS = 30_000
"""Larger data is sampled evenly, so that learning takes a few seconds."""

_GRAPH_COLUMNS = ("head", "deprel", "deps")


class SelectedEnhancer(NamedTuple):
    enhancer: Enhancer
    sentence_count: int
    """The number of graphs that it learned from; 0 for a bundled model."""


def select_enhancer(
    corpus: Corpus,
    language: str | None = None,
    training_corpus: Corpus | None = None,
    task: TaskContext = NULL_TASK,
) -> SelectedEnhancer:
    """Adapt the bundled model to the graphs of `training_corpus`, or else those of the project.

    Outside UD there is no bundled model, so without graphs nothing is added to the tree.
    """
    corpora = [training_corpus] if training_corpus else [corpus, *_read_other_files(corpus)]
    language = language or corpus.language or corpora[0].language
    base = load_bundled_enhancer(language) if corpus.scheme == "UD" else Enhancer()
    reserved = _find_reserved([corpus, training_corpus] if training_corpus else corpora)
    sentences = _select_graphs(corpora, reserved, task.create_subtask(0, 0.1))
    offsets = learn_offsets(sentences, base, task=task.create_subtask(0.1, 1))
    return SelectedEnhancer(base.add_offsets(offsets), len(sentences))


def _read_other_files(corpus: Corpus) -> Iterator[Corpus]:
    """Yield the project's other readable files. A directory without settings may mix languages."""
    project = corpus.project
    if not (project.settings_path and project.settings_path.exists()):
        return
    for path in project.list_data_files():
        if not any(is_same_file(path, own) for own in corpus.paths):
            with suppress(InputError):
                yield read_corpus([path], strict=False)


def _find_reserved(corpora: Sequence[Corpus]) -> set[Sentence]:
    """Return the sentences that the project of any of `corpora` excludes from training."""
    files = tuple(file for corpus in corpora for file in corpus.files)
    combined = Corpus(files, any(corpus.has_unknown_origin for corpus in corpora))
    return set(select_training_data(combined).reserved)


def _select_graphs(
    corpora: Iterable[Corpus], reserved: set[Sentence], task: TaskContext
) -> list[Sentence]:
    """Return an even sample of the sentences with a verified graph that are not reserved."""
    candidates: list[Sentence] = []
    for corpus in corpora:
        if corpus.has_enhanced_graph:
            candidates += corpus.sentences
    selected, word_count = [], 0
    # Strided order spreads the sample over all files and still reaches every sentence.
    stride = 1 + len(candidates) // 1000
    for sentence in (each for start in range(stride) for each in candidates[start::stride]):
        task.check_cancelled()
        if word_count >= MAX_TRAINING_WORDS:
            break
        if _has_verified_graph(sentence) and sentence not in reserved:
            selected.append(sentence)
            word_count += len(sentence.words)
    return selected


def _has_verified_graph(sentence: Sentence) -> bool:
    return (
        not provenance.is_predicted(sentence)
        and is_learnable(sentence)
        and is_finished(sentence, _GRAPH_COLUMNS)
    )
