import random

import pytest

from annotator.parser.model.parser import Parser
from annotator.parser.options import TrainingOptions, TrainingReport
from annotator.parser.training.augmentation import SubtreeSubstitution
from annotator.parser.training.dataset import select_training_data
from annotator.parser.training.pipeline import train_model
from annotator.runtime.errors import InputError
from annotator.runtime.tasks import TaskContext
from annotator.scoring.evaluation import compute_evaluation
from annotator.treebank import provenance, tree
from annotator.treebank.sentence import Sentence
from tests.parser.toy import make_toy_treebank

QUICK = TrainingOptions(start_from="scratch", epochs=1, with_tokenizer=False)


def parse_with_model(directory, gold, beam=1):
    return [
        sentence
        for sentence, _ in Parser.load(directory).annotate_sentences(gold, beam, overwrite=True)
    ]


@pytest.mark.parametrize(
    ("preset", "non_projective", "on_beam"),
    [
        ("malt", "pseudo-projective", False),
        ("chen-manning", "swap", True),
        ("biaffine", "projective", False),
        ("default", "projective", True),
    ],
)
def test_each_preset_learns_and_keeps_crossing_pins(tmp_path, preset, non_projective, on_beam):
    options = TrainingOptions(
        preset,
        start_from="scratch",
        epochs=16,
        non_projective=non_projective,
        global_training=on_beam,
    )
    train_model(make_toy_treebank(60), tmp_path, options, dev=[])
    gold = make_toy_treebank(30, seed=1)
    parsed = parse_with_model(tmp_path, gold, beam=4 if on_beam else 1)
    assert compute_evaluation(gold, parsed)["LAS"].f1 > 90
    crossing = any(tree.find_non_projective(sentence.heads) for sentence in parsed)
    assert crossing == (non_projective != "projective")
    bare = Sentence.from_forms(["the", "otter", "chased", "alone"])
    pins = zip(bare.words, "34__", strict=True)
    (found,) = Parser.load(tmp_path).analyze_sentences(
        [bare.with_words([w._replace(head=h) for w, h in pins])]
    )
    assert found.heads[:2] == (3, 4)
    assert tree.is_tree(found.heads)


def change_word(sentence, word, **cells):
    words = list(sentence.words)
    words[word - 1] = words[word - 1].with_cells(**cells)
    return sentence.with_words(words)


def test_imperfect_sentences_are_used_or_named(parser, tmp_path):
    good = make_toy_treebank(24)
    sentences = [
        change_word(good[0], 1, head="_", deprel="_"),
        change_word(good[1], 1, head="1"),
        provenance.clear_annotation(good[2]),
        next(parser.annotate_sentences([good[3]], overwrite=True))[0],
        *good[4:],
    ]
    report = train_model(sentences, tmp_path, QUICK)
    assert (report.sentences, report.partial) == (22, ["toy0-1", "toy0-2"])
    assert sorted(report.skipped.values()) == [["toy0-3"], ["toy0-4"]]
    assert report.held_out == 2
    assert "LAS" in report.scores


def test_a_treebank_of_arcs_alone_trains_and_no_tags_are_made_up(tmp_path):
    blank = dict.fromkeys(("upos", "lemma", "feats"), "_")
    bare = [
        s.with_words([word.with_cells(**blank) for word in s.words]) for s in make_toy_treebank(20)
    ]
    assert set(train_model(bare, tmp_path, QUICK).scores) == {"UAS", "LAS"}
    (parsed,) = parse_with_model(tmp_path, bare[:1])
    assert {(word.upos, word.lemma, word.feats) for word in parsed.words} == {("_", "_", "_")}


def test_continuing_keeps_what_was_known_and_learns_new_labels(toy_model, tmp_path):
    renamed = [Sentence(s.source.replace("\tobj\t", "\tOBJEKT\t")) for s in make_toy_treebank(40)]
    train_model(renamed, tmp_path, TrainingOptions(start_from=toy_model, epochs=12), dev=[])
    assert compute_evaluation(renamed, parse_with_model(tmp_path, renamed))["LAS"].f1 > 97


def test_cancelling_leaves_the_old_model_and_finishing_keeps_other_files(tmp_path):
    directory = tmp_path / "model"
    train_model(make_toy_treebank(20), directory, QUICK)
    (directory / "backup").mkdir()
    (directory / "backup" / "weights.safetensors").write_text("mine")
    before = {file: file.read_bytes() for file in directory.rglob("*.*")}

    def cancel(progress):
        if progress.fraction > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_model(make_toy_treebank(20, seed=1), directory, QUICK, task=TaskContext(cancel))
    assert {file: file.read_bytes() for file in directory.rglob("*.*")} == before
    train_model(make_toy_treebank(20, seed=1), directory, QUICK)
    assert (directory / "backup" / "weights.safetensors").read_text() == "mine"
    assert list(tmp_path.iterdir()) == [directory]


def test_refusals_come_before_any_training(tmp_path):
    with pytest.raises(InputError, match="found 0; 20 unannotated"):
        train_model(map(provenance.clear_annotation, make_toy_treebank(20)), tmp_path / "model")
    (tmp_path / "thesis.tex").write_text("years of work")
    with pytest.raises(InputError, match="other files"):
        train_model(make_toy_treebank(20), tmp_path)


def test_augmentation_makes_new_trees_of_the_same_grammar():
    examples = [
        one.example for one in select_training_data(make_toy_treebank(50), QUICK, TrainingReport())
    ]
    grafter = SubtreeSubstitution(examples, 1.0, random.Random(0))
    variants = [grafter.augment_example(example) for example in examples * 10]

    def collect_arcs(many):
        return {
            (cells["deprel"], cells["upos"], one.cells[head - 1]["upos"], head < word)
            for one in many
            for word, (cells, head) in enumerate(zip(one.cells, one.heads, strict=True), 1)
        }

    assert all(tree.is_tree(variant.heads) for variant in variants)
    assert collect_arcs(variants) == collect_arcs(examples)
    assert len({tuple(variant.forms) for variant in variants}) > 3 * len(examples)
