"""Training examples as indices, with the oracle's derivation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from annotator.parser.decoding.compiled import derive_oracle_actions, replay_actions
from annotator.parser.example import Example
from annotator.parser.modules.network import Network
from annotator.parser.transitions.system import Ints
from annotator.parser.vocabulary import TAG_COLUMNS, UNKNOWN
from annotator.treebank.tree import is_tree


class Derivation(NamedTuple):
    """Actions, and the scorer's input before each."""

    actions: Ints  # [steps]
    slots: Ints  # [steps, SLOTS]
    legal: Ints  # [steps, 4]

    @classmethod
    def from_actions(cls, word_count: int, actions: Sequence[int] | Ints) -> Derivation:
        array = np.asarray(actions, dtype=np.int32)
        return cls(array, *replay_actions(word_count, array))


class EncodedExample(NamedTuple):
    example: Example
    cells: dict[str, list[int]]
    derivation: Derivation  # the oracle's; empty without a complete tree

    @classmethod
    def from_example(cls, example: Example, network: Network) -> EncodedExample:
        columns = (*TAG_COLUMNS, "head", "deprel")
        cells = {column: network.vocabulary.encode_column(example, column) for column in columns}
        actions = np.empty(0, dtype=np.int32)
        if network.transitions and is_tree(example.heads):
            labels = cells["deprel"] if network.transitions.labelled else [0] * len(example.forms)
            if UNKNOWN not in labels:
                tree = np.array([[UNKNOWN, *cells["head"]], [0, *labels]], dtype=np.int32)
                actions = derive_oracle_actions(*tree)
        return cls(example, cells, Derivation.from_actions(len(example.forms), actions))
