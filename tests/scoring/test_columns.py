"""Kappa and per-feature metrics, against scikit-learn."""

import random

import pytest
from sklearn.metrics import accuracy_score, cohen_kappa_score, precision_recall_fscore_support

from annotator.scoring.agreement import compute_agreement
from annotator.scoring.evaluation import compute_evaluation
from annotator.treebank import fields
from annotator.treebank.sentence import Row, Sentence
from tests.scoring.builders import build_annotation

FEATURES = {"Case": ["Nom", "Acc", "Gen", None], "Number[psor]": ["Sing", "Plur", None, None]}


def generate_words(rng):
    """Return one dict of column and feature values per word."""
    choices = {"lemma": "abcdef", "upos": "NVA", "xpos": "xy", "deprel": "pqrs", "Gloss": "ghi"}
    return [
        {name: rng.choice(values) for name, values in (choices | FEATURES).items()}
        for _ in range(2500)
    ]


def build_sentences(words):
    sentences = []
    for start in range(0, len(words), 5):
        rows = []
        for number, word in enumerate(words[start : start + 5], 1):
            feats = fields.join_items(f"{name}={word[name]}" for name in FEATURES if word[name])
            tags = word["lemma"], word["upos"], word["xpos"], feats
            arc = str(number - 1), word["deprel"]
            rows.append(Row(str(number), f"w{start}", *tags, *arc, misc=f"Gloss={word['Gloss']}"))
        sentences.append(Sentence.from_rows(rows))
    return sentences


@pytest.fixture(scope="module")
def versions():
    rng = random.Random(0)
    first = generate_words(rng)
    second = [
        {name: noise[name] if rng.random() < 0.3 else value for name, value in word.items()}
        for word, noise in zip(first, generate_words(rng), strict=True)
    ]
    return first, second


def get_values(versions, name):
    return [[word[name] or "none" for word in words] for words in versions]


def test_agreement_and_kappa_equal_scikit_learn(versions):
    result = compute_agreement([build_annotation("", *build_sentences(v)) for v in versions])
    for name in ("lemma", "upos", "xpos", "Gloss"):
        values = get_values(versions, name)
        expected = 2500, 100 * accuracy_score(*values), 100 * cohen_kappa_score(*values)
        assert result.columns[name] == pytest.approx(expected)
    label_kappa = 100 * cohen_kappa_score(*get_values(versions, "deprel"))
    assert result.get_mean("label_kappa") == pytest.approx(label_kappa)
    for name in FEATURES:
        values = get_values(versions, name)
        present = [pair for pair in zip(*values, strict=True) if pair != ("none", "none")]
        accuracy = accuracy_score(*zip(*present, strict=True))
        expected = len(present), 100 * accuracy, 100 * cohen_kappa_score(*values)
        assert result.features[name] == pytest.approx(expected)


def test_feature_scores_equal_scikit_learn(versions):
    features = compute_evaluation(*map(build_sentences, versions)).features
    for name, labels in FEATURES.items():
        expected = precision_recall_fscore_support(
            *get_values(versions, name), labels=list(filter(None, labels)), average="micro"
        )
        score = features[name]
        assert (score.precision, score.recall, score.f1) == pytest.approx(
            [100 * value for value in expected[:3]]
        )


def test_column_is_compared_only_in_sentences_where_both_fill_it(versions):
    first = versions[0][:10]
    second = [word | {"lemma": "_"} for word in first[:6]] + first[6:]
    annotations = [build_annotation("", *build_sentences(words)) for words in (first, second)]
    assert compute_agreement(annotations).columns["lemma"][:2] == (5, 80)
