import io

import pytest

import annotator
from annotator.formats.conllu.reader import read_file, read_text
from annotator.formats.conllu.writer import serialize, write_file
from annotator.operations import parse as operation
from annotator.parser.model import parser
from annotator.treebank import provenance, tree
from annotator.treebank.sentence import Sentence
from tests.parser.fixtures import toy_model  # noqa: F401
from tests.parser.toy import make_toy_treebank


@pytest.fixture
def parse(cli, toy_model):  # noqa: F811
    return lambda *arguments: cli("parse", "-m", toy_model, *arguments)


def test_it_fills_gaps_and_keeps_manual_annotation(parse, tmp_path):
    whole, partial, bare = make_toy_treebank(3)
    bare, partial = provenance.clear_annotation(bare), provenance.clear_annotation(partial)
    partial = partial.with_words([partial.words[0].with_cells(head="0"), *partial.words[1:]])
    path = tmp_path / "in.conllu"
    write_file(path, [whole, partial, bare])
    code, _, err = parse(path, "-o", path)
    result = read_file(path).sentences
    assert (code, result[0]) == (0, whole)
    assert [provenance.get_status(sentence) for sentence in result] == [None, "draft", "parsed"]
    assert result[1].heads[0] == 0
    assert all(tree.is_tree(sentence.heads) for sentence in result)
    assert "1 of 3 sentences" in err


def test_overwrite_reads_only_the_words_and_keeps_its_input(parse, tmp_path):
    gold, bare = tmp_path / "gold.conllu", tmp_path / "bare.conllu"
    write_file(gold, make_toy_treebank(5))
    write_file(bare, map(provenance.clear_annotation, make_toy_treebank(5)))
    assert parse(gold, "--overwrite").out == parse(bare).out
    assert parse(gold, "--overwrite", "-o", gold).code == 2
    assert gold.read_text() == serialize(make_toy_treebank(5))


def test_a_fresh_parse_never_replaces_corrections(parse, tmp_path):
    text, out = tmp_path / "story.txt", tmp_path / "story.conllu"
    text.write_text("the otter chased .")
    assert [parse(text, "-o", out).code for _ in range(2)] == [0, 0]
    write_file(out, [provenance.accept(sentence, "me") for sentence in read_file(out).sentences])
    accepted = out.read_bytes()
    assert parse(text, "-o", out).code == 2
    assert out.read_bytes() == accepted


def test_deps_are_filled_throughout_if_only_a_late_sentence_has_them(parse, tmp_path, monkeypatch):
    monkeypatch.setattr(parser, "MAX_CHUNK_CHARACTERS", 1)
    early, late = make_toy_treebank(2)
    late = late.with_words([w.with_cells(deps=f"{w.head}:{w.deprel}") for w in late.words])
    write_file(tmp_path / "in.conllu", [provenance.clear_annotation(early), late])
    first = read_text(parse(tmp_path / "in.conllu").out).sentences[0]
    assert [word.deps for word in first.words] == [f"{w.head}:{w.deprel}" for w in first.words]


def test_raw_english_becomes_valid_conllu(cli, tmp_path):
    text, out = tmp_path / "story.txt", tmp_path / "story.conllu"
    text.write_text("The ferry didn't leave. We waited\r\nuntil noon.\r\n", encoding="utf-8-sig")
    assert cli("parse", text, "-o", out).code == 0
    sentences = read_file(out).sentences
    assert [s.text for s in sentences] == ["The ferry didn't leave.", "We waited until noon."]
    assert sentences[0].forms == ("The", "ferry", "did", "n't", "leave", ".")
    assert cli("check", out, "--lang", "en", "--level", "5").code == 0


def test_tokenized_text_from_standard_input(parse, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"the otter chased .\n")))
    (sentence,) = read_text(parse("-", "--text", "tokenized").out).sentences
    assert sentence.heads == (2, 3, 0, 3)


def test_the_project_supplies_the_model_and_the_word_characters(
    cli,
    toy_model,  # noqa: F811
    tmp_path,
    monkeypatch,
):
    (tmp_path / "annotator.toml").write_text(f"model = '{toy_model}'\nword_characters = ':'")
    (tmp_path / "a.txt").write_text("the ot:ter chased .")
    monkeypatch.chdir(tmp_path)
    (sentence,) = read_text(cli("parse", "a.txt").out).sentences
    assert (sentence.forms[1], provenance.get_parser_name(sentence)) == ("ot:ter", "toy")
    assert annotator.parse_text("the ot:ter chased .") == [sentence]


@pytest.mark.parametrize("settings", ['language = "de"', ""])
def test_german_never_gets_the_english_model_or_tokenizer(cli, tmp_path, settings):
    (tmp_path / "annotator.toml").write_text(settings)
    (tmp_path / "de.txt").write_text("Der Hund hat gestern die Katze im Garten gesehen.\n")
    code, out, err = cli("parse", tmp_path / "de.txt")
    (sentence,) = read_text(out).sentences
    assert (code, sentence.forms[6:8]) == (0, ("in", "dem"))
    assert provenance.get_parser_name(sentence) == "multilingual"
    assert ("parsing as German" in err) == (not settings)


def test_requesting_the_english_model_for_german_gives_a_warning(cli, tmp_path):
    (tmp_path / "de.txt").write_text("Der Hund hat gestern die Katze im Garten gesehen.\n")
    code, out, err = cli("parse", tmp_path / "de.txt", "-m", "english")
    assert (code, read_text(out).sentences[0].forms[6:8]) == (0, ("in", "dem"))
    assert "is for English, but the text is in German" in err


def test_a_sud_project_gets_no_ud_trees(cli, tmp_path):
    (tmp_path / "annotator.toml").write_text('scheme = "SUD"')
    (tmp_path / "a.txt").write_text("The dog saw the cat in the garden.")
    code, out, err = cli("parse", tmp_path / "a.txt")
    assert (code, out) == (2, "")
    assert "SUD" in err


def test_decomposed_text_and_ligatures_give_valid_words(cli, tmp_path):
    text, out = tmp_path / "a.txt", tmp_path / "a.conllu"
    text.write_text("The \ufb01rst cafe\u0301 is shut.\n")
    assert "composed" in cli("parse", text, "-o", out).err
    assert read_file(out).sentences[0].words[1].lemma == "first"
    assert cli("check", out, "--lang", "en").code == 0


def test_a_sentence_with_a_todo_status_is_parsed(parse, tmp_path):
    sentence = Sentence.from_forms(["the", "otter", "chased"], "s1").with_meta("status", "todo")
    write_file(tmp_path / "a.conllu", [sentence])
    assert read_text(parse(tmp_path / "a.conllu").out).sentences[0].heads == (2, 3, 0)


@pytest.mark.parametrize("work", ["trees", "glosses"])
def test_an_output_with_manual_work_is_replaced_only_with_force(parse, tmp_path, work):
    text, out = tmp_path / "a.txt", tmp_path / "out.conllu"
    text.write_text("the otter chased .")
    glossed = Sentence("1\ta\t_\t_\t_\t_\t_\t_\t_\tGloss=one\n")
    write_file(out, make_toy_treebank(1) if work == "trees" else [glossed])
    before = out.read_bytes()
    assert (parse(text, "-o", out).code, out.read_bytes()) == (2, before)
    assert parse(text, "-o", out, "--force").code == 0
    assert out.read_bytes() != before


def test_a_save_during_an_in_place_parse_is_kept(parse, tmp_path, monkeypatch):
    path, saved = tmp_path / "a.conllu", make_toy_treebank(3)
    write_file(path, map(provenance.clear_annotation, saved))
    load_parser = operation.load_parser

    def save_and_load(model):
        write_file(path, saved)
        return load_parser(model)

    monkeypatch.setattr(operation, "load_parser", save_and_load)
    assert parse(path, "-o", path).code == 2
    assert read_file(path).sentences == saved


def test_declared_deps_get_enhanced_edges(cli, tmp_path):
    (tmp_path / "annotator.toml").write_text('annotated = ["head", "deprel", "deps"]')
    (tmp_path / "a.txt").write_text("The dog slept in the garden.")
    (sentence,) = read_text(cli("parse", tmp_path / "a.txt").out).sentences
    assert sentence.words[5].deps == "3:obl:in"


def test_bad_input_gets_one_line_and_writes_nothing(cli, parse, tmp_path):
    good, bad, out = tmp_path / "good.conllu", tmp_path / "bad.conllu", tmp_path / "out.conllu"
    write_file(good, make_toy_treebank(1))
    bad.write_text(good.read_text() + "1\tonly\tthree\n\n")
    for outcome, cause in (
        (parse(tmp_path / "missing.conllu", "-o", out), "missing.conllu"),
        (parse(bad, "-o", out), "bad.conllu:"),
        (cli("parse", good, "-m", tmp_path, "-o", out), "not a model"),
    ):
        assert (outcome.code, outcome.err.count("\n")) == (2, 1)
        assert cause in outcome.err
    assert not out.exists()


def test_train_leaves_out_reserved_sentences_and_reports(cli, tmp_path):
    write_file(tmp_path / "in.conllu", make_toy_treebank(21))
    (tmp_path / "annotator.toml").write_text('reserved = ["toy0-1"]\nlanguage = "xx"')
    options = "--from", "scratch", "--epochs", "1"
    code, out, _ = cli("train", tmp_path / "in.conllu", "-o", tmp_path / "m", *options)
    assert code == 0
    assert "Trained on 20 sentences" in out
    assert "On 2 held-out sentences" in out
    assert parser.Parser.load(tmp_path / "m").language == "xx"


def test_trace_marks_where_the_model_leaves_the_oracle(cli, toy_model, tmp_path):  # noqa: F811
    path = tmp_path / "in.conllu"
    path.write_text(serialize(make_toy_treebank(2)).replace("\tnsubj\t", "\tagent\t"))
    oracle = cli("trace", path, "--id", "toy0-2").out.splitlines()
    assert oracle[1].split()[:3] == ["1", "ROOT", "the"]
    assert "RIGHT-ARC  root(ROOT, " in oracle[-1]
    (marked,) = [
        line for line in cli("trace", path, "-m", toy_model).out.splitlines() if "oracle" in line
    ]
    assert "nsubj(" in marked
    assert marked.endswith("LEFT-ARC agent")
    assert cli("trace", path, "--id", "absent").code == 2
