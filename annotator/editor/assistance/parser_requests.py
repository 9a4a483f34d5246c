"""The requests that the window sends to the parser process. Each takes the loaded parser."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from annotator.project.model_selection import ModelReference, load_parser
from annotator.project.retraining import limit_thread_count
from annotator.runtime.tasks import TaskContext
from annotator.treebank import provenance
from annotator.treebank.sentence import Sentence
lazy from annotator.parser.analysis import Analysis
lazy from annotator.parser.model.parser import Parser
lazy from annotator.parser.transitions.trace import Step


def run_request[T](
    model: ModelReference, request: Callable[..., T], *args: object, task: TaskContext
) -> T:
    """Call `request(parser, *args)` with the parser of `model`, which stays loaded."""
    limit_thread_count()
    return request(load_parser(model), *args)


def warm_up_parser(parser: Parser) -> None:
    """Load and compile everything that the first correction needs."""
    parser.analyze_sentences([provenance.pin(Sentence.from_forms(["a", "b", "c"]), 1, ["lemma"])])


def analyze_sentence(parser: Parser, sentence: Sentence) -> Analysis:
    return _analyze_sentences(parser, [sentence])[0]


def analyze_batch(parser: Parser, sentences: Sequence[Sentence]) -> tuple[list[Analysis], float]:
    """Return the analyses and the seconds that they took."""
    start = time.perf_counter()
    return _analyze_sentences(parser, sentences), time.perf_counter() - start


def _analyze_sentences(parser: Parser, sentences: Sequence[Sentence]) -> list[Analysis]:
    """Include the feature probabilities, which the lexicon uses, but not the large vectors."""
    analyses = parser.analyze_sentences(sentences, with_details=True)
    return [replace(analysis, vectors=analysis.vectors[:0].copy()) for analysis in analyses]


def find_alternative_parses(parser: Parser, sentence: Sentence, max_count: int) -> list[Analysis]:
    return parser.find_alternative_parses(sentence, max_count)


def trace_transitions(parser: Parser, sentence: Sentence) -> list[Step]:
    return parser.trace_transitions(sentence)


def compute_label_probabilities(
    parser: Parser, sentence: Sentence, word: int, head: int
) -> Mapping[str, float]:
    return parser.predict_labels(sentence, word, head)
