import pytest

from annotator.formats.conllu.writer import serialize
from annotator.project.corpus import read_corpus
from annotator.project.outputs import OutputTransaction
from annotator.runtime.errors import FileChangedError, InputError, OutputExistsError
from annotator.treebank import provenance
from annotator.treebank.edits.cell_edits import set_cell, set_misc, set_note
from tests.parser.toy import make_toy_treebank

GOLD, OTHER = make_toy_treebank(2)
PARSED = provenance.apply_parse(
    provenance.clear_annotation(GOLD),
    [{"head": word.head, "deprel": word.deprel} for word in GOLD.words],
    "toy",
)


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out.conllu"


def write_output(path, sentences, operation="convert", inputs=(), force=False, in_place=False):
    with OutputTransaction(operation, inputs, force) as outputs:
        outputs.write_sentences(path, sentences, in_place)


@pytest.mark.parametrize(
    "content",
    [
        GOLD.source,
        set_cell(PARSED, 1, "upos", "X").source,
        set_misc(PARSED, 1, "Gloss", "DEF").source,
        set_note(PARSED, "odd").source,
        PARSED.source.replace("\tdet\t", "\tamod\t"),
        PARSED.source.replace("# text = the", "# text = The"),
        set_misc(provenance.clear_annotation(GOLD), 1, "Gloss", "DEF").source,
        provenance.treat_as_parser_output(GOLD, "stanza").source,
        "Field notes, page 1\n",
    ],
)
@pytest.mark.parametrize("was_own_output", [False, True])
def test_file_with_work_is_replaced_only_with_force(output, content, was_own_output):
    if was_own_output:
        write_output(output, [PARSED])
    output.write_bytes(content.encode())
    with pytest.raises(OutputExistsError, match="--force"):
        write_output(output, [OTHER])
    assert output.read_bytes() == content.encode()
    write_output(output, [OTHER], force=True)
    assert output.read_text() == OTHER.source


@pytest.mark.parametrize("content", ["", OTHER.source, PARSED.source])
def test_empty_identical_and_merely_parsed_files_are_replaced(output, content):
    output.write_bytes(content.encode())
    write_output(output, [OTHER])
    assert output.read_text() == OTHER.source


def test_unmodified_output_with_trees_is_replaced_only_by_the_same_command(output):
    write_output(output, [GOLD], inputs=["a"])
    for operation, inputs in (("parse", ["a"]), ("convert", ["b"])):
        with pytest.raises(OutputExistsError, match="manual annotation"):
            write_output(output, [OTHER], operation, inputs)
    write_output(output, [OTHER], inputs=["a"])
    assert output.read_text() == OTHER.source


def test_unmodified_output_without_trees_is_replaced_by_any_command(output):
    with OutputTransaction("draw", ["a"]) as outputs:
        outputs.write_bytes(output, b"<svg/>")
    write_output(output, [OTHER], inputs=["b"])
    assert output.read_text() == OTHER.source


def test_input_is_replaced_only_in_place_and_remains_protected(output):
    output.write_bytes(GOLD.source.encode())
    with pytest.raises(OutputExistsError, match="would replace the input"):
        write_output(output, [OTHER], inputs=[output])
    write_output(output, [GOLD, OTHER], inputs=[output], in_place=True)
    with pytest.raises(OutputExistsError):
        write_output(output, [PARSED], inputs=[output])
    assert output.read_text() == serialize([GOLD, OTHER])


@pytest.mark.parametrize("force", [False, True])
def test_save_during_an_operation_is_kept(output, force):
    with pytest.raises(FileChangedError), OutputTransaction("parse", force=force) as outputs:
        outputs.validate(output)
        output.write_bytes(GOLD.source.encode())
        outputs.write_sentences(output, [PARSED])
    assert output.read_text() == GOLD.source


@pytest.mark.parametrize("failure", ["saved meanwhile", "read-only"])
def test_in_place_update_of_several_files_is_all_or_nothing(tmp_path, failure):
    paths = [tmp_path / f"{name}.conllu" for name in "abc"]
    for path in paths:
        path.write_bytes(GOLD.source.encode())
    corpus = read_corpus([tmp_path], for_update=True)
    if failure == "read-only":
        paths[1].chmod(0o444)
    else:
        paths[1].write_bytes(PARSED.source.encode())
    expected = {path: path.read_bytes() for path in paths}
    with pytest.raises(InputError, match=r"b\.conllu"), OutputTransaction("rewrite") as outputs:
        for file in corpus.files:
            outputs.update_file(file, [OTHER])
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == expected
