"""Parsing treebanks and raw text."""

import os
from pathlib import Path

from annotator.api.treebank import Source, Treebank, to_corpus
from annotator.operations import parse as operation
from annotator.operations.parse import LoadedModel, ParseOptions, TextMode
from annotator.project.project import find_project
from annotator.runtime.paths import StrPath

type Model = LoadedModel | StrPath | None


def load_model(model: Model = None) -> LoadedModel:
    """Load a directory, "english" (the default) or "multilingual" once, for many calls."""
    if model is None or isinstance(model, str | os.PathLike):
        return operation.load_named_parser(model)
    return model


def parse(
    sentences: Source,
    model: Model = None,
    *,
    language: str | None = None,
    beam: int = 1,
    overwrite: bool = False,
) -> Treebank:
    """Return a copy in which every cell that is not manual is predicted, like `annotator parse`.

    Without `model` and `language`, those of the treebank's project apply. `overwrite` predicts
    everything from the words alone. The result's `notes` hold the warnings.
    """
    operation.validate_beam_width(beam)
    corpus = to_corpus(sentences)
    result = operation.parse_corpus(corpus, ParseOptions(model, language, beam, overwrite))
    return Treebank.from_corpus(corpus, result.sentences, result.warnings)


def parse_text(
    text: str,
    model: Model = None,
    *,
    language: str | None = None,
    mode: TextMode = "running",
    beam: int = 1,
) -> Treebank:
    """Tokenize and parse raw text, in the project of the working directory.

    `mode` is "running", "lines" (one sentence per line) or "tokenized".
    """
    operation.validate_beam_width(beam)
    options = ParseOptions(model, language, beam)
    result = operation.parse_text(text, mode, find_project(Path.cwd()), options)
    return Treebank(result.sentences, notes=result.warnings)
