"""Scores each word's head against the other heads that it could take without a crossing arc."""

import numpy as np

from annotator.audit.count_model import (
    ContextCountModel,
    compute_softmax,
    fit_weights,
    sample_rows,
    select_explaining_model,
)
from annotator.audit.evidence import Evidence, Floats, Numbers, Signal, compute_surprisal
from annotator.audit.explanations import describe_context, describe_head
from annotator.audit.word_table import WordTable

CONTEXTS = (
    "d.upos h.upos distance",
    "d.tag h.tag distance",
    "d.lemma h.lemma side",
    "d.lemma h.tag distance",
    "d.tag h.lemma side",
    "d.upos d.opener h.lemma side",
    "d.upos d.opener h.upos distance",
    "d.upos h.upos h.relation side",
    "d.upos d.opener_relation h.upos side siblings",
    "d.upos d.opener_relation h.relation distance",
    "d.upos d.feats h.upos h.feats side",
    "d.upos d-1.upos h.upos h+1.upos side",
    "d.upos d+1.upos h.upos h-1.upos side",
    "d.shape h.shape distance",
    "d.upos d.dependents h.upos side",
    "d.deprel h.upos distance",
    "d.deprel h.relation side",
    "d.deprel side siblings",
    "d.tag d.deprel h.tag side",
    "d.deprel h.lemma side",
    "d.lemma d.deprel h.upos side",
)
_MAX_ANCESTOR_COUNT = 5


class HeadModel:
    """A softmax over each word's candidate heads. A row is an index into `words.nodes`."""

    def __init__(self, words: WordTable, extra_candidates: Numbers | None = None) -> None:
        self.words = words
        self.candidates = _list_candidate_heads(words, extra_candidates)
        """[rows, slots]. Slot 0 is the annotated head, and -1 is padding."""
        self.is_candidate = self.candidates >= 0
        self._rows, slots = np.nonzero(self.is_candidate)
        self._pair_indices = np.cumsum(self.is_candidate).reshape(self.is_candidate.shape) - 1
        dependents, heads = words.nodes[self._rows], self.candidates[self._rows, slots]
        is_linked = (slots == 0).astype(np.intp)
        contexts = words.hash_contexts(CONTEXTS, dependents, heads)
        self._models = [ContextCountModel(keys, is_linked, 2) for keys in contexts]
        pairs = np.arange(len(heads))
        features = np.stack([np.diff(m.get_log_ratios(pairs))[:, 0] for m in self._models], axis=1)
        sample = sample_rows(len(words.nodes))
        self._weights = fit_weights(
            features[self._pair_indices[sample]], np.zeros_like(sample), self.is_candidate[sample]
        )
        scores = (features @ self._weights)[self._pair_indices]
        self.probabilities: Floats = compute_softmax(np.where(self.is_candidate, scores, -np.inf))

    def build_signal(self) -> Signal:
        surprisals = compute_surprisal(self.probabilities[:, 0])
        surprisals *= self.probabilities.argmax(axis=1) > 0
        return Signal(self.words.expand_to_nodes(surprisals), self._explain_node)

    def _explain_node(self, node: int) -> Evidence | None:
        words = self.words
        row = int(np.searchsorted(words.nodes, node))
        slot = int(self.probabilities[row].argmax())
        pair, head = int(self._pair_indices[row, slot]), int(self.candidates[row, slot])
        number = select_explaining_model(self._models, self._weights, pair, 1, 0) if slot else None
        if number is None:
            return None
        model = self._models[number]
        unlinked_count, linked_count = model.get_counts(np.array([pair]))[0].astype(int)
        new, old = (describe_head(words, each) for each in (head, words.head[node]))
        reason = (
            f"{new} is a likelier head than {old}: elsewhere such a pair "
            f"({describe_context(words, CONTEXTS[number], node, head)}) is linked in "
            f"{linked_count:,} of {linked_count + unlinked_count:,} cases."
        )
        examples = words.nodes[self._rows[model.find_examples(pair, 1)]]
        return Evidence("head", reason, words.get_examples(examples))


def _list_candidate_heads(words: WordTable, extra_candidates: Numbers | None) -> Numbers:
    """The alternatives are the word next to the subtree on each side, and its ancestors there."""
    nodes, head, position = words.nodes, words.head, words.shard.position
    columns = [head[nodes]]
    for direction, edge in zip((-1, 1), words.subtree_spans, strict=True):
        candidate = words.get_neighbours(edge[nodes], direction)
        is_reachable = position[head[nodes]] > 0
        for _ in range(_MAX_ANCESTOR_COUNT):
            is_outside = (position[candidate] > 0) & ((candidate - edge[nodes]) * direction > 0)
            is_reachable = is_reachable & is_outside
            is_alternative = (candidate != head[nodes]) & ~words.is_punctuation[candidate]
            columns.append(np.where(is_reachable & is_alternative, candidate, -1))
            candidate = head[candidate]
    for candidate in () if extra_candidates is None else extra_candidates.T:
        is_listed = (np.stack(columns) == candidate).any(axis=0)
        columns.append(np.where(is_listed, -1, candidate))
    return np.stack(columns, axis=1)
