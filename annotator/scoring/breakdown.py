"""Attachment scores by relation, arc length and projectivity, and label confusions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import numpy as np

from annotator.scoring.comparison import Comparison
from annotator.scoring.metrics import Score
from annotator.scoring.word_table import MISSING, ROOT, WordTable
from annotator.treebank.tree import find_non_projective

LENGTH_CLASSES = ("root", "1", "2", "3–6", "7 or more")
PROJECTIVITY_CLASSES = ("projective", "non-projective")


class WordLocation(NamedTuple):
    """A sentence index in the first annotation, and a word ID in that sentence."""

    sentence: int
    word: int


@dataclass
class ClassCounts:
    """LAS counts per arc class. Recall uses the gold class, precision the system's class."""

    gold: Counter[str] = field(default_factory=Counter)
    system: Counter[str] = field(default_factory=Counter)
    recalled: Counter[str] = field(default_factory=Counter)
    confirmed: Counter[str] = field(default_factory=Counter)

    def add_comparison(self, comparison: Comparison, gold: list[str], system: list[str]) -> None:
        self.gold.update(compress(gold, comparison.gold_scored.tolist()))
        self.system.update(compress(system, comparison.system_scored.tolist()))
        is_correct = comparison.same_arc.tolist()
        aligned_gold, aligned_system = comparison.select_aligned(gold, system)
        self.recalled.update(compress(aligned_gold, is_correct))
        self.confirmed.update(compress(aligned_system, is_correct))

    def get_scores(self, order: Sequence[str] | None = None) -> list[ClassScore]:
        """Return a score per class, in `order` or else by descending gold frequency."""
        seen = self.gold + self.system
        names = order or sorted(seen, key=lambda name: (-self.gold[name], name))
        return [self._compute_score(name) for name in names if seen[name]]

    def _compute_score(self, name: str) -> ClassScore:
        gold, system = self.gold[name], self.system[name]
        precision = Score(self.confirmed[name], gold, system).precision
        recall = Score(self.recalled[name], gold, system).recall
        f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
        return ClassScore(name, gold, system, precision, recall, f1)


class ClassScore(NamedTuple):
    name: str
    gold: int
    system: int
    precision: float
    recall: float
    f1: float


class Confusion(NamedTuple):
    first: str
    second: str
    locations: list[WordLocation]


@dataclass
class Breakdown:
    relations: ClassCounts = field(default_factory=ClassCounts)
    lengths: ClassCounts = field(default_factory=ClassCounts)
    projectivity: ClassCounts = field(default_factory=ClassCounts)
    locations: dict[tuple[str, str], list[WordLocation]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """Words with differing arcs, keyed by label pair. Equal labels imply different heads."""

    def add_comparison(self, comparison: Comparison, indices: Sequence[int]) -> None:
        """Accumulate `comparison`. `indices` are its gold sentences' indices in the annotation."""
        self.relations.add_comparison(comparison, *comparison.labels)
        self.lengths.add_comparison(
            comparison, _classify_lengths(comparison.gold), _classify_lengths(comparison.system)
        )
        self.projectivity.add_comparison(
            comparison,
            _classify_projectivity(comparison.gold),
            _classify_projectivity(comparison.system),
        )
        labels = list(zip(*comparison.select_aligned(*comparison.labels), strict=True))
        for aligned_index in np.flatnonzero(~comparison.same_arc).tolist():
            word = int(comparison.gold_indices[aligned_index])
            location = WordLocation(
                indices[comparison.gold.sentence_indices[word]], comparison.gold.get_word_id(word)
            )
            self.locations[labels[aligned_index]].append(location)

    def get_class_scores(self) -> dict[str, list[ClassScore]]:
        return {
            "relation": self.relations.get_scores(),
            "arc length": self.lengths.get_scores(LENGTH_CLASSES),
            "projectivity": self.projectivity.get_scores(PROJECTIVITY_CLASSES),
        }

    def get_confusions(self) -> list[Confusion]:
        """Return the pairs of unequal labels on aligned words, by descending frequency."""
        confusions = [
            Confusion(a, b, locations) for (a, b), locations in self.locations.items() if a != b
        ]
        return sorted(confusions, key=lambda item: (-len(item.locations), item.first, item.second))

    def get_confused_labels(self, limit: int) -> list[str]:
        """Return the `limit` labels with the most differing arcs, for the axes of a heat map."""
        counts: Counter[str] = Counter()
        for labels, locations in sorted(self.locations.items()):
            counts.update(dict.fromkeys(labels, len(locations)))
        return [label for label, _ in counts.most_common(limit)]


def _classify_lengths(words: WordTable) -> list[str]:
    classes = np.digitize(np.abs(words.heads - np.arange(len(words))), (0, 2, 3, 7))
    classes[words.heads == ROOT] = 0
    classes[words.heads == MISSING] = len(LENGTH_CLASSES)
    return list(map((*LENGTH_CLASSES, "no head").__getitem__, classes.tolist()))


def _classify_projectivity(words: WordTable) -> list[str]:
    classes = [PROJECTIVITY_CLASSES[0]] * len(words)
    for sentence, first in zip(words.sentences, words.first_word.tolist(), strict=False):
        for word in find_non_projective(sentence.heads):
            classes[first + word - 1] = PROJECTIVITY_CLASSES[1]
    return classes
