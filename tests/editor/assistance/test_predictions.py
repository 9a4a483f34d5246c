import numpy as np
import pytest

from annotator.editor.assistance.predictions import apply_analysis
from annotator.parser.analysis import Analysis
from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits
from annotator.treebank.sentence import Sentence

SENTENCE = Sentence.from_forms(["a", "b", "c", "d"])
UNSURE = (0.9, 0.1, 0.2, 0.1)


def apply_prediction(sentence, confidence, is_trusted=False, heads=(2, 0, 2, 3)):
    cells = [{"head": str(head), "deprel": "dep", "upos": "X"} for head in heads]
    tags = np.array([[0.9], [0.9], [0.3], [0.9]], dtype=np.float32)
    analysis = Analysis(cells, confidence, tag_probabilities=tags, tags=["X"])
    return apply_analysis(sentence, analysis, "weak", fill_deps=False, is_trusted=is_trusted)


def test_a_weak_model_offers_only_its_confident_cells():
    parsed = apply_prediction(SENTENCE, UNSURE)
    assert parsed.heads == (2, None, None, None)
    assert [word.upos for word in parsed.words] == ["X", "X", "_", "X"]
    assert provenance.get_status(parsed) == "parsed" and provenance.can_parser_modify(parsed)


@pytest.mark.parametrize(
    ("confidence", "is_trusted"), [(UNSURE, True), ((0.9, 0.9, 0.1, 0.1), False)]
)
def test_a_trusted_or_mostly_confident_model_offers_the_whole_tree(confidence, is_trusted):
    assert apply_prediction(SENTENCE, confidence, is_trusted).heads == (2, 0, 2, 3)


def test_a_manual_head_gets_its_label_and_a_shown_arc_is_not_withdrawn():
    corrected = cell_edits.attach(apply_prediction(SENTENCE, UNSURE), 4, 3)
    parsed = apply_prediction(corrected, (0.1, 0.1, 0.1, 0.1))
    assert (parsed.heads, parsed.words[3].deprel) == ((2, None, None, 3), "dep")
