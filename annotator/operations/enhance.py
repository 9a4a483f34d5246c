"""Fill the DEPS column of a corpus with predicted enhanced graphs."""

from dataclasses import dataclass
from pathlib import Path

from annotator.enhancement.graph_updates import enhance_sentence
from annotator.project.corpus import Corpus
from annotator.project.enhancer_selection import select_enhancer
from annotator.project.outputs import OutputTransaction
from annotator.runtime.errors import InputError
from annotator.runtime.tasks import NULL_TASK, TaskContext
from annotator.runtime.text import format_count
from annotator.treebank import tree
from annotator.treebank.sentence import Sentence


@dataclass(frozen=True)
class EnhanceOptions:
    training_corpus: Corpus | None = None
    """The graphs to learn from. None selects those of the project."""
    language: str | None = None
    overwrite: bool = False
    """Whether manual DEPS are predicted too."""
    output: Path | None = None
    """May be a file of the corpus, if that was read with `for_update=True`."""
    force: bool = False


@dataclass(frozen=True)
class EnhanceResult:
    sentences: list[Sentence]
    changed_count: int
    skipped_count: int
    """The number of sentences whose heads form no tree."""
    training_sentence_count: int

    def format_summary(self) -> str:
        source = "the bundled model"
        if self.training_sentence_count:
            source = f"the conventions of {format_count(self.training_sentence_count, 'graph')}"
        summary = f"Enhanced {format_count(self.changed_count, 'sentence')} with {source}."
        if self.skipped_count:
            summary += f" Skipped {format_count(self.skipped_count, 'sentence')} without a tree."
        return summary


def enhance_corpus(
    corpus: Corpus, options: EnhanceOptions, task: TaskContext = NULL_TASK
) -> EnhanceResult:
    """Return the enhanced sentences, and write them to `options.output` if that is set."""
    enhancer, training_count = select_enhancer(
        corpus, options.language, options.training_corpus, task.create_subtask(0, 0.5)
    )
    if options.training_corpus and not training_count:
        message = "no finished sentence has an enhanced graph in DEPS to learn from"
        raise InputError(message, next(iter(options.training_corpus.paths), None))
    if corpus.scheme != "UD" and not training_count:
        raise InputError(
            f"the bundled model is for UD, and the scheme is {corpus.scheme!r}; "
            "annotate some graphs first, or name files with graphs to learn from"
        )
    sentences, changed_count, skipped_count = [], 0, 0
    for sentence in task.create_subtask(0.5, 1).track_items(corpus.sentences):
        sentences.append(enhance_sentence(sentence, enhancer, options.overwrite))
        changed_count += sentences[-1] != sentence
        skipped_count += not tree.is_tree(sentence.heads)
    if options.output:
        # With `overwrite` the output lacks manual edges of the input, so it must not replace it.
        kept_files = () if options.overwrite and not options.force else corpus.files
        with OutputTransaction("enhance", corpus.paths, options.force) as outputs:
            outputs.write_or_update(options.output, sentences, kept_files)
    return EnhanceResult(sentences, changed_count, skipped_count, training_count)
