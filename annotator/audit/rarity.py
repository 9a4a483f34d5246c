"""Scores combinations of relation, tags and direction that are rare in the treebank."""

import numpy as np

from annotator.audit.evidence import Evidence, Signal, Signals
from annotator.audit.word_table import WordTable

_MAX_RARE_COUNT, _MAX_RARE_FRACTION = 3, 0.02


def build_rarity_signals(words: WordTable) -> Signals:
    nodes, relation = np.arange(words.size), words["relation"]
    totals = np.bincount(relation)[relation]
    [keys] = words.hash_contexts(["d.relation d.upos h.upos side"], nodes, words.head)
    _, inverse, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    counts = sizes[inverse]
    is_rare = (counts <= _MAX_RARE_COUNT) & (counts <= _MAX_RARE_FRACTION * totals)
    is_crossing = words.shard.get_nonprojective_mask()
    crossing_counts = np.bincount(relation, is_crossing)[relation].clip(min=1)
    is_rare_crossing = is_crossing & (crossing_counts <= _MAX_RARE_FRACTION * totals)

    def explain_combination(node: int) -> Evidence:
        head = words.head[node]
        side = "before" if node < head else "after"
        source = f" {side} a head that is {words.get_text('upos', head)}" * (
            not words.is_root(node)
        )
        return Evidence(
            "rare",
            f"Only {counts[node]} of {totals[node]:,} {words.get_text('relation', node)} arcs "
            f"end in {words.get_text('upos', node)}{source}.",
        )

    def explain_crossing(node: int) -> Evidence:
        return Evidence(
            "rare",
            f"Only {crossing_counts[node]:.0f} of {totals[node]:,} "
            f"{words.get_text('relation', node)} arcs are non-projective, like this one.",
        )

    return {
        "rare": Signal(np.log(totals / counts, dtype=np.float32) * is_rare, explain_combination),
        "crossing": Signal(
            np.log(totals / crossing_counts, dtype=np.float32) * is_rare_crossing, explain_crossing
        ),
    }
