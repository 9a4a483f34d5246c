from annotator.formats.conllu.reader import read_text
from annotator.formats.conllu.writer import iter_serialized, serialize
from annotator.treebank.edits import cell_edits
from annotator.treebank.sentence import Sentence
from tests.treebank.samples import PLUS


def test_the_header_stays_on_line_one_whichever_sentence_comes_first():
    plain = Sentence.from_forms(["Hi"])
    text = serialize([plain, PLUS, PLUS])
    assert text.startswith(PLUS.layout.header + "# text = Hi\n1\tHi" + "\t_" * 5 + "\n")
    assert text.count("global.columns") == 1


def test_filling_a_column_that_the_file_lacks_adds_it():
    sentences = [PLUS, cell_edits.set_cell(PLUS, 1, "upos", "PROPN"), PLUS]
    assert serialize(sentences).startswith(PLUS.layout.header[:-1] + " UPOS\n")
    for text in (serialize(sentences), "".join(iter_serialized(sentences))):
        assert [s.rows for s in read_text(text).sentences] == [s.rows for s in sentences]
