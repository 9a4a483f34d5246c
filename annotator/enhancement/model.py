"""`Enhancer`: predicts enhanced graphs, and learns a treebank's conventions from its graphs."""

import gzip
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from annotator.enhancement.basic_tree import SUBJECTS, BasicTree
from annotator.enhancement.classifier import Example, select_option, train_weights
from annotator.enhancement.derivation import Inventory, Option, derive_graph
from annotator.runtime.paths import MODELS
from annotator.runtime.tasks import NULL_TASK, TaskContext
from annotator.treebank import enhanced, tree
from annotator.treebank.enhanced import Edge, get_base_relation
from annotator.treebank.sentence import Sentence

BUNDLED_DIRECTORY = MODELS / "enhancement"
UNIVERSAL = "universal"
"""The name of the model for any language. Each language's file holds offsets to it."""

_FORMAT_VERSION = 1
_MIN_SUBJECT_LABEL_COUNT = 2


@dataclass(frozen=True)
class Enhancer:
    weights: Mapping[str, float] = field(default_factory=dict, repr=False)
    marked_labels: frozenset[str] = field(default=frozenset(), repr=False)
    marker_spellings: Mapping[str, str] = field(default_factory=dict, repr=False)
    subject_labels: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False)

    @cached_property
    def inventory(self) -> Inventory:
        return Inventory(self.marked_labels, self.marker_spellings, self.subject_labels)

    def predict_edges(self, sentence: Sentence) -> set[Edge]:
        """Return the edges between the words of `sentence`; none unless its heads form a tree."""
        if not sentence.words or not tree.is_tree(sentence.heads):
            return set()
        graph = derive_graph(
            BasicTree(sentence),
            self.inventory,
            lambda _, options: select_option(self.weights, [o.features for o in options]),
        )
        return {Edge(str(head), str(dependent), label) for head, dependent, label in graph}

    def add_offsets(self, offsets: Enhancer) -> Enhancer:
        """Return this model adapted by `offsets`, a result of `learn_offsets`."""
        weights = dict(self.weights)
        for feature, offset in offsets.weights.items():
            weights[feature] = weights.get(feature, 0.0) + offset
        return Enhancer(
            weights,
            self.marked_labels | offsets.marked_labels,
            {**self.marker_spellings, **offsets.marker_spellings},
            {
                rule: sorted({*self.subject_labels.get(rule, ()), *labels})
                for rule, labels in {**self.subject_labels, **offsets.subject_labels}.items()
            },
        )

    def serialize(self) -> bytes:
        content = {
            "version": _FORMAT_VERSION,
            "weights": self.weights,
            "marked_labels": sorted(self.marked_labels),
            "marker_spellings": self.marker_spellings,
            "subject_labels": self.subject_labels,
        }
        return gzip.compress(json.dumps(content, sort_keys=True).encode(), mtime=0)


def get_bundled_path(name: str) -> Path:
    return BUNDLED_DIRECTORY / f"{name}.json.gz"


@cache
def load_bundled_enhancer(language: str | None) -> Enhancer:
    """Return the bundled model for `language`, or the universal one if there is none."""
    model = Enhancer()
    for path in map(get_bundled_path, [UNIVERSAL, language] if language else [UNIVERSAL]):
        if path.is_file():
            content = json.loads(gzip.decompress(path.read_bytes()))
            offsets = Enhancer(
                content["weights"],
                frozenset(content["marked_labels"]),
                content["marker_spellings"],
                content["subject_labels"],
            )
            model = model.add_offsets(offsets)
    return model


def is_learnable(sentence: Sentence) -> bool:
    """Return whether `sentence` has a tree and a complete graph without empty nodes."""
    return (
        bool(sentence.words)
        and all(word.deps != "_" and enhanced.is_edge_list(word.deps) for word in sentence.words)
        and not any(row.is_empty_node for row in sentence.rows)
        and tree.is_tree(sentence.heads)
    )


def learn_offsets(
    sentences: Iterable[Sentence],
    base: Enhancer,
    learn_labels: bool = True,
    task: TaskContext = NULL_TASK,
) -> Enhancer:
    """Return the offsets that adapt `base` to the graphs of `sentences`, all `is_learnable`.

    Without `learn_labels` the model ignores which marked labels occur, to suit other languages.
    """
    graphs = [(BasicTree(sentence), enhanced.get_edges(sentence)) for sentence in sentences]
    label_counts = Counter(edge.label for _, edges in graphs for edge in edges if learn_labels)

    # The first pass finds the labels that the rules do not propose by themselves.
    oracle = _Oracle()
    for basic_tree, edges in task.create_subtask(0, 0.25).track_items(graphs):
        oracle.derive_gold_graph(basic_tree, edges, base.inventory)
    spellings = {
        marker: counts.most_common(1)[0][0] for marker, counts in oracle.spelling_counts.items()
    }
    if not learn_labels:
        spellings.clear()
    subject_labels = {
        rule: sorted(label for label, count in counts.items() if count >= _MIN_SUBJECT_LABEL_COUNT)
        for rule, counts in oracle.subject_label_counts.items()
    }

    # A label that occurs once counts as unknown, as it would be in a new sentence.
    repeated_labels = frozenset(label for label, count in label_counts.items() if count > 1)
    inventory = base.add_offsets(Enhancer({}, repeated_labels, spellings, subject_labels)).inventory
    oracle = _Oracle()
    for basic_tree, edges in task.create_subtask(0.25, 0.5).track_items(graphs):
        oracle.derive_gold_graph(basic_tree, edges, inventory)
    weights = train_weights(oracle.examples, base.weights, task.create_subtask(0.5, 1))
    return Enhancer(weights, frozenset(label_counts), spellings, subject_labels)


class _Oracle:
    """Selects the options that gold graphs contain, and records each decision."""

    def __init__(self) -> None:
        self.examples: list[Example] = []
        self.spelling_counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.subject_label_counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._gold_labels: dict[tuple[int, int], list[str]] = {}

    def derive_gold_graph(
        self, basic_tree: BasicTree, edges: Iterable[Edge], inventory: Inventory
    ) -> None:
        self._gold_labels = defaultdict(list)
        for edge in edges:
            self._gold_labels[int(edge.head), int(edge.dependent)].append(edge.label)
        derive_graph(basic_tree, inventory, self._select_option)

    def _select_option(self, rule: str, options: Sequence[Option]) -> int:
        is_correct = [self._is_gold(rule, option) for option in options]
        if not any(is_correct):
            self._record_missing_label(rule, options)
            if rule == "marker":
                return 0
            is_correct[0] = True
        self.examples.append(Example([option.features for option in options], is_correct))
        return is_correct.index(True)

    def _is_gold(self, rule: str, option: Option) -> bool:
        if option.edge is None:
            return False
        label, gold_labels = option.edge.label, self._gold_labels[option.edge[:2]]
        if rule in ("marker", "adverb") or get_base_relation(label) in SUBJECTS:
            return label in gold_labels
        return get_base_relation(label) in map(get_base_relation, gold_labels)

    def _record_missing_label(self, rule: str, options: Sequence[Option]) -> None:
        edge = options[-1].edge
        for label in self._gold_labels[edge[:2]] if edge else ():
            relation, *subtypes = label.split(":")
            if rule != "marker":
                if relation in SUBJECTS:
                    self.subject_label_counts[rule][label] += 1
                continue
            proposed = {part for o in options if o.edge for part in o.edge.label.split(":")}
            unexplained = [subtype for subtype in subtypes if subtype not in proposed]
            if unexplained and (marker := options[-1].marker):
                self.spelling_counts[marker][unexplained[0]] += 1
