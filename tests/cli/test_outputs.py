"""Every command that writes follows the overwrite policy, and writes all of its files or none."""

from pathlib import Path

import pytest

from annotator.formats.conllu.writer import serialize
from annotator.runtime import atomic
from annotator.treebank import provenance
from tests.parser.toy import make_toy_treebank

GOLD = make_toy_treebank(4)
WORK = serialize(make_toy_treebank(2, seed=1))
RULE = "pattern { X [upos=DET] } commands { X.Definite = Def }"
# In a project with its own scheme and no model, `parse` uses the lexicon alone and needs no torch.
WRITING_COMMANDS = [
    "parse in.conllu -o OUT",
    "convert in.conllu -o OUT",
    "convert in.conllu --to text -o OUT",
    "enhance in.conllu --lang en -o OUT",
    "merge in.conllu in.conllu in.conllu -o OUT",
    "draw in.conllu --id 1 --format svg -o OUT",
    "lexicon in.conllu --csv OUT",
    "stats in.conllu --csv OUT",
    "search the in.conllu --csv OUT",
    "eval gold.conllu gold.conllu --csv OUT",
    "eval gold.conllu gold.conllu --html OUT",
    "agree gold.conllu in.conllu --differences OUT",
    "grade gold.conllu in.conllu --csv OUT",
]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("annotator.toml").write_text('model = "none"\n')
    Path("gold.conllu").write_bytes(serialize(GOLD).encode())
    Path("in.conllu").write_bytes(
        serialize([*GOLD[:3], provenance.clear_annotation(GOLD[3])]).encode()
    )


def read_tree(directory):
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


@pytest.mark.parametrize("command", WRITING_COMMANDS)
def test_own_output_is_replaced_and_work_only_with_force(cli, command):
    arguments, output = command.split(), Path("OUT")
    assert cli(*arguments).code == 0
    expected = output.read_bytes()
    assert (cli(*arguments).code, output.read_bytes()) == (0, expected)
    for work in (WORK.encode(), expected + b"# edited\n"):
        output.write_bytes(work)
        code, _, err = cli(*arguments)
        assert (code, "--force" in err, output.read_bytes()) == (2, True, work)
    assert (cli(*arguments, "--force").code, output.read_bytes()) == (0, expected)


@pytest.mark.parametrize(
    "arguments",
    [
        ["parse", "in.conllu", "-o", "in.conllu"],
        ["convert", "in.conllu", "-o", "in.conllu"],
        ["enhance", "in.conllu", "--lang", "en", "-o", "in.conllu"],
        ["merge", "gold.conllu", "in.conllu", "gold.conllu", "-o", "in.conllu"],
        ["rewrite", RULE, "in.conllu", "--in-place"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_in_place_command_keeps_a_save_made_while_it_runs(cli, monkeypatch, arguments):
    assert cli(*arguments).code == 0
    Path("in.conllu").write_bytes(serialize(GOLD).encode())
    sync_file = atomic.sync_file

    def save_from_window(descriptor):
        Path("in.conllu").write_bytes(WORK.encode())
        sync_file(descriptor)

    monkeypatch.setattr(atomic, "sync_file", save_from_window)
    code, _, err = cli(*arguments)
    assert (code, "another program changed" in err) == (2, True)
    assert Path("in.conllu").read_text() == WORK


@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize(
    "arguments",
    [
        ["rewrite", RULE, "gold.conllu", "other.conllu", "--in-place"],
        ["release", "gold.conllu", "other.conllu", "--level", "2", "-o", "out"],
        ["assign", "gold.conllu", "--to", "a", "b", "-o", "out"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_failure_at_the_second_file_changes_nothing(cli, monkeypatch, arguments, error):
    Path("other.conllu").write_bytes(WORK.encode())
    expected, calls = read_tree("."), []

    def fail_second_sync(descriptor):
        calls.append(descriptor)
        if len(calls) == 2:
            raise error

    monkeypatch.setattr(atomic, "sync_file", fail_second_sync)
    assert cli(*arguments).code in (2, 130)
    assert (len(calls), read_tree("."), Path("out").exists()) == (2, expected, False)
