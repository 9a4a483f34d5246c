"""Counts over a treebank: its size, relations, tags, features and non-projective arcs."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from annotator.runtime.tasks import NULL_TASK, TaskContext
from annotator.search.clustering import CrossTable
from annotator.search.index import SearchIndex
from annotator.search.vocabulary import Ints
from annotator.treebank import fields

TABLE_TITLES = {
    "relations": "Relations",
    "tags": "Tags",
    "features": "Features",
    "non_projective": "Non-projective",
}
_COUNTED_COLUMNS = ("deprel", "upos", "feats", "form", "lemma")


@dataclass
class Statistics:
    sentence_count: int = 0
    word_count: int = 0
    non_projective_sentence_count: int = 0
    cells: dict[str, Counter[str]] = field(
        default_factory=lambda: {column: Counter() for column in _COUNTED_COLUMNS}
    )
    """The count of each value per column."""
    non_projective: Counter[str] = field(default_factory=Counter)
    """The count of non-projective arcs per relation."""
    relation_tag_pairs: Counter[tuple[str, ...]] = field(default_factory=Counter)
    files: list[tuple[str, int, int]] = field(default_factory=list)
    """The name, sentence count and word count of each file."""

    @property
    def features(self) -> Counter[str]:
        """The count of each `Name=Value` item."""
        counts: Counter[str] = Counter()
        for cell, count in self.cells["feats"].items():
            counts.update(dict.fromkeys(fields.split_items(cell), count))
        return counts

    @property
    def relations_by_tag(self) -> CrossTable:
        return CrossTable.from_counts(self.relation_tag_pairs.items())

    @property
    def totals(self) -> dict[str, int]:
        return {
            "sentences": self.sentence_count,
            "words": self.word_count,
            "forms": len(self.cells["form"]),
            "lemmas": len(self.cells["lemma"]),
            "non_projective_arcs": self.non_projective.total(),
            "non_projective_sentences": self.non_projective_sentence_count,
        }

    @property
    def tables(self) -> dict[str, Counter[str]]:
        """The one-key tables by their JSON key."""
        return {
            "relations": self.cells["deprel"],
            "tags": self.cells["upos"],
            "features": self.features,
            "non_projective": self.non_projective,
        }

    def to_json(self) -> dict[str, object]:
        by_tag: dict[str, dict[str, int]] = {}
        for (relation, tag), count in self.relation_tag_pairs.most_common():
            by_tag.setdefault(relation, {})[tag] = count
        return {
            **self.totals,
            "files": [{"file": n, "sentences": s, "words": w} for n, s, w in self.files],
            **{key: dict(counts.most_common()) for key, counts in self.tables.items()},
            "relations_by_tag": by_tag,
        }


def compute_statistics(index: SearchIndex, task: TaskContext = NULL_TASK) -> Statistics:
    result = Statistics()
    strings = index.vocabulary.strings
    lengths: list[int] = []

    def count_values(codes: Ints) -> dict[str, int]:
        task.check_cancelled()
        values, counts = np.unique(codes, return_counts=True)
        pairs = zip(values.tolist(), counts.tolist(), strict=True)
        return {text: count for code, count in pairs if (text := strings[code])}

    for _, shard in index.iter_shards(task):
        is_word = shard.position > 0
        lengths += (np.diff(shard.anchors, append=shard.size) - 1).tolist()
        for column, counter in result.cells.items():
            counter.update(count_values(shard.get_feature(column)[is_word]))
        relations, tags = shard.get_feature("deprel"), shard.get_feature("upos")
        is_nonprojective = shard.get_nonprojective_mask(task)
        result.non_projective_sentence_count += len(np.unique(shard.sentence[is_nonprojective]))
        result.non_projective.update(
            strings[c] or "_" for c in relations[is_nonprojective].tolist()
        )
        pair_codes = (relations.astype(np.int64) << 32 | tags)[(relations > 0) & (tags > 0)]
        for code, count in zip(*np.unique(pair_codes, return_counts=True), strict=True):
            pair = str(strings[code >> 32]), str(strings[code & 0xFFFFFFFF])
            result.relation_tag_pairs[pair] += int(count)
    result.sentence_count, result.word_count = len(lengths), sum(lengths)
    start = 0
    for name, size in index.files:
        result.files.append((name, size, sum(lengths[start : start + size])))
        start += size
    return result
