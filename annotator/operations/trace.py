"""List the transitions that build one sentence's tree, by the oracle or by a model."""

from dataclasses import dataclass
from pathlib import Path

from annotator.parser.transitions.trace import Step, find_first_divergence, trace_oracle
from annotator.project.corpus import Corpus
from annotator.runtime.errors import InputError
from annotator.runtime.paths import StrPath
from annotator.treebank import tree
from annotator.treebank.sentence import Sentence
lazy from annotator.parser.model.parser import Parser

__all__ = ["Step", "TraceOptions", "TraceResult", "trace_sentence"]

type LoadedModel = Parser  # `dataclass` would evaluate the lazy name and import torch.


@dataclass(frozen=True)
class TraceOptions:
    sent_id: str | None = None
    """None selects the first sentence."""
    model: LoadedModel | StrPath | None = None
    """None traces the oracle."""


@dataclass(frozen=True)
class TraceResult:
    sentence: Sentence
    steps: list[Step]
    match_count: int
    """The number of sentences that matched `sent_id`; the first was traced."""
    divergence: int | None = None
    """The index of the model's first step that differs from the oracle's."""
    oracle_step: Step | None = None
    """The oracle's step at `divergence`."""


def trace_sentence(corpus: Corpus, options: TraceOptions) -> TraceResult:
    matches = [i for i, s in enumerate(corpus.sentences) if options.sent_id in (None, s.sent_id)]
    if not matches:
        message = f"no sentence has the id {options.sent_id}" if options.sent_id else "no sentences"
        raise InputError(message, next(iter(corpus.paths), None))
    sentence, model = corpus.sentences[matches[0]], options.model
    if model is None:
        try:
            return TraceResult(sentence, trace_oracle(sentence), len(matches))
        except InputError as error:
            raise InputError(error.message, *corpus.get_location(matches[0])) from None
    parser = model if isinstance(model, Parser) else Parser.load(Path(model))
    steps = parser.with_language(corpus.language or parser.language).trace_transitions(sentence)
    expected = trace_oracle(sentence) if tree.is_tree(sentence.heads) else []
    index = find_first_divergence(steps, expected)
    oracle_step = None if index is None else expected[index]
    return TraceResult(sentence, steps, len(matches), index, oracle_step)
