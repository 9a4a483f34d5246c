import csv
import io
import random
from pathlib import Path

import pytest

from annotator.formats import encoding
from annotator.formats.conllu import reader
from annotator.formats.conllu.reader import expand_paths, read_file, read_text
from annotator.formats.conllu.writer import serialize
from annotator.runtime.errors import EncodingError, InputError
from annotator.treebank import line_parser
from annotator.treebank.edits import cell_edits
from annotator.treebank.sentence import Sentence
from tests.treebank.samples import CONTRACTED, PLUS, SPANISH, WHALES, parse_conllu

CASES = Path(__file__).parent / "cases"
INDEX = list(csv.DictReader((CASES / "index.tsv").read_text("utf-8").splitlines(), delimiter="\t"))
QUOTES = parse_conllu("""
    # sent_id = quotes
    # text = "Yes", no;
    1 " " PUNCT _ _ 2 punct _ SpaceAfter=No
    2 Yes yes INTJ _ _ 0 root _ SpaceAfter=No
    3 " " PUNCT _ _ 2 punct _ SpaceAfter=No
    4 , , PUNCT _ _ 5 punct
    5 no no INTJ _ _ 2 conj _ SpaceAfter=No
    6 ; ; PUNCT _ _ 2 punct
""")
CLEAN = serialize([WHALES, QUOTES, CONTRACTED, SPANISH])


def parametrize_cases(kind):
    return pytest.mark.parametrize(
        "case", [pytest.param(case, id=case["name"]) for case in INDEX if case["kind"] == kind]
    )


def read_case(case, **options):
    return read_file(CASES / f"{case['name']}.conllu", **options)


def count_sentences_and_words(file):
    return str(len(file.sentences)), str(sum(len(s.words) for s in file.sentences))


@parametrize_cases("roundtrip")
def test_unusual_files_round_trip(case):
    file = read_case(case)
    assert serialize(file.sentences).encode() == file.path.read_bytes()
    assert (count_sentences_and_words(file), file.notes) == (
        (case["sentences"], case["words"]),
        [],
    )
    assert [s.with_rows(s.rows) for s in file.sentences] == file.sentences


@parametrize_cases("repair")
def test_harmless_damage_is_repaired_with_one_note(case):
    file = read_case(case)
    clean = (CASES / f"{case['name']}.clean.conllu").read_bytes()
    assert serialize(file.sentences).encode() == clean
    assert (count_sentences_and_words(file), len(file.notes)) == (
        (case["sentences"], case["words"]),
        1,
    )


@parametrize_cases("refuse")
def test_an_error_names_the_line_and_lenient_reading_drops_nothing(case):
    with pytest.raises(InputError) as raised:
        read_case(case)
    assert case["description"].startswith(f"line {raised.value.line}:")
    file = read_case(case, encoding="windows-1252", strict=False)
    assert serialize(file.sentences).encode("windows-1252") == file.path.read_bytes()


def format_as_spreadsheet(text, delimiter, padded=True, **options):
    output = io.StringIO()
    rows = [line.split("\t") if line else [] for line in text.split("\n")[:-1]]
    csv.writer(output, delimiter=delimiter, **options).writerows(
        row + [""] * (10 - len(row)) * padded for row in rows
    )
    return output.getvalue()


def map_lines(text, change):
    return "\n".join(map(change, text.split("\n")))


def map_word_lines(text, change):
    return map_lines(text, lambda line: change(line) if line[:1].isdigit() else line)


def with_decimal_head(line):
    cells = line.split("\t")
    cells[6] += ".0" * cells[6].isdigit()
    return "\t".join(cells)


DAMAGE = {
    "old Mac line ends": lambda text: text.replace("\n", "\r"),
    "line ends converted twice": lambda text: text.replace("\n", "\r\r\n"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 5),
    "a BOM on each sentence": lambda text: text.replace("\n\n#", "\n\n\ufeff#"),
    "blank lines around": lambda text: "\n\n\n" + text.replace("\n\n", "\n\n\n\n\n"),
    "double spacing": lambda text: text.replace("\n", "\n\n"),
    "spaces on blank lines": lambda text: text.replace("\n\n", "\n  \n"),
    "no blank lines": lambda text: text.replace("\n\n", "\n"),
    "single spaces": lambda text: text.replace("\t", " "),
    "no-break spaces": lambda text: text.replace("\t", "\xa0\xa0 "),
    "expanded tabs": lambda text: text.expandtabs(8),
    "indented": lambda text: map_lines(text, lambda line: "    " + line),
    "indented with spaces for tabs": lambda text: map_lines(text.expandtabs(4), "  {}".format),
    "a code fence": lambda text: f"```conllu\n{text}```\n",
    "trailing spaces": lambda text: map_word_lines(text, "{} ".format),
    "trailing tabs": lambda text: map_word_lines(text, "{}\t".format),
    "a web table": lambda text: text.replace("\t", " \t"),
    "empty cells": lambda text: text.replace("\t_", "\t"),
    "decimal heads": lambda text: map_word_lines(text, with_decimal_head),
    "a heading row": lambda text: "\t".join(line_parser.COLUMNS).upper() + "\n" + text,
    "a spreadsheet's tabs": lambda text: format_as_spreadsheet(text, "\t"),
    "a spreadsheet's commas": lambda text: format_as_spreadsheet(text, ","),
    "a spreadsheet's semicolons": lambda text: "\ufeffsep=;\r\n" + format_as_spreadsheet(text, ";"),
    "every cell quoted": lambda text: format_as_spreadsheet(text, "\t", quoting=csv.QUOTE_ALL),
    "ragged tabs": lambda text: format_as_spreadsheet(text, "\t", padded=False),
    "ragged commas": lambda text: format_as_spreadsheet(text, ",", padded=False),
    "an empty first column": lambda text: map_lines(
        format_as_spreadsheet(text, "\t"), "\t{}".format
    ),
    "a spreadsheet's clipboard": lambda text: map_lines(
        text[:-1], lambda line: line + "\t" * (9 - line.count("\t"))
    ),
}


@pytest.mark.parametrize("kind", DAMAGE)
@pytest.mark.parametrize("piece", [7, 1 << 18])
def test_pasted_and_spreadsheet_forms_read_as_the_clean_file(kind, piece, monkeypatch):
    monkeypatch.setattr(reader, "CHUNK_BYTES", piece)
    file = read_text(DAMAGE[kind](CLEAN))
    assert serialize(file.sentences) == CLEAN
    assert file.notes


def test_a_trailing_space_in_an_extra_column_is_kept():
    path = CASES / "plus-spaces.conllup"
    assert serialize(read_file(path).sentences).encode() == path.read_bytes()


def test_a_title_above_a_sheet_becomes_a_comment():
    file = read_text(format_as_spreadsheet("Week 3\n\n" + CLEAN, ";"))
    assert serialize(file.sentences) == "# Week 3\n" + CLEAN


def test_quotes_and_tabs_that_are_meant_stay():
    text = '# text = "a"\t\t\n1\t"a"\t"a"\tX\t_\t_\t0\troot\t_\t_\n\n'
    assert serialize(read_text(text).sentences) == text
    assert serialize(read_text(text.rstrip()).sentences) == text


def test_sentences_without_comments_or_blank_lines_are_told_apart():
    bare = [sentence.with_comments([]) for sentence in (WHALES, SPANISH, WHALES)]
    assert read_text(serialize(bare).replace("\n\n", "\n")).sentences == bare


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("2\tcount", "1\tcount", 4, "ID is 1 where 2 is expected"),
        ("2\tcount", "2 count", 4, "a tab may have been typed as a space"),
        ("2\tcount\t", "2\t\t", 4, "the FORM cell is empty"),
        ("\t5\tcase", "\t55\tcase", 6, "HEAD is 55 but the last word is 6"),
        ("\t5\tcase", "\t٥\tcase", 6, "it must be a word's number"),
        ("4\tfrom", "4-3\tx" + "\t_" * 8 + "\n4\tfrom", 6, "runs backwards"),
        ("4\tfrom", "04-May\tx" + "\t_" * 8 + "\n4\tfrom", 6, "turned a range into a date"),
        ("6\t.", "6-7\tx" + "\t_" * 8 + "\n6\t.", 8, "runs past the last word"),
        ("4\tfrom", "4 from up high _ _ _ 5 case _ _\n5\tfrom", 6, "into 11 columns"),
        (WHALES.source.split("\n", 2)[2], "\n", 2, "comments with no words"),
    ],
)
def test_an_unreadable_sentence_is_named_and_kept_verbatim(old, new, line, cause):
    text = SPANISH.source + WHALES.source.replace(old, new) + QUOTES.source
    with pytest.raises(InputError, match=cause) as raised:
        read_text(text, name="f")
    assert raised.value.line == line + SPANISH.source.count("\n")
    file = read_text(text, strict=False, name="f")
    assert [bool(sentence.fault) for sentence in file.sentences] == [False, True, False]
    assert serialize(file.sentences) == text
    assert str(file.get_syntax_error(1)) == str(raised.value)


def test_random_damage_never_crashes_or_loses_a_character():
    rng = random.Random(3)
    for _ in range(1500):
        characters = list(CLEAN)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(characters))
            characters[at : at + rng.randint(0, 2)] = rng.choice(["", "\n\n", *"\t\n #1-.x"])
        text = "".join(characters)
        file = read_text(text, strict=False)
        written = serialize(file.sentences)
        assert sorted("".join(written.split()).replace("_", "")) == sorted(
            "".join(text.split()).replace("_", "")
        )
        assert written == text or file.notes
        assert not any(s.fault and line_parser.passes_fast_check(s.source) for s in file.sentences)
        assert read_text(written, strict=False).sentences == file.sentences


@pytest.mark.parametrize("kind", ["double spacing", "no blank lines", "blank lines around"])
def test_line_numbers_are_those_of_the_file_as_it_was(kind):
    text = DAMAGE[kind](CLEAN)
    file, lines = read_text(text), text.split("\n")
    for index, sentence in enumerate(file.sentences):
        assert lines[file.get_line_number(index) - 1] == sentence.comments[0]
        for row in sentence.rows:
            assert lines[file.get_row_line_number(index, row.id) - 1] == "\t".join(row[:10])


@pytest.mark.parametrize(
    ("names", "lines"),
    [
        ("FORM ID HEAD X:Y", "#\t1\t2\tp\nb\t2\t0\tq\n\n"),
        ("X:Y HEAD FORM", "p\t2\t#\nq\t0\tb\n\n"),
        ("ID FORM X:Y HEAD", "1\t#\tp\t2\n2\tb\tq\t0\n\n"),
    ],
)
def test_conllu_plus_may_reorder_and_leave_out_columns(names, lines):
    text = f"# global.columns = {names}\n# a\n{lines}{lines}"
    file = read_text(text)
    assert (serialize(file.sentences), file.notes) == (text, [])
    assert [file.get_row_line_number(1, "2"), file.get_line_number(1)] == [7, 6]
    for sentence in file.sentences:
        assert (sentence.forms, sentence.heads) == (("#", "b"), (2, 0))
        assert [word.extra for word in sentence.words] == [("p",), ("q",)]
        assert Sentence(sentence.source).with_rows(sentence.rows) == sentence


@pytest.mark.parametrize("where", ["0", "1", "12", "012"])
def test_headers_of_the_usual_columns_stay_where_they_are(where):
    header = f"# global.columns = {' '.join(line_parser.COLUMNS).upper()}\n"
    text = "".join(header * (n in where) + WHALES.source for n in "0123")
    assert serialize(read_text(text).sentences) == text


def test_a_header_below_other_comments_still_counts():
    header, sent_id, *rest = PLUS.source.split("\n")
    assert read_text("\n".join([sent_id, header, *rest])).sentences == [PLUS]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "latin-1"])
def test_other_encodings_are_refused_until_named(tmp_path, encoding):
    path = tmp_path / "a.conllu"
    path.write_bytes(SPANISH.source.encode(encoding))
    with pytest.raises(EncodingError, match=r"a\.conllu:[12]: .*--encoding"):
        read_file(path, strict=False)
    assert read_file(path, encoding).sentences == [SPANISH]


def test_an_invalid_byte_is_located_across_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(encoding, "CHUNK_BYTES", 5)
    (tmp_path / "a").write_bytes(SPANISH.source.encode() + b"# caf\xe9\n")
    with pytest.raises(EncodingError, match="a:13: byte 0xE9"):
        read_file(tmp_path / "a")


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"Dear all,\n\n1 thing to say.\n", ":1: not CoNLL-U"),
        (b"\x1f\x8b\x08\x00", "gzip"),
        (b"a" * 3_000_000, "longer than the limit"),
        (b"1\t2\t3\n" * 30_000, "limit of 10,000 lines"),
    ],
    ids=["prose", "gzip", "endless line", "endless table"],
)
def test_non_treebank_input_raises(tmp_path, content, cause, strict):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_file(tmp_path / "a", strict=strict)


def test_limits(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="the limit is 10,000"):
        read_text(Sentence.from_forms(["a"] * 10_001).source)
    assert len(read_text(Sentence.from_forms(["a"] * 5_000).source).sentences[0].words) == 5_000
    monkeypatch.setattr(encoding, "MAX_FILE_BYTES", 100)
    (tmp_path / "a").write_text(CLEAN, "utf-8")
    with pytest.raises(InputError, match="larger than the limit"):
        read_file(tmp_path / "a")


def test_an_empty_file_has_no_sentences():
    assert read_text("").sentences == read_text("\n\n\n").sentences == []


def test_a_directory_expands_to_each_treebank_file_once(tmp_path):
    for name in ("b.conllu", "a.conll", ".c.conllu", "notes.txt", "old/d.conllu"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert expand_paths([tmp_path, tmp_path / "b.conllu"]) == [
        tmp_path / "a.conll",
        tmp_path / "b.conllu",
    ]
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="holds no"):
        expand_paths([tmp_path / "empty"])


def test_public_treebanks_round_trip_and_one_edit_changes_one_line(shared):
    for path in sorted((shared / "data" / "ud").glob("*.conllu")):
        sentences = read_file(path).sentences
        original = path.read_bytes().decode()
        assert serialize(sentences) == original
        old = sentences[-1]
        new = cell_edits.set_cell(old, len(old.words), "deprel", "orphan")
        lines = zip(old.source.split("\n"), new.source.split("\n"), strict=True)
        assert sum(before != after for before, after in lines) == 1


def test_the_validators_files_are_kept_noted_or_refused(shared):
    for path in sorted((shared / "data" / "validator").glob("*/*.conllu")):
        try:
            file = read_file(path)
        except InputError as raised:
            assert raised.line and path.parent.name in ("invalid-level1", "invalid-level2")
            continue
        is_verbatim = serialize(file.sentences).encode() == path.read_bytes()
        assert is_verbatim != bool(file.notes)
        assert is_verbatim or path.parent.name != "valid"
