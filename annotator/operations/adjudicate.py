"""Merge several annotators' files into a new file, in which the disagreements are open."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from annotator.operations.comparison import NamedCorpus, resolve_annotators
from annotator.project.adjudications import write_adjudication_sources
from annotator.project.outputs import OutputTransaction
from annotator.runtime.errors import InputError
from annotator.runtime.tasks import NULL_TASK, TaskContext
from annotator.teamwork.adjudication import create_adjudication_draft
from annotator.teamwork.disagreements import is_unresolved
from annotator.treebank.sentence import Sentence


@dataclass(frozen=True)
class AdjudicateOptions:
    output: Path
    force: bool = False


class AdjudicationResult(NamedTuple):
    sentences: list[Sentence]
    unresolved_count: int


def adjudicate_corpora(
    inputs: Sequence[NamedCorpus], options: AdjudicateOptions, task: TaskContext = NULL_TASK
) -> AdjudicationResult:
    input_paths = [path for named in inputs for path in named.corpus.paths]
    with OutputTransaction("agree", input_paths, options.force) as outputs:
        result = write_adjudication(outputs, resolve_annotators(inputs), options.output)
        task.check_cancelled()
    return result


def write_adjudication(
    outputs: OutputTransaction, annotators: Sequence[NamedCorpus], path: Path
) -> AdjudicationResult:
    """Stage the draft at `path`, and the record of its sources."""
    sources = []
    for annotator in annotators:
        if annotator.path is None:
            raise InputError(
                f"adjudication reads its inputs again later, but {annotator.name!r} is not a file"
            )
        if annotator.path.resolve() in path.resolve().parents:
            message = f"the output would become part of the directory of {annotator.name!r}"
            raise InputError(f"{message}; choose another directory", path)
        sources.append(annotator.path)
    outputs.validate(path)
    sentences = create_adjudication_draft([annotator.to_annotation() for annotator in annotators])
    outputs.write_sentences(path, sentences)
    write_adjudication_sources(outputs, path, list(dict.fromkeys(sources)))
    return AdjudicationResult(sentences, sum(map(is_unresolved, sentences)))
