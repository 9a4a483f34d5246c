"""The vectorised matcher against one that tries every assignment of words to names."""

import itertools
import random
import re

import pytest

from annotator.search import index, matcher
from annotator.search.index import SearchIndex
from annotator.search.query import count_matches, find_matches, parse_query
from annotator.treebank import tree
from annotator.treebank.sentence import Row, Sentence

LABELS = ["nsubj", "nsubj:pass", "obj", "obl"]


def make_random_sentence(rng, number):
    """Mostly trees; some have cycles, several roots or missing heads."""
    size = rng.randint(1, 6)
    order = rng.sample(range(1, size + 1), size)
    heads = {word: rng.choice(order[:at]) if at else 0 for at, word in enumerate(order)}
    if rng.random() < 0.25:
        heads[rng.choice(order)] = rng.choice(["_", *range(size + 1)])
    rows = [
        Row(str(word), rng.choice(["a", "b", "ab"]), "_", rng.choice(["N", "V"]), "_",
            rng.choice(["_", "Tense=Fut", "Tense=Past"]), str(heads[word]), rng.choice(LABELS))
        for word in range(1, size + 1)
    ]  # fmt: skip
    return Sentence.from_rows(rows, [f"# sent_id = s{number}"])


def get_value(sentence, word, key):
    if word == 0:
        return "__0__" if key == "form" else None
    row = sentence.words[word - 1]
    return row.feats.partition("=")[2] or None if key == "Tense" else getattr(row, key)


def get_label(sentence, head, word):
    return sentence.words[word - 1].deprel if word and sentence.heads[word - 1] == head else None


def is_ancestor(sentence, upper, word):
    for _ in sentence.words:
        word = sentence.heads[word - 1] if word else None
        if word == upper:
            return True
    return False


def is_crossing(s, a, b, c, d):
    (left, right), (start, stop) = sorted([sorted((a, b)), sorted((c, d))])
    return get_label(s, a, b) and get_label(s, c, d) and left < start < right < stop


def get_tenses(s, a, b):
    return {get_value(s, a, "Tense"), get_value(s, b, "Tense")}


# Each clause as Grew writes it, with its meaning written out by hand.
CLAUSES = {
    "{0} []": lambda s, a: True,
    "{0} [upos=V]": lambda s, a: get_value(s, a, "upos") == "V",
    "{0} [Tense<>Fut]": lambda s, a: get_value(s, a, "Tense") == "Past",
    "{0} [!Tense, upos]": lambda s, a: a and not get_value(s, a, "Tense"),
    "{0} [upos=N, Tense]|[form=b]": lambda s, a: (
        (get_value(s, a, "upos") == "N" and get_value(s, a, "Tense"))
        or get_value(s, a, "form") == "b"
    ),
    '{0} [form=re"a.?"]': lambda s, a: re.fullmatch("a.?", get_value(s, a, "form")),
    "{0} -[obj]-> *": lambda s, a: any(get_label(s, a, int(w.id)) == "obj" for w in s.words),
    "* -[obl]-> {0}": lambda s, a: (
        a and s.heads[a - 1] is not None and s.words[a - 1].deprel == "obl"
    ),
    "{0} -> {1}": get_label,
    "{0} -[nsubj]-> {1}": lambda s, a, b: get_label(s, a, b) == "nsubj",
    "{0} -[1=nsubj]-> {1}": lambda s, a, b: get_label(s, a, b) in ("nsubj", "nsubj:pass"),
    "{0} -[^obj|obl]-> {1}": lambda s, a, b: get_label(s, a, b) in ("nsubj", "nsubj:pass"),
    "{0} -[1=nsubj|obj, !2]-> {1}": lambda s, a, b: get_label(s, a, b) in ("nsubj", "obj"),
    "e{n}: {0} -> {1}; e{n}.projective = no": lambda s, a, b: (
        get_label(s, a, b) and b in tree.find_non_projective(s.heads)
    ),
    "{0} < {1}": lambda s, a, b: a + 1 == b,
    "{0} << {1}": lambda s, a, b: a < b,
    "{0} ->> {1}": is_ancestor,
    "{0} []; {1} []; {0}.Tense = {1}.Tense": lambda s, a, b: (
        get_tenses(s, a, b) in ({"Fut"}, {"Past"})
    ),
    "{0} []; {1} []; {0}.Tense <> {1}.Tense": lambda s, a, b: (
        get_tenses(s, a, b) == {"Fut", "Past"}
    ),
    "{0} []; {1} []; length({0}, {1}) > 1": lambda s, a, b: abs(a - b) > 1,
    "{0} []; {1} []; delta({0}, {1}) = -2": lambda s, a, b: b - a == -2,
    "e{n}: {0} -> {1}; f{n}: {2} -> {3}; e{n} >< f{n}": is_crossing,
}


def make_random_block(rng, names, serial):
    clauses = []
    for _ in range(rng.randint(1, 3)):
        template, meaning = rng.choice(list(CLAUSES.items()))
        used = rng.sample(names, len(set(re.findall(r"\{\d}", template))))
        clauses.append((template.format(*used, n=next(serial)), meaning, used))
    return clauses


def iter_assignments(sentence, block, bound):
    names = sorted({name for _, _, used in block for name in used} - set(bound))
    for words in itertools.product(range(len(sentence.words) + 1), repeat=len(names)):
        nodes = bound | dict(zip(names, words, strict=True))
        distinct = [word for name, word in nodes.items() if not name.endswith("$")]
        if len(set(distinct)) == len(distinct) and all(
            meaning(sentence, *(nodes[name] for name in used)) for _, meaning, used in block
        ):
            yield nodes


@pytest.mark.parametrize("seed", range(10))
def test_agrees_with_brute_force(seed, monkeypatch):
    monkeypatch.setattr(matcher, "MAX_TABLE_ROWS", 40)
    monkeypatch.setattr(index, "SHARD_SENTENCE_COUNT", 5)
    rng = random.Random(seed)
    sentences = [make_random_sentence(rng, number) for number in range(12)]
    searched, total = SearchIndex(sentences), 0
    for _ in range(25):
        serial = itertools.count()
        pattern = make_random_block(rng, ["A", "B", "C", "D$"], serial)
        filters = [
            (
                rng.choice(["with", "without"]),
                make_random_block(rng, ["A", "B", "C", "E"], serial)[:2],
            )
            for _ in range(rng.randint(0, 2))
        ]
        text = " ".join(
            f"{keyword} {{ {'; '.join(clause for clause, _, _ in block)} }}"
            for keyword, block in [("pattern", pattern), *filters]
        )
        expected = [
            (index, sorted(nodes.items()))
            for index, sentence in enumerate(sentences)
            for nodes in iter_assignments(sentence, pattern, {})
            if all(
                any(iter_assignments(sentence, block, nodes)) == (keyword == "with")
                for keyword, block in filters
            )
        ]
        found = [
            (m.index, sorted(m.nodes.items())) for m in find_matches(parse_query(text), searched)
        ]
        assert sorted(found) == sorted(expected), text
        assert count_matches(parse_query(text), searched) == len(expected)
        total += len(expected)
    assert total > 0


def test_an_edited_corpus_answers_like_a_new_one(monkeypatch):
    monkeypatch.setattr(index, "SHARD_SENTENCE_COUNT", 4)
    rng = random.Random(0)
    sentences = [make_random_sentence(rng, number % 5) for number in range(20)]
    followed, query = SearchIndex(sentences), parse_query("pattern { X -[obj]-> Y }")
    for _ in range(40):
        start = rng.randrange(len(sentences) + 1)
        added = [
            rng.choice([*sentences, make_random_sentence(rng, 0)]) for _ in range(rng.randint(0, 2))
        ]
        sentences[start : start + rng.randint(0, 2)] = added
        followed = followed.with_sentences(sentences)
        assert list(find_matches(query, followed)) == list(
            find_matches(query, SearchIndex(sentences))
        )
