import re
from dataclasses import replace

import pytest

from annotator.formats.conllu.writer import write_file
from annotator.project import retraining
from annotator.project.corpus import read_corpus
from annotator.project.model_selection import find_model_store, select_language, select_model
from annotator.project.model_store import ModelStore
from annotator.project.project import Project
from annotator.treebank.sentence import Sentence
from tests.parser.toy import make_toy_treebank

GOLD = list({retraining.get_text_key(s): s for s in make_toy_treebank(80, seed=6)}.values())
# A convention that the toy model does not know. It affects about 60% of the arcs.
RELABELED = [Sentence(re.sub(r"\t(det|punct|obj)\t", "\tdep\t", s.source)) for s in GOLD]


@pytest.fixture
def run_round(tmp_path, monkeypatch):
    """Write a file, retrain on it, and return the result and the sentences of each training."""
    trainings = []
    train_model = retraining.train_model

    def record_training(sentences, *args, **kwargs):
        trainings.append(set(sentences))
        return train_model(sentences, *args, **kwargs)

    monkeypatch.setattr(retraining, "train_model", record_training)

    def retrain_on(sentences, name="a.conllu", epochs=8):
        trainings.clear()
        write_file(tmp_path / name, sentences)
        corpus = read_corpus([tmp_path / name])
        store = find_model_store(corpus, select_language(corpus))
        plan = retraining.plan_round(corpus, store, select_model(corpus))
        options = replace(plan.options, epochs=epochs, preset="malt", start_from=None)
        plan = replace(plan, options=options)
        outcome = retraining.run_round(plan)
        retraining.record_round(store, plan, outcome)
        return outcome.result, list(trainings)

    return retrain_on


@pytest.fixture
def declare_toy_model(tmp_path, toy_model):
    settings = f"model = '{toy_model}'\nreserved = ['{GOLD[0].sent_id}']"
    (tmp_path / "annotator.toml").write_text(settings)


def test_a_candidate_is_tested_on_later_sentences_and_then_adopted(
    run_round, declare_toy_model, tmp_path
):
    result, trainings = run_round(RELABELED[:13])
    assert trainings == [set(RELABELED[1:13])]
    assert (result.is_adopted, result.held_out_count) == (False, 0)
    assert result.test_score is not None
    result, trainings = run_round(RELABELED[13:25], "b.conllu")
    assert trainings == [set(RELABELED[1:25])]
    assert (result.is_adopted, result.held_out_count) == (True, 12)
    assert result.new_score > result.old_score
    assert select_model(read_corpus([tmp_path / "a.conllu"])).model.name == "learned-from-24"
    assert len(list(tmp_path.glob(".annotator/parser/*/learned-*"))) == 1


def test_enough_sentences_are_compared_at_once_and_then_all_trained_on(
    run_round, declare_toy_model
):
    result, (probe, final) = run_round(RELABELED[:31])
    assert (len(probe), result.held_out_count, final) == (20, 10, set(RELABELED[1:31]))
    assert result.is_adopted


def test_a_model_that_is_no_better_is_not_adopted(
    run_round, declare_toy_model, tmp_path, toy_model
):
    result, _ = run_round(GOLD[:19])
    assert result.held_out_count == 6
    assert not result.is_adopted
    assert select_model(read_corpus([tmp_path])).model.directory == toy_model


@pytest.mark.parametrize(
    ("differences", "expected"),
    [([], 1), ([3] * 4, 1 / 16), ([1, 2, 3, 4, 5], 1 / 32), ([9, 0, 0, -1], 1 / 2), ([-2], 1)],
)
def test_the_p_value_is_exact(differences, expected):
    assert retraining.compute_p_value(differences) == expected


def test_rounds_start_at_five_sentences_and_then_follow_growth():
    store, sizes = ModelStore(Project()), []
    for count in range(1, 60):
        keys = set(map(str, range(count)))
        if not retraining.count_remaining_sentences(store, keys):
            store.state.trained_keys = keys
            sizes.append(count)
    assert sizes == [5, 10, 15, 20, 25, 31, 38, 47, 58]
