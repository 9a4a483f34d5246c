"""Operations on whole files: `convert`, `merge` and `release`."""

import os
from collections.abc import Mapping
from pathlib import Path

from annotator.api.treebank import Source, Treebank, to_corpus
from annotator.formats.options import ANY_FORMAT, ImportOptions, TokenUnit
from annotator.runtime.paths import StrPath
lazy from annotator.operations.convert import ConvertOptions, convert_corpus, read_input
lazy from annotator.operations.merge import MergeOptions, describe_conflicts, merge_corpora
lazy from annotator.operations.release import ReleaseOptions, ReleaseResult, release_corpus


def convert(
    source: Source,
    output: StrPath | None = None,
    *,
    from_format: str | None = None,
    to_format: str | None = None,
    tokens: TokenUnit | None = None,
    tiers: Mapping[str, str] | None = None,
    tags: Mapping[str, str] | None = None,
    glosses: Mapping[str, str] | None = None,
    update: bool = False,
    encoding: str = "utf-8",
    force: bool = False,
) -> str:
    """Return `source` as CoNLL-U or as `to_format`, and write it to `output` if that is given.

    `tokens`, `tiers`, `tags` and `glosses` determine how interlinear text is read. With `update`,
    `source` is merged into the treebank at `output`, whose trees are kept.
    """
    choices = ImportOptions(
        from_format, tokens, {ANY_FORMAT: tiers or {}}, tags or {}, glosses or {}
    )
    options = ConvertOptions(_to_path(output), force, to_format, update, choices)
    is_path = isinstance(source, str | os.PathLike)
    corpus = read_input(source, encoding, options) if is_path else to_corpus(source)  # type: ignore[arg-type]
    return convert_corpus(corpus, options).text


def merge(
    base: Source,
    ours: Source,
    theirs: Source,
    output: StrPath | None = None,
    *,
    force: bool = False,
) -> Treebank:
    """Merge two edited copies of `base` cell by cell, and write them to `output` if that is given.

    The result's `notes` describe the conflicts. Each conflicting sentence holds both versions.
    """
    corpora = [to_corpus(source, strict=False) for source in (base, ours, theirs)]
    result = merge_corpora(
        corpora[0], corpora[1], corpora[2], MergeOptions(_to_path(output), force)
    )
    return Treebank.from_corpus(corpora[1], result.sentences, describe_conflicts(result))


def release(
    source: Source,
    output_directory: StrPath,
    *,
    language: str | None = None,
    level: int | None = None,
    keep_notes: bool = False,
    force: bool = False,
) -> ReleaseResult:
    """Write a validated copy of each file of `source`, without working marks.

    Raise `InputError`, and write nothing, if a sentence is unfinished or invalid.
    """
    options = ReleaseOptions(Path(output_directory), language, level, keep_notes, force)
    result = release_corpus(to_corpus(source), options)
    result.raise_if_blocked()
    return result


def _to_path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)
