import json
import shutil

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.parser.model.parser import Parser
from annotator.parser.options import MAX_WORDS
from annotator.parser.transitions.trace import find_first_divergence, trace_oracle
from annotator.runtime.errors import InputError
from annotator.scoring.evaluation import compute_evaluation
from annotator.treebank import provenance, tree
from annotator.treebank.sentence import Sentence
from tests.parser.toy import NOUNS, make_toy_treebank
from tests.parser.trees import draw_trees


def make_sentence(forms, cells):
    bare = Sentence.from_forms(forms)
    return bare.with_words([w.with_cells(**cells.get(n, {})) for n, w in enumerate(bare.words, 1)])


@pytest.mark.parametrize("beam", [1, 4])
def test_it_learned_every_column_and_the_crossing_arcs(parser, beam):
    gold = make_toy_treebank(40, seed=1)
    assert any(tree.find_non_projective(sentence.heads) for sentence in gold)
    scores = compute_evaluation(
        gold, [sentence for sentence, _ in parser.annotate_sentences(gold, beam, True)]
    )
    assert min(scores[name].f1 for name in ("LAS", "UPOS", "UFeats", "Lemmas")) > 98


def test_a_sentence_parses_the_same_alone_and_in_a_batch(parser):
    bare = [provenance.clear_annotation(sentence) for sentence in make_toy_treebank(8, seed=2)]
    for sentence, together in zip(bare, parser.analyze_sentences(bare), strict=True):
        (alone,) = parser.analyze_sentences([sentence])
        assert alone.cells == together.cells
        assert alone.confidence == pytest.approx(together.confidence, abs=1e-4)


@settings(max_examples=150)
@given(heads=draw_trees(12), data=st.data())
def test_any_pins_that_fit_a_tree_are_all_kept(parser, heads, data):
    pinned = data.draw(st.sets(st.sampled_from(range(1, len(heads) + 1))))
    forms = [NOUNS[word % len(NOUNS)] for word in heads]
    sentence = make_sentence(forms, {word: {"head": str(heads[word - 1])} for word in pinned})
    (found,) = parser.analyze_sentences([sentence], data.draw(st.sampled_from([1, 3])))
    assert tree.is_tree(found.heads)
    assert all(found.heads[word - 1] == heads[word - 1] for word in pinned)
    assert [c["deprel"] == "root" for c in found.cells] == [head == 0 for head in found.heads]
    assert found.head_probabilities.sum(1) == pytest.approx(1, abs=1e-4)


def test_pins_leave_no_trace_in_the_next_parse_of_the_same_words(parser):
    forms = ["the", "otter", "chased", "the", "ferry"]
    before, _, after = (
        parser.analyze_sentences([make_sentence(forms, cells)])[0]
        for cells in ({}, {2: {"head": "0"}}, {})
    )
    assert (after.cells, after.confidence) == (before.cells, before.confidence)


def test_features_follow_a_corrected_tag(parser):
    (found,) = parser.analyze_sentences(
        [make_sentence(["the", "otters", "chased"], {2: {"upos": "VERB"}})]
    )
    assert found.cells[1]["feats"] == "Tense=Past"


def test_pinned_labels_and_tags_are_kept_even_if_new(parser):
    cells = {1: {"deprel": "root"}, 2: {"deprel": "novel", "upos": "ODD"}}
    (found,) = parser.analyze_sentences([make_sentence(["the", "otter", "chased", "."], cells)])
    assert found.heads[0] == 0
    assert cells[2].items() <= found.cells[1].items()


@pytest.mark.parametrize(
    ("sentence", "cause"),
    [
        (make_sentence("abc", {1: {"head": "2"}, 2: {"head": "1"}}), "cycle"),
        (make_sentence("abc", {1: {"head": "0"}, 2: {"head": "0"}}), "several roots"),
        (Sentence.from_forms(["a"] * (MAX_WORDS + 1)), f"{MAX_WORDS} at most"),
    ],
)
def test_what_cannot_be_parsed_is_left_with_a_note_and_the_rest_goes_on(parser, sentence, cause):
    (same, note), (other, _) = parser.annotate_sentences(
        [sentence, Sentence.from_forms(["otters"])]
    )
    assert same == sentence
    assert cause in note
    assert other.heads == (0,)


def test_the_trace_builds_the_tree_that_the_parser_gives(parser):
    gold = next(one for one in make_toy_treebank(20, seed=3) if tree.find_non_projective(one.heads))
    steps = parser.trace_transitions(gold)
    assert find_first_divergence(steps, trace_oracle(gold)) is None
    assert "SWAP" in {step.move for step in steps}
    for step in steps:
        assert sum(step.probabilities.values()) == pytest.approx(1, abs=1e-4)
        assert max(step.probabilities, key=step.probabilities.get) == step.move


def flip_byte(data):
    return data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]


def change_card(**changes):
    return lambda data: json.dumps(json.loads(data) | changes).encode()


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("weights.safetensors", lambda data: data[:1000], "damaged"),
        ("weights.safetensors", flip_byte, "damaged"),
        ("vocabulary.json", lambda _: b"", "damaged"),
        ("model.json", lambda data: data[:20], "damaged"),
        ("model.json", lambda _: b"[]", "damaged"),
        ("model.json", change_card(architecture={"transformer": None, "arc_size": 3}), "damaged"),
        ("model.json", change_card(calibration=None), "damaged"),
        ("model.json", change_card(checksums=None), "damaged"),
        ("model.json", change_card(version=99), "format 99"),
    ],
)
def test_a_damaged_model_gets_one_message(toy_model, tmp_path, name, damage, message):
    directory = shutil.copytree(toy_model, tmp_path / "model")
    (directory / name).write_bytes(damage((directory / name).read_bytes()))
    with pytest.raises(InputError, match=message):
        Parser.load(directory)


def test_the_bundled_model_parses_english(english):
    (found,) = english.analyze_sentences(
        [Sentence.from_forms(["She", "saw", "the", "video", "lectures", "."])]
    )
    assert found.heads == (2, 0, 5, 5, 2, 2)
    assert [c["deprel"] for c in found.cells] == [
        "nsubj",
        "root",
        "det",
        "compound",
        "obj",
        "punct",
    ]
    assert [c["lemma"] for c in found.cells] == ["she", "see", "the", "video", "lecture", "."]
    assert sum(file.stat().st_size for file in english.directory.iterdir()) <= 40_000_000


def test_ambiguous_sentence_has_both_alternative_parses(english):
    readings = english.find_alternative_parses(
        Sentence.from_forms(["Scientists", "count", "whales", "from", "space"]), 4
    )
    arcs = {(one.cells[4]["head"], one.cells[4]["deprel"]) for one in readings}
    assert {("2", "obl"), ("3", "nmod")} <= arcs
    assert len({one.heads for one in readings}) == len(readings)


def test_a_sentence_longer_than_the_encoders_window_parses(english):
    (found,) = english.analyze_sentences(
        [Sentence.from_forms(["unzippable", "\u200b", "qzxv"] * 90)]
    )
    assert tree.is_tree(found.heads)


def test_the_bundled_multilingual_model_parses_german():
    parser = Parser.load("multilingual", "de")
    sentence = Sentence.from_forms(["Die", "Katzen", "jagten", "einen", "Hund", "."])
    (analysis,) = parser.analyze_sentences([sentence])
    assert analysis.heads == (2, 3, 0, 5, 3, 3)
    assert [cells["deprel"] for cells in analysis.cells[:5]] == [
        "det",
        "nsubj",
        "root",
        "det",
        "obj",
    ]
    assert analysis.cells[3]["lemma"] == "ein" and "Number=Plur" in analysis.cells[1]["feats"]
    sizes = [path.stat().st_size for path in parser.directory.rglob("*") if path.is_file()]
    assert sum(sizes) <= 125_000_000 and max(sizes) <= 50_000_000


def test_lack_of_memory_is_not_reported_as_a_damaged_model(monkeypatch):
    monkeypatch.setattr("annotator.parser.model.checkpoint.Network", lambda *_: torch.empty(2**60))
    with pytest.raises(InputError, match="not enough memory"):
        Parser.load("english")
