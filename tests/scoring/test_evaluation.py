import io
import random
from itertools import pairwise

import pytest
from udtools import udeval

from annotator.formats.conllu.writer import serialize
from annotator.runtime.errors import InputError
from annotator.scoring.annotation import Annotation
from annotator.scoring.evaluation import compute_evaluation
from annotator.scoring.options import ScoringOptions
from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits
from annotator.treebank.sentence import Row, Sentence
from tests.scoring.builders import (
    LECTURE,
    LECTURE_PREDICTED,
    SPACE_WHALES,
    WHALES,
    build_flat_tree,
    build_tree,
    count_omissions,
    mark_as_parsed,
)


def test_the_textbook_example():
    result = compute_evaluation([LECTURE], [LECTURE_PREDICTED])
    assert (result["UAS"].f1, result["LAS"].f1) == (80, 40)


def split_randomly(sequence, rng, probability):
    bounds = [
        0,
        *(position for position in range(1, len(sequence)) if rng.random() < probability),
        len(sequence),
    ]
    return [sequence[start:stop] for start, stop in pairwise(bounds)]


def generate_annotation(text, rng):
    """Few values a column, so that many words agree by chance and every metric is exercised."""
    sentences = []
    for tokens in split_randomly(split_randomly(text, rng, 0.8), rng, 0.25):
        rows, count = [], 0
        for token in tokens:
            forms = [token[0] + " " + token[1:] if len(token) > 1 and rng.random() < 0.2 else token]
            if rng.random() < 0.2:
                forms = rng.choices(["a", "b", "A", "ab", "a b"], k=rng.randint(2, 3))
                rows.append(Row(f"{count + 1}-{count + len(forms)}", token))
            for form in forms:
                count += 1
                head = str(rng.choice([count - 1, min(1, count - 1)]))
                label = rng.choice(["obj", "obj:x", "case", "det:x"]) if count > 1 else "root"
                deps = ["_", f"{head}:{label}", f"0:root|{head}:conj:a>obl", f"{head}:conj>obl:b"]
                feats = ["_"] * 4 + ["Case=Nom", "Case=Nom|Style=Rare", "Style=Rare"]
                cells = map(rng.choice, ("ab_", "XXXY", "xxy", feats, [head], [label], deps))
                rows.append(Row(str(count), form, *cells))
        if rng.random() < 0.2:
            rows.append(Row(f"{count}.1", "e", deps="1:conj"))
        sentences.append(Sentence.from_rows(rows))
    return sentences


def test_counts_match_official_scorer_for_random_tokenizations():
    for seed in range(300):
        rng = random.Random(seed)
        text = "".join(rng.choices("ab", k=rng.randint(1, 30)))
        sides = generate_annotation(text, rng), generate_annotation(text, rng)
        loaded = (udeval.load_conllu(io.StringIO(serialize(side)), "", {}) for side in sides)
        official = {
            name: (score.correct, score.gold_total, score.system_total, score.aligned_total)
            for name, score in udeval.evaluate(*loaded).items()
        }
        assert compute_evaluation(*sides).scores == official, seed


def test_punctuation_can_be_excluded():
    system = cell_edits.attach(WHALES, 6, 5)
    assert compute_evaluation([WHALES], [system])["UAS"][:2] == (5, 6)
    assert compute_evaluation([WHALES], [system], ScoringOptions(punctuation=False))["UAS"][:3] == (
        5,
        5,
        5,
    )


def test_punctuation_is_detected_by_gold_upos_or_characters():
    gold = build_tree("a/0/root/X %/1/dep/SYM ,/1/pnct/XP")
    system = build_tree("a/0/root/PUNCT %/1/dep/PUNCT ,/2/pnct/NOUN")
    assert compute_evaluation([gold], [system], ScoringOptions(punctuation=False))["LAS"][:3] == (
        2,
        2,
        2,
    )


def test_subtypes_are_ignored_by_default():
    system = cell_edits.set_cell(WHALES, 1, "deprel", "nsubj:pass")
    assert compute_evaluation([WHALES], [system])["LAS"].correct == 6
    assert compute_evaluation([WHALES], [system], ScoringOptions(subtypes=True))["LAS"].correct == 5


def test_gold_includes_only_finished_manual_sentences():
    others = [build_flat_tree(text) for text in ("a b", "c d", "e f")]
    gold = [
        mark_as_parsed(others[0]),
        provenance.pin(mark_as_parsed(others[1]), 1),
        cell_edits.detach(others[2], 2),
        LECTURE,
    ]
    result = compute_evaluation(gold, [*others, LECTURE_PREDICTED])
    assert (result.sentences, result["LAS"].f1) == (1, 40)
    assert count_omissions(result.notes) == {
        ("gold", "marked parsed, so not accepted"): 1,
        ("gold", "marked draft, so not accepted"): 1,
        ("gold", "unfinished (words without HEAD)"): 1,
    }


def test_unattached_system_words_count_as_errors():
    result = compute_evaluation([WHALES], [cell_edits.detach(WHALES, 2)])
    assert result["UAS"][:3] == (5, 6, 6)
    assert "without a head count as wrong" in result.notes.lines()[0]


def test_cycles_and_several_roots_count():
    gold = [build_tree("a/2/x b/1/x c/0/root"), build_tree("d/0/root e/0/root")]
    system = [build_tree("a/2/x b/3/x c/0/root"), build_tree("d/0/root e/0/root")]
    assert compute_evaluation(gold, system)["LAS"][:2] == (4, 5)


def test_text_mismatch_is_reported():
    altered = cell_edits.set_cell(WHALES, 3, "form", "whiles")
    result = compute_evaluation([LECTURE, WHALES], [LECTURE_PREDICTED, altered])
    assert (result["LAS"][:3], result["Tokens"][:3]) == ((8, 11, 11), (10, 11, 11))
    assert result.notes.lines()[0] == (
        "The text differs: gold, sentence whales, word 3 has “whales from space .”, "
        "but system, sentence whales, word 3 has “whiles from space .”"
    )


@pytest.mark.parametrize("system", [[], [WHALES], [Sentence("1\tbroken\n")]])
def test_disjoint_inputs_raise_input_error(system):
    with pytest.raises(InputError, match="Nothing can be compared"):
        compute_evaluation([LECTURE], system)


def test_label_case_mismatch_is_reported():
    result = compute_evaluation([LECTURE], [cell_edits.set_cell(LECTURE, 2, "deprel", "ROOT")])
    assert result["LAS"].f1 == 80
    assert (
        "word 2 has “root”, but system, sentence lecture, word 2 has “ROOT”"
        in result.notes.lines()[0]
    )


def test_unverified_columns_are_not_scored():
    gold = Annotation(
        "gold",
        [provenance.accept(mark_as_parsed(WHALES), "")],
        annotated_columns=("head", "deprel"),
    )
    result = compute_evaluation(gold, [WHALES])
    assert list(result.scores) == ["Tokens", "Sentences", "Words", "UAS", "LAS", "CLAS"]
    assert result.notes.lines()[0].startswith("Left out DEPS, FEATS, LEMMA, UPOS, XPOS")


def test_breakdowns_and_confusions():
    crossing = build_tree("a/3/x b/0/root c/2/x d/1/x")
    result = compute_evaluation(
        [WHALES, crossing], [SPACE_WHALES, build_tree("a/3/x b/0/root c/2/x d/3/x")]
    )
    breakdown = result.details.breakdown
    tables = {
        kind: {row.name: row[1:5] for row in rows}
        for kind, rows in breakdown.get_class_scores().items()
    }
    assert tables["relation"]["obl"] == (1, 0, 0, 0)
    assert tables["relation"]["nsubj"] == (1, 1, 100, 100)
    assert tables["arc length"]["root"] == (2, 2, 100, 100)
    assert tables["arc length"]["3–6"] == (3, 1, 100, pytest.approx(100 / 3))
    assert tables["projectivity"]["non-projective"] == (2, 1, 100, 50)
    assert breakdown.get_confusions() == [("obl", "nmod", [(0, 5)])]
    assert breakdown.locations["x", "x"] == [(1, 4)]


def test_counts_are_summed_over_batches():
    result = compute_evaluation([LECTURE] * 900, [LECTURE_PREDICTED] * 900)
    assert result["LAS"] == (1800, 4500, 4500, 4500)


def test_missing_system_sentence_lowers_recall_but_not_precision():
    result = compute_evaluation([LECTURE, WHALES], [LECTURE])
    assert (result["LAS"][:3], result["Sentences"][:3]) == ((5, 11, 5), (1, 2, 1))
    assert result.notes.lines() == [
        "Counted as wrong: 1 sentence of gold that system lacks; first at gold, sentence whales"
    ]


def test_different_sentence_with_the_same_id_counts_as_missing():
    result = compute_evaluation([LECTURE, WHALES], [LECTURE, build_flat_tree("Go away", "whales")])
    assert result["UAS"][:3] == (5, 11, 5)


def test_column_is_scored_only_in_sentences_where_it_was_verified():
    unverified = provenance.accept(mark_as_parsed(WHALES), "", visible_columns=())
    tagged = build_tree("Dive/0/root/VERB deep/1/advmod/ADV")
    result = compute_evaluation([unverified, tagged], [WHALES, tagged])
    assert (result["UPOS"].gold, result["LAS"].gold) == (2, 8)
