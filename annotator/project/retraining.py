"""Learning during annotation: when to retrain, on what, and whether to adopt the new model.

A round trains on all finished sentences. Unless the evidence already favors retraining, the result
is kept as a candidate, and the next round compares it with the model in use on the sentences that
were finished in between. Neither model has seen those, and no sentence is withheld from training.
The differences accumulate until a paired permutation test finds them significant.

The steps are `count_remaining_sentences`, `plan_round`, `run_round` (the only one that loads torch)
and `record_round`.
"""

import hashlib
import os
import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from annotator.parser.model.directory import MULTILINGUAL_MODEL
from annotator.parser.options import MIN_TRAINING_SENTENCES, TrainingOptions
from annotator.project.corpus import Corpus, read_corpus
from annotator.project.model_selection import ModelSelection, get_measured_las
from annotator.project.model_store import ModelStore, RetrainingResult, RetrainingState
from annotator.project.training_data import get_normalized_text, select_training_data
from annotator.runtime.errors import InputError
from annotator.runtime.tasks import NULL_TASK, TaskContext
from annotator.treebank import provenance
from annotator.treebank.completion import is_finished
from annotator.treebank.enhanced import get_base_relation
from annotator.treebank.sentence import Sentence
lazy from annotator.parser.model.parser import Parser
lazy from annotator.parser.training.pipeline import train_model

MIN_FINISHED_SENTENCES = MIN_TRAINING_SENTENCES
MIN_USEFUL_LAS = 30
"""A model below this LAS is replaced like no model at all, without a comparison."""
SIGNIFICANCE_LEVEL = 0.05
_GROWTH_FRACTION = 0.25
_MAX_INTERVAL = 200
# A few sentences cannot measurably improve a model that is already this accurate.
_HIGH_LAS, _MIN_INTERVAL_AT_HIGH_LAS = 88, 20
_MAX_SENTENCES = 2000
_MAX_SENTENCES_FROM_BASE = 600  # A chosen model has already seen a treebank of its own.
_MIN_HELD_OUT, _MAX_HELD_OUT = 5, 100
_MAX_ACCURACY_ARCS = 1000


@dataclass(frozen=True)
class RetrainingPlan:
    corpus: Corpus
    state: RetrainingState
    current_model: Path | None
    candidate: Path | None
    output_directory: Path
    options: TrainingOptions


@dataclass(frozen=True)
class RoundOutcome:
    """A round's result, with the new values of the `RetrainingState` fields of these names."""

    result: RetrainingResult
    trained_keys: frozenset[str]
    differences: list[int]
    accuracy: tuple[int, int]


def limit_thread_count() -> None:
    """Give this process half of the cores, since parsing and training run concurrently.

    Call it before torch is imported.
    """
    thread_count = min(4, max(1, (os.process_cpu_count() or 1) // 2))
    os.environ.setdefault("OMP_NUM_THREADS", str(thread_count))


def get_text_key(sentence: Sentence) -> str:
    """Return a key of the text alone, so that a duplicate is never held out from its original."""
    return hashlib.sha256(get_normalized_text(sentence).encode()).hexdigest()[:10]


def count_remaining_sentences(store: ModelStore, finished_keys: Iterable[str]) -> int:
    """Return how many more sentences must be finished before the next round."""
    state = store.state
    new_count = len(set(finished_keys) - state.trained_keys)
    is_accurate = (get_measured_las(store) or 0) >= _HIGH_LAS
    min_interval = _MIN_INTERVAL_AT_HIGH_LAS if is_accurate else MIN_FINISHED_SENTENCES
    interval = max(min_interval, int(_GROWTH_FRACTION * len(state.trained_keys)))
    return max(0, min(interval, _MAX_INTERVAL) - new_count)


def plan_round(corpus: Corpus, store: ModelStore, selection: ModelSelection) -> RetrainingPlan:
    """Raise `InputError` if the settings are unreadable or the store cannot be written."""
    corpus.require_settings()
    store.state.files.update(path.resolve() for path in corpus.paths)
    output_directory = store.create_model_path()
    options = TrainingOptions(
        # Without `start_from`, the trainer picks the start that suits the data.
        start_from=None if selection.base == MULTILINGUAL_MODEL else selection.base,
        language=selection.language.code,
        columns=corpus.project.settings.annotated,
    )
    current_model = selection.model.directory if selection.model else None
    candidate = store.candidate_directory
    return RetrainingPlan(corpus, store.state, current_model, candidate, output_directory, options)


def run_round(plan: RetrainingPlan, task: TaskContext = NULL_TASK) -> RoundOutcome:
    """Train into `plan.output_directory`, and decide whether to adopt that model."""
    limit_thread_count()
    try:
        return _train_and_compare(plan, task)
    except BaseException:  # Includes cancellation.
        shutil.rmtree(plan.output_directory, ignore_errors=True)
        raise


def _train_and_compare(plan: RetrainingPlan, task: TaskContext) -> RoundOutcome:
    data = select_training_data(_add_earlier_files(plan.corpus, plan.state.files))
    by_key = _select_annotated(data.sentences)
    finished = {key for key, sentence in by_key.items() if is_finished(sentence)}
    # Sorting by a hash draws a reproducible sample. The sentences that are new come first.
    keys = sorted(by_key, key=lambda k: (k not in finished, k in plan.state.trained_keys, k))
    max_count = _MAX_SENTENCES_FROM_BASE if plan.options.start_from else _MAX_SENTENCES
    training = [by_key[key] for key in keys[:max_count]]
    unseen = [by_key[key] for key in keys if key in finished and key not in plan.state.trained_keys]
    unseen = unseen[:_MAX_HELD_OUT]
    language = plan.options.language

    old_counts = _count_correct_arcs(plan.current_model, language, unseen)
    old_accuracy = _add_accuracy(plan.state.accuracy, sum(old_counts), _count_words(unseen))
    is_useful = plan.current_model and 100 * old_accuracy[0] >= MIN_USEFUL_LAS * old_accuracy[1]
    new_counts: list[int] = []
    if plan.candidate:
        new_counts = _count_correct_arcs(plan.candidate, language, unseen)
    elif is_useful and len(training) // 3 >= _MIN_HELD_OUT:
        # There is no candidate yet, but enough data to train one without a third of it.
        held_out = set(unseen[: len(training) // 3])
        _train_model([s for s in training if s not in held_out], plan, task.create_subtask(0, 0.4))
        new_counts = _count_correct_arcs(plan.output_directory, language, unseen[: len(held_out)])
        shutil.rmtree(plan.output_directory)
        task = task.create_subtask(0.4, 1)
    _train_model(training, plan, task)

    compared = unseen[: len(new_counts)]
    differences = [new - old for new, old in zip(new_counts, old_counts, strict=False)]
    differences = (plan.state.differences + differences)[-_MAX_HELD_OUT:]
    is_adopted = not is_useful or compute_p_value(differences) <= SIGNIFICANCE_LEVEL
    if is_adopted:
        # The new model has seen these sentences, so a lower score means that training failed.
        fitted_counts = _count_correct_arcs(plan.output_directory, language, unseen)
        is_adopted = sum(fitted_counts) >= sum(old_counts)
    test = [sentence for sentence in data.reserved if is_finished(sentence)][:_MAX_SENTENCES]
    result = RetrainingResult(
        len(finished),
        len(compared),
        _compute_las(old_counts[: len(compared)], compared),
        _compute_las(new_counts, compared),
        _compute_las(_count_correct_arcs(plan.output_directory, language, test), test),
        is_adopted,
    )
    if is_adopted:
        differences, accuracy = [], (sum(new_counts), _count_words(compared))
    else:
        accuracy = old_accuracy
    # A copy of a reserved sentence must not count as new at each opening.
    used_keys = finished | {get_text_key(sentence) for sentence in data.reserved}
    return RoundOutcome(result, frozenset(used_keys), differences, accuracy)


def record_round(store: ModelStore, plan: RetrainingPlan, outcome: RoundOutcome) -> None:
    store.reload_state()
    state = store.state
    state.files |= plan.state.files
    state.trained_keys |= outcome.trained_keys
    state.differences, state.accuracy = outcome.differences, outcome.accuracy
    state.rounds.append(outcome.result)
    store.add_model(plan.output_directory, outcome.result.is_adopted)


def compute_p_value(differences: Sequence[int]) -> float:
    """Return the probability of a sum this high if the sign of each difference were random."""
    counts = Counter({0: 1})  # The number of sign assignments that give each sum.
    for difference in filter(None, differences):
        added = Counter({total + difference: count for total, count in counts.items()})
        counts = added + Counter({total - difference: count for total, count in counts.items()})
    observed = sum(differences)
    return sum(count for total, count in counts.items() if total >= observed) / counts.total()


def _add_earlier_files(corpus: Corpus, paths: Iterable[Path]) -> Corpus:
    """Add the files that earlier rounds learned from, if they are not open and still readable."""
    files = list(corpus.files)
    for path in sorted(set(paths) - {path.resolve() for path in corpus.paths}):
        try:
            files += read_corpus([path], strict=False).files
        except InputError:
            continue
    return Corpus(tuple(files))


def _select_annotated(sentences: Iterable[Sentence]) -> dict[str, Sentence]:
    """Return the sentences with manual arcs by key; of duplicates, the first finished one."""
    by_key: dict[str, Sentence] = {}
    for sentence in sentences:
        key = get_text_key(sentence)
        if key in by_key and is_finished(by_key[key]):
            continue
        if any("head" in cells for cells in provenance.get_gold_cells(sentence)):
            by_key[key] = sentence
    return by_key


def _train_model(sentences: Sequence[Sentence], plan: RetrainingPlan, task: TaskContext) -> None:
    options = replace(plan.options, name=f"learned-from-{len(sentences)}")
    train_model(sentences, plan.output_directory, options, dev=[], task=task)


def _count_correct_arcs(
    model: Path | None, language: str | None, gold: Sequence[Sentence]
) -> list[int]:
    """Return for each sentence the number of words with the right head and universal relation."""
    if model is None or not gold:
        return [0] * len(gold)
    parser = Parser.load(model, language)
    analyses = parser.analyze_sentences(map(provenance.clear_annotation, gold))
    return [
        sum(
            (word.head, get_base_relation(word.deprel))
            == (cells["head"], get_base_relation(cells["deprel"]))
            for word, cells in zip(sentence.words, analysis.cells, strict=False)
        )
        for sentence, analysis in zip(gold, analyses, strict=True)
    ]


def _count_words(sentences: Iterable[Sentence]) -> int:
    return sum(len(sentence.words) for sentence in sentences)


def _compute_las(correct_counts: Sequence[int], gold: Sequence[Sentence]) -> float | None:
    return 100 * sum(correct_counts) / _count_words(gold) if gold else None


def _add_accuracy(old: tuple[int, int], correct_count: int, total_count: int) -> tuple[int, int]:
    weight = min(1, _MAX_ACCURACY_ARCS / max(1, old[1]))
    return round(weight * old[0]) + correct_count, round(weight * old[1]) + total_count
