"""The facts of a basic tree that the enhancement rules consult."""

from annotator.treebank import fields
from annotator.treebank.enhanced import get_base_relation
from annotator.treebank.sentence import Row, Sentence

SUBJECTS = ("nsubj", "csubj")


class BasicTree:
    """Lists indexed by word number; index 0 is the artificial root.

    Every word of `sentence` must have a head, and the heads must have no cycle.
    """

    def __init__(self, sentence: Sentence) -> None:
        self.rows = [Row("0"), *sentence.words]
        self.heads = [0, *(head or 0 for head in sentence.heads)]
        self.labels = ["dep" if row.deprel == "_" else row.deprel for row in self.rows]
        self.relations = [get_base_relation(label) for label in self.labels]
        self.tags = [row.upos for row in self.rows]
        self.lemmas = [(row.form if row.lemma == "_" else row.lemma).lower() for row in self.rows]
        self.children: list[list[int]] = [[] for _ in self.rows]
        for word, head in enumerate(self.heads[1:], 1):
            self.children[head].append(word)

    def get_children(self, word: int, *relations: str) -> list[int]:
        return [child for child in self.children[word] if self.relations[child] in relations]

    def has_child(self, word: int, *relations: str) -> bool:
        return any(self.relations[child] in relations for child in self.children[word])

    def get_feature(self, word: int, name: str) -> str:
        return fields.get_value(self.rows[word].feats, name) or ""

    def get_verb_type(self, word: int) -> str:
        """Return the tag, verb form and voice of `word`, with its kinds of auxiliaries."""
        auxiliaries = sorted({self.labels[c] for c in self.get_children(word, "aux", "cop")})
        features = (self.get_feature(word, name) for name in ("VerbForm", "Voice"))
        return "/".join([self.tags[word], *features, *auxiliaries])

    def get_first_lemma(self, word: int, *relations: str) -> str:
        """Return the lemma of the first child of `word` with one of `relations`, or ""."""
        return next((self.lemmas[child] for child in self.get_children(word, *relations)), "")
