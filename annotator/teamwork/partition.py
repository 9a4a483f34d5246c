"""Partitioning of sentences among annotators, with an overlap that all of them receive."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256

from annotator.runtime.errors import InputError
from annotator.treebank.matching import get_characters
from annotator.treebank.sentence import Sentence

# Characters and device names that Windows does not allow in a file name.
_INVALID_NAME = re.compile(
    r'[<>:"/\\|?*\x00-\x1f]|^(?:con|prn|aux|nul|(?:com|lpt)\d)$', re.IGNORECASE
)


def partition_sentences(
    sentences: Sequence[Sentence], names: Sequence[str], overlap: float
) -> dict[str, list[Sentence]]:
    """Give `overlap` percent of `sentences`, evenly spaced, to each of `names`.

    The remainder is split into contiguous ranges with approximately equal word counts, so that each
    annotator reads connected text. The result is deterministic.
    """
    if not 0 <= overlap <= 100:
        raise InputError(f"overlap must be between 0 and 100, got {overlap:g}")
    count = len(sentences)
    shared_count = min(max(round(count * overlap / 100), overlap > 0), count)
    shared = {(2 * step + 1) * count // (2 * shared_count) for step in range(shared_count)}
    sizes = [
        0 if index in shared else max(len(sentence.words), 1)
        for index, sentence in enumerate(sentences)
    ]
    total_size, offset = sum(sizes), 0
    subsets: dict[str, list[Sentence]] = {name: [] for name in names}
    for sentence, size in zip(sentences, sizes, strict=True):
        # The assignee is the annotator whose word range contains the sentence's midpoint.
        for name in (
            [names[(2 * offset + size) * len(names) // (2 * total_size)]] if size else names
        ):
            subsets[name].append(sentence)
        offset += size
    return subsets


def validate_names(names: Sequence[str]) -> None:
    """Raise InputError unless each of `names` is unique and valid as a file name everywhere."""
    if not names:
        raise InputError("at least one annotator name is required")
    seen_names: set[str] = set()
    for name in names:
        if not name.strip() or name.startswith(".") or _INVALID_NAME.search(name):
            raise InputError(f"annotator name {name!r} is not a valid file name")
        key = unicodedata.normalize("NFC", name).casefold()
        if key in seen_names:
            raise InputError(f"annotator names must be unique, ignoring case; duplicate: {name!r}")
        seen_names.add(key)


def assign_unique_ids(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Replace each missing or duplicate `sent_id` with one derived from a hash of the text."""
    used_ids = {sentence.sent_id for sentence in sentences}
    seen_ids: set[str] = set()
    repeats: Counter[str] = Counter()
    identified = []
    for sentence in sentences:
        sent_id = sentence.sent_id
        if not sent_id or sent_id in seen_ids:
            stem = f"{sent_id or 's'}-{sha256(get_characters(sentence).encode()).hexdigest()[:8]}"
            while not sent_id or sent_id in used_ids:
                repeats[stem] += 1
                sent_id = stem if repeats[stem] == 1 else f"{stem}-{repeats[stem]}"
            used_ids.add(sent_id)
            sentence = sentence.with_meta("sent_id", sent_id)
        seen_ids.add(sent_id)
        identified.append(sentence)
    return identified
