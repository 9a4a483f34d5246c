"""Tokenizing raw text for the window."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from annotator.parser.tokenizer.bundled import find_tokenizer
from annotator.parser.tokenizer.stream import Mode, tokenize_text
from annotator.project.corpus import Corpus, CorpusFile
from annotator.project.model_selection import select_model
from annotator.project.project import Project
from annotator.runtime.tasks import NULL_TASK, TaskContext
from annotator.treebank.sentence import Sentence

_CHUNK_SIZE = 20_000


@dataclass(frozen=True)
class SplitOptions:
    """The tokenizer is that of `model`, else the bundled one of `language`, else the rules."""

    language: str | None
    model: Path | None = None
    mode: Mode = "running"
    word_characters: str = ""
    id_prefix: str = ""
    first_id: int = 1


@dataclass(frozen=True)
class SplitResult:
    sentences: list[Sentence]
    warnings: list[str]


def split_text(text: str, options: SplitOptions, task: TaskContext = NULL_TASK) -> SplitResult:
    def iter_chunks() -> Iterator[str]:
        for start in range(0, len(text), _CHUNK_SIZE):
            task.report_progress(start, len(text))
            yield text[start : start + _CHUNK_SIZE]

    warnings: list[str] = []
    sentences = tokenize_text(
        iter_chunks(),
        find_tokenizer(options.model, options.language),
        options.mode,
        word_characters=options.word_characters,
        id_prefix=options.id_prefix,
        first_id=options.first_id,
        report_warning=warnings.append,
    )
    return SplitResult(list(sentences), warnings)


def split_project_text(
    text: str,
    project: Project,
    mode: Mode = "running",
    id_prefix: str = "",
    task: TaskContext = NULL_TASK,
) -> list[Sentence]:
    """Split `text` with the tokenizer of the project's model and language."""
    sample = split_text(text[:_CHUNK_SIZE], SplitOptions(None, mode=mode)).sentences
    selection = select_model(Corpus([CorpusFile(None, project, sample)]))
    model = selection.model.directory if selection.model else None
    word_characters = project.settings.word_characters
    options = SplitOptions(selection.language.code, model, mode, word_characters, id_prefix)
    return split_text(text, options, task).sentences
