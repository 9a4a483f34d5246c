import csv
import io
import random
import re
from xml.etree import ElementTree

import pytest
from udtools.validator import Validator

from annotator.formats import registry
from annotator.formats.conllu.reader import read_text
from annotator.formats.conllu.writer import serialize
from annotator.formats.options import ImportOptions
from annotator.formats.registry import detect_text_format, read_treebank, read_treebank_text
from annotator.formats.source import Source
from annotator.runtime.errors import InputError
from annotator.treebank import fields
from tests.formats.helpers import CASES, join_cells

GLOSSED = {"form": "tamaku nira", "MSeg": "tama-ku ni-ra", "MGloss": "dog-PL run-PST"}
WORD_GLOSSES = {"form": "tamaku nira", "Gloss": "dog.PL run.PST"}
CATS = {"form": "Cats chase mice", "head": "2 0 2", "deprel": "nsubj root obj"}
FELES = {"form": "feles dormit", "head": "2 0"}
EXPECTED = {
    "conllu_named_txt.txt": ("conllu", CATS),
    "rlm_before_comment.conllu": ("conllu", CATS),
    "arborator_users.conllu": ("conllu", CATS),
    "toolbox.txt": ("toolbox", GLOSSED),
    "flex.flextext": ("flex", GLOSSED),
    "gb4e.tex": ("gb4e", GLOSSED),
    "elan.eaf": ("elan", WORD_GLOSSES | {"AlignBegin": "0 _", "AlignEnd": "_ 900"}),
    "words.csv": ("spreadsheet", WORD_GLOSSES | {"lemma": "tama ni", "upos": "NOUN VERB"}),
    "agldt.xml": ("perseus", FELES | {"deprel": "SBJ PRED", "xpos": "n-s---fn- v3spia---"}),
    "proiel.xml": ("proiel", FELES | {"deprel": "sub pred"}),
    "webanno.tsv": ("webanno", CATS),
    "corenlp7.conll": ("corenlp", CATS | {"deprel": "nsubj ROOT obj", "xpos": "NNS VBP NNS"}),
    "conll2009.conll": (
        "conll2009",
        CATS | {"deprel": "SBJ ROOT OBJ", "Pred": "_ chase.01 _", "Args": "2:A0 _ 2:A1"},
    ),
    "conllx_blind6.conll": (
        "conllx",
        {"form": "Katter sover", "xpos": "NN VB", "feats": "UTR|PLU PRS|AKT", "head": "_ _"},
    ),
    "malt_tab.tab": ("malt", CATS | {"deprel": "SBJ ROOT OBJ"}),
    "stanford_deps.txt": ("stanford", CATS),
}
IMPORTED = [name for name, (format_name, _) in EXPECTED.items() if format_name != "conllu"]


def get_level_1_errors(sentences):
    state = Validator(level=1, output=None).validate_file_handle(io.StringIO(serialize(sentences)))
    return [str(incident) for incident in state.error_tracker if incident.is_error()]


def test_every_case_has_an_expectation():
    rows = csv.DictReader((CASES / "index.tsv").read_text("utf-8").splitlines(), delimiter="\t")
    assert {row["file"] for row in rows} == set(EXPECTED)


@pytest.mark.parametrize("name", EXPECTED)
def test_each_case_is_detected_by_content_and_read(name, tmp_path):
    format_name, columns = EXPECTED[name]
    file = read_treebank((CASES / name).copy(tmp_path / "no-suffix"))
    assert (file.format_name, file.is_imported) == (format_name, format_name != "conllu")
    assert {key: join_cells(file.sentences[0], key) for key in columns} == columns
    assert get_level_1_errors(file.sentences) == []
    if columns is GLOSSED:
        assert file.sentences[0].meta("text_en") == "The dogs ran."


def test_a_removed_direction_mark_is_reported():
    assert "U+200F" in read_treebank(CASES / "rlm_before_comment.conllu").notes[0]


@pytest.mark.parametrize("name", IMPORTED)
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_windows_or_mac_copy_reads_the_same(name, line_end):
    text = (CASES / name).read_text("utf-8")
    expected = read_treebank_text(text).sentences
    assert read_treebank_text("\ufeff\n" + text.replace("\n", line_end)).sentences == expected


@pytest.mark.parametrize("name", IMPORTED)
def test_random_damage_gives_valid_conllu_or_an_input_error(name):
    rng, text = random.Random(name), (CASES / name).read_text("utf-8")
    pieces = re.findall(r"\w+|\W", text)
    options = ImportOptions(EXPECTED[name][0])
    for _ in range(120):
        damaged = list(pieces)
        for _ in range(rng.randint(1, 3)):
            damaged[rng.randrange(len(damaged))] = rng.choice(["", rng.choice(pieces), "0", "-"])
        try:
            sentences = read_treebank_text("".join(damaged), options=options).sentences
        except InputError:
            continue
        assert read_text(serialize(sentences)).sentences == sentences


@pytest.mark.parametrize(
    "text",
    [
        "Dear all,\n\n1 thing to say: word, gloss and form matter.\n",
        "1. Open the door and walk in\n2. Close the door and sit down\n",
        "1 cup of flour and salt\n2 eggs beaten until very light\n",
        "Yes, sir.\nNo, sir.\nThanks, sir.\n",
        "<unk> is a token, and f(x-1, y-2) is a function.\n",
        "他来了，我走了。\n天黑了，雨停了。\n人散了，灯灭了。\n",
        "",
    ],
)
def test_prose_has_no_format(text):
    assert detect_text_format(text) is None


@pytest.mark.parametrize(
    ("text", "description"),
    [
        ("Dear all,\nhello.\n", "plain text, which `annotator parse`"),
        ("<!DOCTYPE html>\n<html><p>Hi</p></html>", "an HTML page"),
        ('<?xml version="1.0"?>\n<shelf/>', "root element <shelf>"),
        ('{"sentences": []}', "JSON"),
        ("(ROOT (S (NP (NNS Cats)) (VP (VBP sleep))))", "constituency trees"),
        ('File type = "ooTextFile"\n', "TextGrid"),
        ("\\_sh v3.0 400 MDF\n\n\\lx tama\n\\ps n\n\\ge dog\n", "Toolbox dictionary"),
    ],
)
def test_an_unknown_format_gets_one_message_that_describes_it(text, description):
    with pytest.raises(InputError, match=description):
        read_treebank_text(text)


def test_xml_declares_its_own_encoding(tmp_path):
    text = (CASES / "proiel.xml").read_text("utf-8").replace("feles", "fælés")
    for encoding in ("UTF-16", "ISO-8859-1"):
        (tmp_path / "a").write_bytes(text.replace("UTF-8", encoding).encode(encoding))
        assert read_treebank(tmp_path / "a").sentences[0].forms[0] == "fælés"


def test_invalid_xml_is_named_and_external_entities_are_not_loaded(tmp_path):
    text = (CASES / "flex.flextext").read_text("utf-8")
    with pytest.raises(InputError, match="truncated"):
        read_treebank_text(text[:-30])
    (tmp_path / "other.txt").write_text("included")
    doctype = f'<!DOCTYPE document [<!ENTITY e SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'
    with pytest.raises(InputError, match="invalid XML"):
        read_treebank_text(text.replace("<document", doctype + "<document").replace("dog<", "&e;<"))


def test_lines_are_split_across_chunks():
    lines = Source([b"a\r", b"\nb\xc3", b"\xa9\r", b"c"], None).iter_lines()
    assert list(lines) == [(1, "a"), (2, "bé"), (3, "c")]


@pytest.mark.parametrize("wrap", [io.BufferedReader, lambda stream: stream])
def test_detection_does_not_consume_standard_input(wrap, monkeypatch):
    stream = wrap(io.BytesIO((CASES / "toolbox.txt").read_bytes()))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(stream))
    assert registry.detect_file_format("-").name == "toolbox" and registry.requires_import("-")
    assert read_treebank("-").sentences[0].forms == ("tamaku", "nira")


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("toolbox.txt", " ", "\xa0"),
        ("stanford_deps.txt", "\n", "\n\n"),
        ("webanno.tsv", "\t", " \t"),
    ],
)
def test_text_pasted_from_a_web_page_reads_the_same(name, old, new):
    text = (CASES / name).read_text("utf-8")
    pasted = read_treebank_text(f"```\n{text.replace(old, new)}")
    assert pasted.sentences == read_treebank_text(text).sentences


def test_format_names():
    assert registry.get_format("CoNLL-X").name == "conllx"
    assert registry.get_format("csv", is_output=True).name == "spreadsheet"
    with pytest.raises(InputError, match="cannot write format 'elan'; use one of conllu"):
        registry.get_format("elan", is_output=True)


def count_glosses(sentences):
    """Count word glosses and morpheme glosses, without the placeholders for missing ones."""
    count = 0
    for word in (word for sentence in sentences for word in sentence.words):
        count += fields.get_value(word.misc, "Gloss") is not None
        morpheme_glosses = re.split("[-=~]", fields.get_value(word.misc, "MGloss") or "_")
        count += sum(gloss != "_" for gloss in morpheme_glosses)
    return count


def count_in_source(path):
    """Return the numbers of sentences, nodes and glosses, by searching the XML."""
    root = ElementTree.parse(path).getroot()
    if root.tag == "document":
        glosses = [
            e for level in ("word", "morph") for e in root.findall(f".//{level}/item[@type='gls']")
        ]
        return (
            len(root.findall(".//phrase")),
            len(root.findall(".//word")),
            sum(bool(e.text) for e in glosses),
        )
    if root.tag == "ANNOTATION_DOCUMENT":

        def list_values(prefix):
            tiers = (tier for tier in root.iter("TIER") if tier.get("TIER_ID").startswith(prefix))
            return [e.text for tier in tiers for e in tier.iter("ANNOTATION_VALUE") if e.text]

        # The third speaker has no word tier.
        unsplit = re.findall(r"[\w']+|[.,]", " ".join(list_values("tx@SP3")))
        # One further word exists only on the morpheme tier, and one only on the text tier.
        word_count = len(list_values("mot@") + unsplit) + 2
        return len(list_values("tx@")), word_count, len(list_values("ge@"))
    return (
        len(root.findall(".//sentence")),
        len(root.findall(".//word") + root.findall(".//token")),
        0,
    )


@pytest.mark.parametrize(
    "name",
    [
        "apalai.flextext",
        "FullyAnalyzed.flextext",
        "BEJ_MV_CONV_01_RICH.EAF",
        "phi0690.phi003.perseus-lat1.tb.xml",
        "cic-off.xml",
    ],
)
def test_public_files_convert_with_the_counts_of_the_source(shared, name):
    path = shared / "data" / "formats" / name
    file = read_treebank(path)
    row_count = sum(len(sentence.rows) for sentence in file.sentences)
    assert (len(file.sentences), row_count, count_glosses(file.sentences)) == count_in_source(path)
    assert not file.report.needs_review
    assert get_level_1_errors(file.sentences) == []
