import io
import shutil
import sys
from pathlib import Path

CASES = Path(__file__).parents[1] / "formats" / "cases"
FORMATS = CASES / "formats"


def test_a_repair_is_noted_and_may_replace_its_input(cli, tmp_path):
    path = Path(shutil.copy(CASES / "crlf.conllu", tmp_path))
    code, out, err = cli("convert", path, "-o", path)
    assert (code, out, err.count("\n")) == (0, "", 1)
    assert path.read_bytes() == (CASES / "crlf.clean.conllu").read_bytes()


def test_a_refusal_is_one_line_and_writes_nothing(cli, tmp_path):
    code, out, err = cli("convert", CASES / "nine_columns.conllu", "-o", tmp_path / "out")
    assert (code, out, err.count("\n"), list(tmp_path.iterdir())) == (2, "", 1, [])
    assert "nine_columns.conllu:4: 9 columns" in err


def test_standard_input_in_another_encoding(cli, monkeypatch):
    content = (CASES / "not_utf8.conllu").read_bytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert cli("convert", "-", "--encoding", "latin-1") == (0, content.decode("latin-1"), "")


def test_an_import_is_reported_and_never_written_over(cli, tmp_path):
    path = (FORMATS / "words.csv").copy_into(tmp_path)
    result = cli("convert", path)
    assert "read as Spreadsheet: 1 sentence, 2 words, 2 glosses" in result.err
    for arguments in (
        ["convert", path, "-o", path, "--to", "conllu", "--force"],
        ["parse", path, "-o", path],
    ):
        assert cli(*arguments).code == 2
    assert path.read_bytes() == (FORMATS / "words.csv").read_bytes()


def test_the_output_format_follows_the_option_or_the_suffix(cli, tmp_path):
    assert cli("convert", FORMATS / "flex.flextext", "--to", "text").out == "tamaku nira\n"
    assert cli("convert", FORMATS / "flex.flextext", "-o", tmp_path / "a.tex").code == 0
    assert "\\gll tama-ku ni-ra" in (tmp_path / "a.tex").read_text("utf-8")
    assert "expected a token id" in cli("convert", FORMATS / "words.csv", "--from", "webanno").err


def test_a_project_remembers_import_choices(cli, tmp_path):
    path = (FORMATS / "toolbox.txt").copy_into(tmp_path)
    options = ["--tier", "ps=ignore", "--tokens", "morphemes", "--gloss", "PL=Number=Dual"]
    chosen = cli("convert", path, *options).out
    assert "Number=Dual" in chosen and "NOUN" not in chosen
    assert cli("convert", path).out != chosen
    cli("convert", path, *options, "--remember")
    assert cli("convert", path).out == chosen
    assert "ignore" in cli("convert", path, "--list-tiers").out
    assert "its tiers are ref, tx" in cli("convert", path, "--tier", "zz=gloss").err
    assert "unknown role 'glos'" in cli("convert", path, "--tier", "ge=glos").err


def test_update_keeps_the_trees(cli, tmp_path):
    export, bank = (FORMATS / "toolbox.txt").copy_into(tmp_path), tmp_path / "bank.conllu"
    cli("convert", export, "-o", bank)
    bank.write_text(bank.read_text("utf-8").replace("Plur\t_\t_", "Plur\t2\tnsubj"), "utf-8")
    export.write_text(export.read_text("utf-8").replace("dog ", "cat "), "utf-8")
    refusal = cli("convert", export, "-o", bank)
    assert refusal.code == 2 and "--update" in refusal.err
    assert "updated 1 sentence" in cli("convert", export, "-o", bank, "--update").err
    assert "2\tnsubj\t_\tMGloss=cat-PL" in bank.read_text("utf-8")
