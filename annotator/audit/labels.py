"""Scores each word's relation and UPOS against the counts of the rest of the treebank."""

from collections.abc import Sequence

import numpy as np

from annotator.audit.count_model import Ensemble, select_explaining_model
from annotator.audit.evidence import (
    Evidence,
    Floats,
    Numbers,
    Signal,
    compute_surprisal,
    format_frequency,
)
from annotator.audit.explanations import describe_context
from annotator.audit.word_table import WordTable
from annotator.treebank.tagset import TagSet

RELATION_CONTEXTS = (
    "d.upos h.upos side",
    "d.tag h.tag distance",
    "d.form",
    "d.form d.upos h.upos side",
    "d.lemma h.lemma side",
    "d.tag h.lemma side",
    "d.lemma h.tag distance",
    "d.upos d.dependents h.upos side",
    "d.upos d.opener_relation h.upos side",
    "d.upos d.opener h.upos side",
    "d.upos d.opener h.lemma",
    "d.upos h.upos side siblings",
    "d.upos h.upos h.relation side",
    "d.upos d.feats h.upos side",
    "d.upos h.upos h.feats side",
    "d.upos d.feats h.feats distance",
    "d.tag d-1.tag d+1.tag side",
    "d.upos d-1.form h.upos side",
    "d.upos d+1.form h.upos side",
    "d.upos d.shape h.upos h.shape distance",
    "d.upos d.opener_relation h.upos h.opener_relation side",
)
TAG_CONTEXTS = (
    "d.form",
    "d.written",
    "d.lemma",
    "d.suffix d.shape",
    "d.shape d.deprel",
    "d.form d.relation",
    "d.deprel h.upos side",
    "d.relation d.dependents",
    "d.relation d-1.upos d+1.upos",
    "d.shape d-1.form",
    "d.shape d+1.form",
    "d.form d+1.upos",
    "d.form d-1.upos",
    "d.suffix d.relation",
    "d.relation d.opener",
    "d.xpos",
    "d.feats",
    "d.xpos d.relation",
)


_MIN_RELIABLE_WORD_COUNT = 200
_MAX_SMALL_WORD_COUNT = 3000


class LabelModel:
    """Predicts `column` for `nodes` from contexts. A row is an index into `nodes`."""

    def __init__(
        self, words: WordTable, column: str, templates: Sequence[str], nodes: Numbers
    ) -> None:
        self.words, self.column, self.templates, self.nodes = words, column, templates, nodes
        self.classes, self.labels = words.encode_classes(words[column][nodes])
        self.labels += _list_unused_labels(column, self.labels, len(nodes))
        contexts = words.hash_contexts(templates, nodes, words.head[nodes])
        self.ensemble = Ensemble(contexts, self.classes, len(self.labels))
        rows = np.arange(len(nodes))
        self.probabilities = self.ensemble.predict_probabilities(rows)
        self.surprisals = compute_surprisal(self.probabilities[rows, self.classes])

    def predict_for_heads(self, rows: Numbers, heads: Numbers) -> Floats:
        """Return the class probabilities if the words at `rows` were attached to `heads`."""
        contexts = self.words.hash_contexts(self.templates, self.nodes[rows], heads)
        return self.ensemble.predict_probabilities(rows, contexts)

    def build_signal(self, kind: str) -> Signal:
        """The signal is 0 where the annotated class is the likeliest."""

        def explain_node(node: int) -> Evidence | None:
            row = int(np.searchsorted(self.nodes, node))
            number = self.select_context(row)
            return None if number is None else self.explain_row(row, number, kind)

        values = self.surprisals * (self.probabilities.argmax(axis=1) != self.classes)
        # In a few sentences, most labels are rare by chance.
        values *= np.float32(min(1, len(self.nodes) / _MIN_RELIABLE_WORD_COUNT))
        return Signal(self.words.expand_to_nodes(values, self.nodes), explain_node)

    def select_context(self, row: int) -> int | None:
        """Return the index of the template that best argues against the annotation, if any."""
        actual, preferred = self.classes[row], int(self.probabilities[row].argmax())
        if actual == preferred or self.labels[preferred] is None:
            return None
        models, weights = self.ensemble.models, self.ensemble.weights
        return select_explaining_model(models, weights, row, preferred, actual)

    def explain_row(self, row: int, number: int, kind: str) -> Evidence:
        """Describe the counts of template `number`."""
        words, model, node = self.words, self.ensemble.models[number], int(self.nodes[row])
        actual, preferred = self.classes[row], int(self.probabilities[row].argmax())
        counts = model.get_counts(np.array([row]))[0]
        context = describe_context(words, self.templates[number], node, words.head[node])
        new, old = (
            "unmarked" if label == "_" else label
            for label in (str(self.labels[preferred]), words.get_text(self.column, node))
        )
        reason = (
            f"Elsewhere, words like this one ({context}) are {new} "
            f"{format_frequency(counts[preferred])} and {old} {format_frequency(counts[actual])}."
        )
        return Evidence(
            kind, reason, words.get_examples(self.nodes[model.find_examples(row, preferred)])
        )


def _list_unused_labels(column: str, labels: Sequence[str | None], word_count: int) -> list[str]:
    """Return the UD labels that a small UD treebank lacks by chance, for a parser to propose."""
    ud = TagSet.load_ud()
    inventory = {"relation": ud.relations, "upos": ud.upos}.get(column, {})
    if word_count > _MAX_SMALL_WORD_COUNT or not inventory.keys() >= set(labels):
        return []
    return [label for label in inventory if label not in labels]
