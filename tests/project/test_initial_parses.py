from annotator.project.initial_parses import (
    InitialParseStore,
    get_store_path,
    pair_with_initial_parses,
)
from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits
from tests.gui.parsing.helpers import make_misparsed_sentence


def test_only_the_first_parse_is_kept_and_only_if_unedited(tmp_path):
    data = tmp_path / "bank.conllu"
    store = InitialParseStore(None)
    store.record_parse(make_misparsed_sentence())
    store.relocate_store(data)
    store.record_parse(
        provenance.treat_as_parser_output(
            provenance.strip_marks(make_misparsed_sentence()), "Later"
        )
    )
    store.record_parse(cell_edits.attach(make_misparsed_sentence("corrected"), 2, 3))
    store.record_parse(provenance.accept(make_misparsed_sentence("accepted"), "A"))
    (kept,) = InitialParseStore(data)
    assert provenance.get_parser_name(kept) == "toy"
    accepted = provenance.accept(cell_edits.attach(make_misparsed_sentence(), 2, 3), "A")
    assert pair_with_initial_parses([accepted, make_misparsed_sentence("other")], [store]) == [
        (accepted, kept)
    ]
    assert pair_with_initial_parses([make_misparsed_sentence()], [store]) == []


def test_a_store_truncated_by_a_crash_keeps_the_rest(tmp_path):
    data = tmp_path / "bank.conllu"
    for name in "ab":
        InitialParseStore(data).record_parse(make_misparsed_sentence(name))
    get_store_path(data).write_bytes(get_store_path(data).read_bytes()[:-40])
    InitialParseStore(data).record_parse(make_misparsed_sentence("c"))
    InitialParseStore(data).record_parse(make_misparsed_sentence("b"))
    assert {parse.sent_id: parse.heads for parse in InitialParseStore(data)} == dict.fromkeys(
        "abc", make_misparsed_sentence().heads
    )


def test_a_store_checked_out_with_windows_line_ends_keeps_its_parses(tmp_path):
    data = tmp_path / "bank.conllu"
    InitialParseStore(data).record_parse(make_misparsed_sentence("a"))
    get_store_path(data).write_bytes(get_store_path(data).read_bytes().replace(b"\n", b"\r\n"))
    InitialParseStore(data).record_parse(make_misparsed_sentence("b"))
    assert [parse.sent_id for parse in InitialParseStore(data)] == ["a", "b"]
