"""The one rule for which sentences may be trained on: reserved test sentences never are."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass

from annotator.project.corpus import Corpus, read_corpus
from annotator.project.project import Project
from annotator.runtime.errors import InputError
from annotator.runtime.text import format_count
from annotator.treebank.sentence import Sentence

# Splitting a sentence appends "-2", "-3" and so on to the id of each further part.
_SPLIT_SUFFIX = re.compile(r"-\d+$")
# A shorter text is too common to identify a part of a reserved sentence.
_MIN_PART_LENGTH = 12
_MAX_LISTED_IDS = 5


@dataclass(frozen=True)
class TrainingData:
    """`reserved` holds the excluded sentences. The trainer uses only the manual cells of both."""

    sentences: list[Sentence]
    reserved: list[Sentence]
    warnings: list[str]


def select_training_data(corpus: Corpus) -> TrainingData:
    """Exclude the sentences that any file's project reserves, with their copies and parts.

    Raise `InputError` if a project's settings are unreadable, since they may reserve sentences.
    """
    corpus.require_settings()
    reserved_sentences = list(corpus.reserved_sentences)
    warnings = []
    projects = {file.project.root: file.project for file in corpus.files}
    for project in projects.values():
        if reserved_ids := project.settings.reserved:
            reserved_sentences += _read_other_reserved(project, corpus)
            if missing := sorted(reserved_ids - {s.sent_id for s in reserved_sentences}):
                warnings.append(
                    f"{project.settings_path}: no sentence was found for "
                    f"{format_count(len(missing), 'reserved id')}: "
                    + ", ".join(missing[:_MAX_LISTED_IDS])
                )
    texts = _ReservedTexts(reserved_sentences)
    data = TrainingData([], [], warnings)
    for file in corpus.files:
        for sentence in file.sentences:
            is_excluded = is_reserved(sentence, file.project.settings.reserved) or sentence in texts
            (data.reserved if is_excluded else data.sentences).append(sentence)
    return data


def is_reserved(sentence: Sentence, reserved_ids: Set[str]) -> bool:
    """Return whether `sentence`, or the sentence that it was split from, has a reserved id."""
    sent_id, suffix_count = sentence.sent_id or "", len(reserved_ids)
    while suffix_count and sent_id not in reserved_ids:
        sent_id, suffix_count = _SPLIT_SUFFIX.subn("", sent_id)
    return sent_id in reserved_ids


def get_normalized_text(sentence: Sentence) -> str:
    """Return a text that is invariant under annotation and retokenization."""
    return unicodedata.normalize("NFC", "".join(sentence.text.split()))


class _ReservedTexts:
    """Matches a copy of a reserved sentence, a part split from it, and a sentence joined to it."""

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self._texts = set(map(get_normalized_text, sentences))
        self._by_prefix, self._by_suffix = defaultdict(list), defaultdict(list)
        for text in self._texts:
            self._by_prefix[text[:_MIN_PART_LENGTH]].append(text)
            self._by_suffix[text[-_MIN_PART_LENGTH:]].append(text)

    def __contains__(self, sentence: Sentence) -> bool:
        if not self._texts:
            return False
        text = get_normalized_text(sentence)
        same_start = self._by_prefix.get(text[:_MIN_PART_LENGTH], ())
        same_end = self._by_suffix.get(text[-_MIN_PART_LENGTH:], ())
        return any(text.startswith(other) or other.startswith(text) for other in same_start) or any(
            text.endswith(other) or other.endswith(text) for other in same_end
        )


def _read_other_reserved(project: Project, corpus: Corpus) -> Iterator[Sentence]:
    """Yield the reserved sentences of the project's files that are not in `corpus`."""
    real_paths = set(map(os.path.realpath, corpus.paths))
    for path in project.list_data_files():
        if os.path.realpath(path) not in real_paths:
            try:
                yield from read_corpus([path], strict=False).reserved_sentences
            except InputError:
                continue  # Its reserved ids are then reported as not found.
