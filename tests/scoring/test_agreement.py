from collections import Counter

import pytest

from annotator.formats.conllu.reader import read_file
from annotator.runtime.errors import InputError
from annotator.scoring.agreement import compute_agreement
from annotator.scoring.annotation import Annotation
from annotator.scoring.columns import compute_kappa
from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits, sentence_edits, word_edits
from tests.scoring.builders import (
    LECTURE,
    LECTURE_PREDICTED,
    SPACE_WHALES,
    WHALES,
    build_annotation,
    build_flat_tree,
    count_omissions,
    mark_as_parsed,
)


@pytest.mark.parametrize(
    ("language", "expected"), [("da", [96.12, 90.43, 95.68]), ("en", [93.83, 88.44, 92.37])]
)
def test_copenhagen_treebanks_match_published_metrics(shared, language, expected):
    paths = (shared / "data/agreement").glob(f"{language}-*")
    result = compute_agreement([Annotation(path.stem, read_file(path).sentences) for path in paths])
    metrics = {"uas": result.uas, "las": result.las, "alpha": result.alpha}
    assert [round(value, 2) for value in metrics.values()] == expected
    assert result.notes.lines() == []
    metrics["label_kappa"] = result.get_mean("label_kappa")
    for name, value in metrics.items():
        low, high = result.intervals[name]
        assert value - 4 < low < value < high < value + 4


def test_three_annotators_with_partial_overlap_in_any_order():
    result = compute_agreement(
        [
            build_annotation("a", LECTURE, WHALES, build_flat_tree("only here")),
            build_annotation("b", SPACE_WHALES, LECTURE_PREDICTED),
            build_annotation("c", LECTURE),
        ]
    )
    assert {pair.name: pair.counts[:3] for pair in result.pairs} == {
        "a / b": (22, 9, 7),
        "a / c": (10, 5, 5),
        "b / c": (10, 4, 2),
    }
    assert result.las == pytest.approx((700 / 11 + 100 + 40) / 3)
    assert count_omissions(result.notes) == {("a", "annotated by nobody else"): 1}


def test_predicted_sentences_are_excluded_from_agreement():
    result = compute_agreement(
        [
            build_annotation("a", LECTURE, WHALES),
            build_annotation("b", LECTURE_PREDICTED, mark_as_parsed(WHALES)),
        ]
    )
    assert (result.uas, result.las, result.get_mean("label_accuracy")) == (80, 40, 60)
    assert count_omissions(result.notes) == {
        ("a", "finished by nobody else"): 1,
        ("b", "marked parsed, so not accepted"): 1,
    }


def test_alignment_of_different_tokenizations_is_symmetric():
    merged = word_edits.merge_words(LECTURE, 4, 5)
    halves = sentence_edits.split_sentence(WHALES, 4)
    one, other = build_annotation("a", LECTURE, WHALES), build_annotation("b", *halves, merged)
    result = compute_agreement([one, other])
    assert result.sentences == 2
    assert result.pairs[0].counts == compute_agreement([other, one]).pairs[0].counts
    assert result.pairs[0].counts.words == 21
    assert "tokenization differs" in result.notes.lines()[0]


def test_text_mismatch_is_reported():
    altered = cell_edits.set_cell(WHALES, 3, "form", "whiles")
    result = compute_agreement(
        [build_annotation("a", LECTURE, WHALES), build_annotation("b", LECTURE, altered)]
    )
    assert "“whiles from space .”" in result.notes.lines()[0]
    assert (result.sentences, result.las, count_omissions(result.notes)) == (2, 100, {})
    with pytest.raises(InputError, match="The text differs: a, sentence lecture, word 1 has “She"):
        compute_agreement([build_annotation("a", LECTURE), build_annotation("b", WHALES)])


def test_agreement_by_origin_and_correction_rates():
    initial_parse = mark_as_parsed(SPACE_WHALES)
    uncorrected = provenance.accept(initial_parse, "b")
    corrected = provenance.accept(cell_edits.attach(initial_parse, 5, 2, "obl"), "a")
    annotations = [
        build_annotation("a", LECTURE, corrected),
        build_annotation("b", LECTURE_PREDICTED, uncorrected),
    ]
    annotations[0].initial_parses = {1: initial_parse}
    result = compute_agreement(
        annotations, parser=build_annotation("udpipe", LECTURE, SPACE_WHALES)
    )
    assert [(s.name, s.sentence_count, round(s.counts.las)) for s in result.by_origin] == [
        ("blind", 1, 40),
        ("pre-annotated", 1, 83),
    ]
    assert [(*each[:3], round(each.rate)) for each in result.correction_rates] == [
        ("a", "the parse first seen", 1, 17),
        ("b", "udpipe", 1, 0),
    ]
    assert [pair.name for pair in result.parser_pairs] == ["a / udpipe", "b / udpipe"]
    assert result.las == compute_agreement(annotations).las


def test_cohens_kappa():
    pairs = Counter({("y", "y"): 20, ("y", "n"): 5, ("n", "y"): 10, ("n", "n"): 15})
    assert compute_kappa(pairs) == pytest.approx(40)
    assert compute_kappa(Counter({("y", "y"): 3})) is None


def test_untagged_words_give_no_kappa_for_upos():
    assert (
        compute_agreement(
            [build_annotation("a", LECTURE), build_annotation("b", LECTURE)]
        ).get_mean("upos_kappa")
        is None
    )
    assert (
        compute_agreement([build_annotation("a", WHALES), build_annotation("b", WHALES)]).get_mean(
            "upos_kappa"
        )
        == 100
    )


def test_required_columns_follow_the_annotated_layers():
    raw = provenance.clear_annotation(WHALES)
    with pytest.raises(InputError, match="Nothing can be compared"):
        compute_agreement([build_annotation(name, raw) for name in "ab"])
    glossed = [build_annotation(name, cell_edits.set_misc(raw, 1, "Gloss", name)) for name in "ab"]
    assert compute_agreement(glossed).columns == {"Gloss": (1, 0, 0)}
    partial_tree = cell_edits.detach(WHALES, 1)
    tagged = [Annotation(name, [partial_tree], annotated_columns=("upos",)) for name in "ab"]
    result = compute_agreement(tagged)
    assert (result.las, result.columns["upos"].agreement) == (None, 100)
