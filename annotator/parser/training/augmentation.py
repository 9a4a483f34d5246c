"""Data augmentation by substituting subtrees and words (Shi, Livescu and Gimpel 2021).

A network soon memorizes a small treebank. A phrase or a word from another sentence, in the same
role and with the same tags, gives a new sentence with the same grammar.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from annotator.parser.example import Example
from annotator.treebank import tree

# The probabilities of substituting a phrase and a word, at full strength.
PHRASE_RATE = 0.3
WORD_RATE = 0.5
UNCHANGED_FRACTION = 0.2


class _Node(NamedTuple):
    example: Example
    word: int
    head: int
    role: tuple[object, ...]  # words with equal roles are interchangeable
    context: tuple[object, ...]  # phrases with equal contexts are interchangeable
    phrase: range  # empty for the root and for a discontinuous subtree


class SubtreeSubstitution:
    def __init__(
        self, examples: Sequence[Example], strength: float, generator: random.Random
    ) -> None:
        self.generator = generator
        self.phrase_rate, self.word_rate = strength * PHRASE_RATE, strength * WORD_RATE
        self.nodes = {id(example): list(_iterate_nodes(example)) for example in examples}
        self.words, self.phrases = defaultdict(list), defaultdict(list)
        for nodes in self.nodes.values():
            for node in nodes:
                self.words[node.role].append(node)
                if node.phrase:
                    self.phrases[node.context].append(node)

    def augment_example(self, example: Example) -> Example:
        """Return a variant of one of the examples; sometimes, and if it is no tree, itself."""
        nodes = self.nodes[id(example)]
        if not nodes or self.generator.random() < UNCHANGED_FRACTION:
            return example
        substitutes, removed = self._choose_substitutes(nodes)
        # Each node with its key and its head's. The key of a substitute's dependent is the
        # replaced word and its own word number; any other node's is 0 and its word number here.
        sequence = []
        for node in nodes:
            own_keys = (0, node.word), (0, node.head)
            if substitute := substitutes.get(node.word):
                for word in substitute.phrase:
                    part = self.nodes[id(substitute.example)][word - 1]
                    is_attached_to_top = part.head == substitute.word
                    head = own_keys[0] if is_attached_to_top else (node.word, part.head)
                    keys = own_keys if word == substitute.word else ((node.word, word), head)
                    sequence.append((part, *keys))
            elif node.word not in removed:
                sequence.append((node, *own_keys))
        numbers = {(0, 0): 0} | {key: number for number, (_, key, _) in enumerate(sequence, 1)}
        forms, cells, glosses = [], [], []
        for node, _, head in sequence:
            if self.generator.random() < self.word_rate:
                node = self.generator.choice(self.words[node.role])
            forms.append(node.example.forms[node.word - 1])
            cells.append({**node.example.cells[node.word - 1], "head": str(numbers[head])})
            glosses.append(node.example.get_gloss(node.word - 1))
        return Example(forms, cells, glosses if any(glosses) else ())

    def _choose_substitutes(self, nodes: list[_Node]) -> tuple[dict[int, _Node], set[int]]:
        """Return the substitute of each replaced phrase by its head, and those phrases' words."""
        substitutes = {}
        removed: set[int] = set()
        for node in self.generator.sample(nodes, len(nodes)):
            if (
                node.phrase
                and self.generator.random() < self.phrase_rate
                and removed.isdisjoint(node.phrase)
            ):
                removed.update(node.phrase)
                substitutes[node.word] = self.generator.choice(self.phrases[node.context])
        return substitutes, removed


def _iterate_nodes(example: Example) -> Iterator[_Node]:
    heads = example.heads
    if not tree.is_tree(heads):
        return
    for word, cells in enumerate(example.cells, 1):
        head = int(cells["head"])
        role = (cells.get("deprel"), cells.get("upos"), cells.get("feats"), head < word)
        context = (*role, example.cells[head - 1].get("upos"))
        words = tree.get_descendants(heads, word) | {word}
        span = range(min(words), max(words) + 1)
        phrase = span if head and len(span) == len(words) else range(0)
        yield _Node(example, word, head, role, context, phrase)
