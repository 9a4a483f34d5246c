"""What a project's lexicon is counted from: its treebank files and its imported dictionaries."""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from annotator.formats.conllu.reader import expand_paths, iter_sentences, read_file
from annotator.formats.dictionaries import DictionaryEntry
from annotator.lexicon.cells import normalize_form
from annotator.lexicon.lexicon import Lexicon
from annotator.project.corpus import Corpus
from annotator.project.project import Project, find_project
from annotator.project.storage import read_json, write_json
from annotator.runtime.atomic import compute_digest
from annotator.runtime.errors import InputError
from annotator.treebank.sentence import Sentence

_DICTIONARIES_FILE_NAME = "dictionaries.json"
_DICTIONARIES_VERSION = 1
_SAMPLE_SENTENCE_COUNT = 200
# Two texts are in one language if one has this fraction of the other's words.
_MIN_SHARED_WORD_FRACTION = 0.15


def build_lexicon(
    corpus: Corpus, own_sentences: Iterable[Sentence], counts_own_sentences: bool = True
) -> Lexicon:
    """Return the lexicon that suggests analyses for `corpus`, which may be a sample of its files.

    It counts `own_sentences`, the project's other files and its dictionaries.
    """
    lexicon = Lexicon(corpus.project.settings.misc_keys or ())
    for entry in read_dictionary_entries(corpus.project):
        lexicon.import_entry(*entry)
    paths, reserved_ids = list_other_files(corpus), corpus.project.settings.reserved
    own_texts = set()
    for sentence in own_sentences if paths or counts_own_sentences else ():
        if paths:
            own_texts.add(get_text_key(sentence))
        if counts_own_sentences and sentence.sent_id not in reserved_ids:
            lexicon.count_sentence(sentence)
    for path in paths:
        for sentence in read_other_file(path, corpus.project, own_texts):
            lexicon.count_sentence(sentence)
    return lexicon


def get_text_key(sentence: Sentence) -> int:
    return hash("".join(sentence.text.split()))


def read_other_file(path: Path, project: Project, own_texts: Collection[int]) -> list[Sentence]:
    """Return the sentences of `path` that are neither reserved nor copies of `own_texts`.

    A colleague's or a teacher's annotation of the same sentence must not become a suggestion.
    """
    try:
        sentences = read_file(path, strict=False).sentences
    except InputError:  # Opening the file itself reports the error.
        return []
    reserved_ids = project.settings.reserved
    return [
        s for s in sentences if s.sent_id not in reserved_ids and get_text_key(s) not in own_texts
    ]


def list_other_files(corpus: Corpus) -> list[Path]:
    """Return the project's treebank files that are not in `corpus` and are not its raw text's gold.

    A directory without `annotator.toml` may hold anything, so there only files in the same
    language count, and no file of a UD release.
    """
    project, own_paths = corpus.project, corpus.paths
    if project.root is None or project.settings_error:
        return []
    paths = project.list_data_files()
    for directory in {path.resolve().parent for path in own_paths} - {project.root}:
        with suppress(InputError):
            paths += expand_paths([directory])
    own_stems = {os.path.splitext(os.path.realpath(path))[0] for path in own_paths}  # noqa: PTH122
    others = [
        path
        for path in dict.fromkeys(map(Path.resolve, paths))
        if str(path.with_suffix("")) not in own_stems and find_project(path).root == project.root
    ]
    if project.settings.file:
        return others
    own_words = _list_words(corpus.sentences[:_SAMPLE_SENTENCE_COUNT]) if others else []
    return [path for path in others if "-ud-" not in path.name and _shares_words(path, own_words)]


def read_dictionary_entries(project: Project) -> list[DictionaryEntry]:
    """Return the entries of all dictionaries that were imported into `project`."""
    if project.sidecar is None:
        return []
    path = project.sidecar / _DICTIONARIES_FILE_NAME
    try:
        return [
            DictionaryEntry(str(form), {str(field): str(value) for field, value in cells.items()})
            for entries in _read_dictionaries(path).values()
            for form, cells in entries
        ]
    except TypeError, ValueError, AttributeError:
        raise InputError("an entry is invalid; delete the file and import again", path) from None


def store_dictionary(project: Project, name: str, entries: Sequence[DictionaryEntry]) -> None:
    """Store `entries` in place of the dictionary `name`."""
    if project.sidecar is None:
        raise InputError("Save the treebank first: a dictionary is stored beside it.")
    path = project.sidecar / _DICTIONARIES_FILE_NAME
    digest = compute_digest(path)
    dictionaries = _read_dictionaries(path) | {name: [[e.form, e.cells] for e in entries]}
    write_json(path, _DICTIONARIES_VERSION, {"dictionaries": dictionaries}, digest)


def _read_dictionaries(path: Path) -> dict[str, list[list[Any]]]:
    return dict((read_json(path, _DICTIONARIES_VERSION) or {}).get("dictionaries", {}))


def _list_words(sentences: Iterable[Sentence]) -> list[str]:
    forms = (form for sentence in sentences for form in sentence.forms)
    return [normalize_form(form) for form in forms if any(map(str.isalpha, form))]


def _shares_words(path: Path, words: Sequence[str]) -> bool:
    try:
        other_words = set(_list_words(islice(iter_sentences(path), _SAMPLE_SENTENCE_COUNT)))
    except InputError:
        return False
    return sum(word in other_words for word in words) > _MIN_SHARED_WORD_FRACTION * len(words)
