"""Update an annotated treebank from a corrected export of its source, keeping every tree.

The `# imported` record of each sentence is the base of a three-way comparison. A value is replaced
only if the source changed it. If the user changed it too, it stays and the sentence is flagged.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from annotator.formats import import_record
from annotator.formats.import_record import LEXICAL_KEYS, ImportRecord
from annotator.runtime.text import format_count
from annotator.treebank import fields, provenance
from annotator.treebank.edits import word_edits
from annotator.treebank.edits.recording import finalize_edit
from annotator.treebank.matching import Matching
from annotator.treebank.merge.conflicts import has_conflict
from annotator.treebank.sentence import Row, Sentence

_FLAG_PREFIX = "the source now has "


@dataclass
class UpdateResult:
    sentences: list[Sentence]
    updated_count: int = 0
    added_indices: list[int] = field(default_factory=list)
    """The indices of the new sentences in `sentences`."""
    flagged_ids: list[str] = field(default_factory=list)
    absent_count: int = 0
    """How many imported sentences the export no longer has. They are kept."""

    def format_summary(self) -> str:
        parts = [
            f"updated {format_count(self.updated_count, 'sentence')}",
            f"added {len(self.added_indices):,}",
        ]
        if self.absent_count:
            parts.append(f"kept {self.absent_count:,} that the export does not have")
        if self.flagged_ids:
            names = ", ".join(self.flagged_ids[:8]) + ", …" * (len(self.flagged_ids) > 8)
            parts.append(f"flagged {len(self.flagged_ids):,} that need a decision ({names})")
        return ", ".join(parts)


class _Version(NamedTuple):
    record: ImportRecord
    forms: frozenset[str]
    indices: list[int]
    """The sentences that hold its words: several after a split."""


def update_sentences(existing: Sequence[Sentence], imported: Sequence[Sentence]) -> UpdateResult:
    """Return `existing` with the changes and the new sentences of `imported`."""
    old_versions, new_versions = _list_versions(existing), _list_versions(imported)
    matching = Matching(old_versions, new_versions)
    matching.match_by_key(lambda version: (version.record.key, version.record.text))
    matching.match_by_key(lambda version: version.record.text)
    for index in matching.match_by_key(lambda version: version.record.key):
        if not _is_similar(old_versions[index], new_versions[matching.right_of[index]]):
            matching.remove_pair(index)
    matching.match_by_position(_is_similar)

    sentences = list(existing)
    additions: dict[int, list[Sentence]] = {}
    flagged = set()
    previous_index = -1 if matching.left_of else len(existing) - 1
    for new_index, new in enumerate(new_versions):
        if new_index not in matching.left_of:
            additions.setdefault(previous_index, []).append(imported[new.indices[0]])
            continue
        old = old_versions[matching.left_of[new_index]]
        previous_index = old.indices[-1]
        if old.record != new.record:
            update = _GroupUpdate([sentences[i] for i in old.indices], old.record, new.record)
            updated = update.apply(imported[new.indices[0]])
            for index, sentence in zip(old.indices, updated, strict=True):
                sentences[index] = sentence
            flagged |= {old.indices[0]} if update.conflicts else set()

    result = UpdateResult([], absent_count=len(matching.get_unmatched_left()))
    used_ids = {sentence.sent_id for sentence in existing}
    for index in range(-1, len(sentences)):
        if index >= 0:
            result.sentences.append(sentences[index])
            result.updated_count += _without_record(sentences[index]) != _without_record(
                existing[index]
            )
            result.flagged_ids += [sentences[index].sent_id or str(index + 1)] * (index in flagged)
        for sentence in additions.get(index, ()):
            result.added_indices.append(len(result.sentences))
            result.sentences.append(_with_unique_id(sentence, used_ids))
    return result


def _list_versions(sentences: Sequence[Sentence]) -> list[_Version]:
    """Return one version per imported sentence. A sentence without a record is its own base."""
    indices: dict[tuple[ImportRecord, int], list[int]] = {}
    for index, sentence in enumerate(sentences):
        keys = [(record, -1) for record in import_record.read_records(sentence)]
        for key in keys or [(import_record.create_record(sentence, sentence.sent_id or ""), index)]:
            indices.setdefault(key, []).append(index)
    return [
        _Version(record, frozenset(form for i in group for form in sentences[i].forms), group)
        for (record, _), group in indices.items()
    ]


def _is_similar(old: _Version, new: _Version) -> bool:
    old_forms, new_forms = ({f for f in v.forms if any(map(str.isalnum, f))} for v in (old, new))
    shared_count = len(old_forms & new_forms)
    if shared_count and 2 * shared_count >= min(len(old_forms), len(new_forms)):
        return True
    old_text, new_text = (" ".join(sorted(forms))[:500] for forms in (old_forms, new_forms))
    return SequenceMatcher(None, old_text, new_text, autojunk=False).ratio() > 0.7


def _without_record(sentence: Sentence) -> Sentence:
    return import_record.with_records(sentence, ())


def _with_unique_id(sentence: Sentence, used_ids: set[str | None]) -> Sentence:
    sent_id, number = sentence.sent_id, 1
    while sent_id in used_ids:
        number += 1
        sent_id = f"{sentence.sent_id}-{number}"
    used_ids.add(sent_id)
    return sentence.with_meta("sent_id", sent_id)


def _find_changed(old: Sequence[str], new: Sequence[str]) -> set[int]:
    """Return the indices of the checksums in `new` that have no counterpart in `old`."""
    opcodes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return {i for tag, _, _, start, end in opcodes if tag != "equal" for i in range(start, end)}


class _GroupUpdate:
    """The update of the sentences that hold the words of one imported sentence."""

    def __init__(self, sentences: list[Sentence], old: ImportRecord, new: ImportRecord) -> None:
        self.conflicts: list[str] = []
        self._sentences, self._old, self._new = sentences, old, new
        self._changed_words = _find_changed(old.words, new.words)
        self._changed_details = _find_changed(old.details, new.details)
        self._is_one_to_one = (
            len(sentences) == 1 and len(import_record.read_records(sentences[0])) < 2
        )

    def apply(self, imported: Sentence) -> list[Sentence]:
        if any(sentence.fault or has_conflict(sentence) for sentence in self._sentences):
            self.conflicts.append("changes")
            return self._sentences  # With the old record, so that a later update applies them.
        updated = self._update_words(imported)
        updated[0] = self._update_comments(updated[0], imported)
        if self.conflicts:
            flags = filter(
                None, [updated[0].meta("flag"), _FLAG_PREFIX + "; ".join(self.conflicts)]
            )
            updated[0] = updated[0].with_meta("flag", "; ".join(flags))
        return list(map(self._replace_record, updated))

    def _replace_record(self, sentence: Sentence) -> Sentence:
        records = import_record.read_records(sentence)
        if not records and _without_record(sentence) in self._sentences:
            return sentence
        replaced = [self._new if each == self._old else each for each in records]
        return import_record.with_records(sentence, replaced or [self._new])

    def _update_words(self, imported: Sentence) -> list[Sentence]:
        words = [list(sentence.words) for sentence in self._sentences]
        locations = [(n, index) for n, each in enumerate(words) for index in range(len(each))]
        forms = [words[n][index].form for n, index in locations]
        insertions: list[tuple[int, Row]] = []
        opcodes = SequenceMatcher(None, forms, imported.forms, autojunk=False).get_opcodes()
        for tag, start, end, new_start, new_end in opcodes:
            new_indices = range(new_start, new_end)
            changed = [imported.words[i] for i in new_indices if i in self._changed_words]
            if end - start == len(new_indices):
                for (n, index), new_index in zip(locations[start:end], new_indices, strict=True):
                    words[n][index] = self._update_word(
                        self._sentences[n], words[n][index], imported.words[new_index], new_index
                    )
            elif tag == "insert" and self._is_one_to_one:
                insertions += [(start, word) for word in changed]
            elif changed:
                self.conflicts += map(_describe_word, changed)
            else:
                self.conflicts += self._list_removed([words[n][i] for n, i in locations[start:end]])
        updated = [
            finalize_edit(sentence, sentence.with_words(each))
            for sentence, each in zip(self._sentences, words, strict=True)
        ]
        for position, word in reversed(insertions):
            sentence = word_edits.insert_word(updated[0], position, word.form)
            rows = list(sentence.words)
            rows[position] = _copy_details(
                sentence, _copy_lexical(sentence, rows[position], word), word
            )
            updated[0] = finalize_edit(sentence, sentence.with_words(rows))
        return updated

    def _list_removed(self, words: Sequence[Row]) -> Iterator[str]:
        """Describe those of `words` that the source deleted. Deleting them would alter the tree."""
        removed = set(self._old.words) - set(self._new.words)
        return (
            f"no {word.form}"
            for word in words
            if import_record.find_imported_keys(word, removed) is not None
        )

    def _update_word(self, sentence: Sentence, word: Row, new: Row, new_index: int) -> Row:
        if new_index in self._changed_words:
            manual = provenance.remove_predicted_items(word)
            imported_keys = import_record.find_imported_keys(manual, self._old.words)
            added_keys = set(LEXICAL_KEYS).difference(imported_keys or ())
            values = (
                {fields.get_value(row.misc, key) for row in (manual, new)} for key in added_keys
            )
            if imported_keys is not None and all(len(each - {None}) < 2 for each in values):
                word = _copy_lexical(sentence, word, new, imported_keys)
            elif import_record.find_imported_keys(manual, [self._new.words[new_index]]) is None:
                self.conflicts.append(_describe_word(new))
        if new_index in self._changed_details and word.form == new.form:
            word = _copy_details(sentence, word, new)
        return word

    def _update_comments(self, sentence: Sentence, imported: Sentence) -> Sentence:
        current = {fields.get_key(c): c for c in reversed(sentence.comments)}
        for comment in import_record.list_content_comments(imported):
            key = fields.get_key(comment)
            if (
                import_record.compute_checksum(comment) in self._old.comments
                or comment in sentence.comments
            ):
                continue
            value = comment.partition("=")[2].strip()
            is_unedited = (
                key not in current
                or import_record.compute_checksum(current[key]) in self._old.comments
            )
            if is_unedited and self._is_one_to_one:
                sentence = sentence.with_meta(key, value)
            else:
                self.conflicts.append(f"{key} = {value}")
        return sentence


def _describe_word(word: Row) -> str:
    values = filter(None, (fields.get_value(word.misc, key) for key in LEXICAL_KEYS))
    return " ".join([word.form, *(f"[{value}]" for value in values)])


def _copy_lexical(sentence: Sentence, word: Row, new: Row, old_keys: Sequence[str] = ()) -> Row:
    """Return `word` with the form, morphemes and glosses of `new` in place of its `old_keys`."""
    word = provenance.remove_predicted_items(word)
    misc = word.misc
    for key in LEXICAL_KEYS:
        if (value := fields.get_value(new.misc, key)) or key in old_keys:
            misc = fields.set_sorted_value(misc, key, value)
    return _copy_suggestions(sentence, word._replace(form=new.form, misc=misc), new)


def _copy_details(sentence: Sentence, word: Row, new: Row) -> Row:
    """Return `word` with the source's tag and the other imported items of `new`."""
    misc = word.misc
    for item in import_record.list_detail_items(new):
        misc = fields.set_sorted_value(misc, *item.split("=", 1))
    word = word._replace(misc=misc)
    if new.xpos not in ("_", word.xpos):
        word = provenance.with_manual_cells(sentence, word._replace(xpos=new.xpos), {"xpos"})
    return _copy_suggestions(sentence, word, new)


def _copy_suggestions(sentence: Sentence, word: Row, new: Row) -> Row:
    """Replace the suggestions of `word`, and add those of `new` to cells that nobody has set."""
    columns = provenance.get_suggested_columns(word)
    if not provenance.is_manual(sentence):
        used = provenance.get_filled_columns(word) | provenance.get_word_pins(word)
        columns |= provenance.get_suggested_columns(new) - used
    word = word.with_cells(**{column: getattr(new, column) for column in columns})
    return provenance.with_suggestions(word, columns & provenance.get_filled_columns(word))
