import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.editor.document import history
from annotator.editor.document.document import Document
from annotator.editor.persistence.recovery import find_unsaved_work
from annotator.formats.conllu.reader import read_file
from annotator.runtime.errors import EncodingError, InputError
from annotator.treebank.errors import EditRefused
from tests.editor.helpers import join_ids, make_sentence, make_sentences, write_sentences


@pytest.fixture
def directory(tmp_path):
    write_sentences(tmp_path / "1.conllu", make_sentences("abc"))
    write_sentences(tmp_path / "2.conllu", make_sentences("de"))
    return tmp_path


def test_directory_is_one_document_and_only_edited_files_are_written(directory):
    document = Document.open([directory])
    untouched = (directory / "1.conllu").stat()
    assert join_ids(document) == "abcde"
    assert (document.get_file(3).name, document[-1].sent_id) == ("2.conllu", "e")
    document.apply_edit("Edit", {4: make_sentence("x")})
    document.save()
    assert join_ids(read_file(directory / "2.conllu").sentences) == "dx"
    assert (directory / "1.conllu").stat().st_mtime_ns == untouched.st_mtime_ns
    assert not document.is_modified


def test_a_file_named_twice_is_opened_once(directory):
    assert join_ids(Document.open([directory, directory / "2.conllu"])) == "abcde"


def test_empty_directory_raises(tmp_path):
    with pytest.raises(InputError, match="holds no"):
        Document.open([tmp_path])


def test_a_splice_stays_within_one_file(directory):
    document = Document.open([directory])
    with pytest.raises(EditRefused, match="different files"):
        document.splice_sentences("Merge", 2, 4, [make_sentence("x")])
    document.splice_sentences("Insert", 3, 3, [make_sentence("x")])
    assert [join_ids(file.sentences) for file in document.files] == ["abcx", "de"]


def test_change_describes_indices_and_keys(directory):
    document = Document.open([directory])
    changes = []
    stop = document.subscribe(changes.append)
    document.apply_edit("Edit", {4: make_sentence("y"), 0: make_sentence("x"), 1: document[1]})
    document.splice_sentences("Split", 1, 2, make_sentences("pq"))
    document.undo()
    stop()
    document.undo()
    edit, split, undo = changes
    assert (list(edit.indices), join_ids(edit.old), edit.is_structural) == ([0, 4], "ae", False)
    assert (split.is_structural, split.keys[0], split.removed_keys) == (
        True,
        split.old_keys[0],
        set(),
    )
    assert (undo.origin, undo.removed_keys) == ("undo", {split.keys[1]})


def test_joined_edits_are_one_step_but_never_join_across_an_undo(directory):
    document = Document.open([directory])
    document.apply_edit("Attach", {0: make_sentence("x")})
    document.apply_edit("Re-think", {0: make_sentence("y")}, join=True)
    document.apply_edit("Label", {1: make_sentence("z")})
    document.undo()
    document.apply_edit("Late answer", {2: make_sentence("w")}, join=True)
    assert (document.undo_label, document.redo_label) == ("Late answer", None)
    document.undo()
    assert (join_ids(document), document.undo_label) == ("ybcde", "Attach")
    document.undo()
    assert (join_ids(document), document.is_modified, document.undo()) == ("abcde", False, None)


def test_background_edits_preserve_undo_and_redo(directory):
    document = Document.open([directory])
    document.apply_background_edit("Pre-annotate", {0: make_sentence("p")}, tag="batch")
    document.apply_edit("Attach", {0: make_sentence("x")})
    document.apply_edit("Label", {4: make_sentence("y")})
    document.apply_background_edit("Pre-annotate", {1: make_sentence("q")}, tag="batch")
    document.apply_background_edit("Re-think", {0: make_sentence("r")}, join=True)
    document.undo()
    document.apply_background_edit("Pre-annotate", {2: make_sentence("s")}, tag="batch")
    assert (join_ids(document), document.undo_label, document.redo_label) == (
        "rqsde",
        "Attach",
        "Label",
    )
    document.undo()
    assert (join_ids(document), document.undo_label) == ("pqsde", "Pre-annotate")
    document.undo()
    assert not document.is_modified
    document.apply_background_edit("Pre-annotate", {4: make_sentence("t")}, tag="batch")
    assert document.redo_label is None


def test_history_is_bounded(directory, monkeypatch):
    monkeypatch.setattr(history, "MAX_UNDO_STEPS", 2)
    document = Document.open([directory])
    for name in "xyz":
        document.apply_edit("Edit", {0: make_sentence(name)})
    while document.undo():
        pass
    assert join_ids(document) == "xbcde"


def test_lines_follow_edits(directory):
    document = Document.open([directory])
    assert [document.get_line_number(index) for index in range(5)] == [1, 6, 11, 1, 6]
    document.apply_edit("Note", {0: document[0].with_meta("note", "longer")})
    assert [document.get_line_number(index) for index in (2, 1, 0)] == [12, 7, 1]
    first = document.files[0]
    assert [document.get_index_at_line(first, line) for line in (1, 6, 7, 999)] == [0, 0, 1, 2]
    document.splice_sentences("Delete", 1, 3, [])
    assert document.get_index_at_line(first, 999) == 0


def test_an_unreadable_sentence_is_kept_untouched(tmp_path):
    path = tmp_path / "a.conllu"
    broken = "# sent_id = b\n1\tonly\tthree\n\n"
    path.write_bytes((make_sentence("a").source + broken).encode())
    document = Document.open([path])
    assert document[1].fault
    document.apply_edit("Edit", {0: make_sentence("x")})
    document.save()
    assert path.read_bytes().decode() == make_sentence("x").source + broken


def test_another_encoding_is_chosen_by_file_and_saved_as_utf8(directory):
    path = directory / "2.conllu"
    path.write_bytes(make_sentence("é").source.encode("latin-1"))
    with pytest.raises(EncodingError):
        Document.open([directory])
    document = Document.open([directory], {path: "latin-1"})
    document.splice_sentences("Insert", 4, 4, [make_sentence("z")])
    document.save()
    assert join_ids(read_file(path).sentences) == "éz"


def test_document_opens_with_invalid_settings(directory):
    (directory / "annotator.toml").write_text("langauge = 'wo'\n")
    document = Document.open([directory])
    assert "did you mean 'language'" in str(document.project.settings_error)
    assert len(document) == 5


def test_untitled_document_needs_save_as(tmp_path):
    assert not Document.create_untitled(make_sentences("a"), is_modified=False).is_modified
    assert not Document.create_untitled([]).is_modified
    document = Document.create_untitled(make_sentences("ab"))
    with pytest.raises(InputError, match="no file yet"):
        document.save()
    document.save_as(tmp_path / "new.conllu")
    assert (document.title, document.is_modified) == ("new.conllu", False)
    assert join_ids(read_file(tmp_path / "new.conllu").sentences) == "ab"


STEPS = st.lists(
    st.tuples(
        st.sampled_from(["apply", "join", "behind", "late", "splice", "undo", "redo", "save"]),
        st.integers(0, 20),
        st.integers(0, 2),
        st.text("vwxyz", max_size=3),
    ),
    max_size=15,
)


def apply_steps(document, steps):
    for kind, index, length, names in steps:
        start = index % (len(document) + 1)
        if kind == "splice":
            stop = min(start + length, len(document))
            if stop == start or document.get_file(start) is document.get_file(stop - 1):
                document.splice_sentences(kind, start, stop, make_sentences(names))
        elif kind in ("apply", "join", "behind", "late"):
            edits = zip(range(start, len(document), 2), make_sentences(names), strict=False)
            apply = (
                document.apply_edit if kind in ("apply", "join") else document.apply_background_edit
            )
            apply(kind, dict(edits), join=kind in ("join", "late"), tag=kind)
        else:
            getattr(document, kind)()


@settings(max_examples=60)
@given(STEPS)
def test_any_edits_reopen_the_same_and_undo_to_the_original_bytes(tmp_path_factory, steps):
    directory = tmp_path_factory.mktemp("treebank")
    paths = [
        write_sentences(directory / f"{names}.conllu", make_sentences(names))
        for names in ("abc", "de")
    ]
    original = [path.read_bytes() for path in paths]
    document = Document.open([directory])
    apply_steps(document, steps)
    document.save()
    assert list(Document.open([directory])) == list(document)
    while document.undo():
        pass
    document.save()
    assert [path.read_bytes() for path in paths] == original
    document.close()


@settings(max_examples=60)
@given(STEPS)
def test_after_any_edits_the_journals_hold_all_that_is_unsaved(tmp_path_factory, steps):
    directory = tmp_path_factory.mktemp("treebank")
    for names in ("abc", "de"):
        write_sentences(directory / f"{names}.conllu", make_sentences(names))
    document = Document.open([directory])
    apply_steps(document, steps)
    document.close(keep_journal=True)
    works = {work.path: work for work in find_unsaved_work()}
    recovered = []
    for file in Document.open([directory]).files:
        work = works.get(file.path)
        recovered += work.replay_on(file.disk_snapshot) if work else file.sentences
    assert recovered == list(document)
    assert set(works) == {file.path for file in document.files if file.is_modified}
    for work in works.values():
        work.discard()


@pytest.mark.parametrize(
    ("names", "expected_indices"),
    [("xabcdy", [1, 2, 3, 4, 5]), ("bcdex", [0, 0, 1, 2, 3]), ("bd", [0, 0, 1, 1, 1])],
)
def test_sentences_between_changes_from_disk_are_followed(names, expected_indices):
    document = Document.create_untitled(make_sentences("abcde"))
    keys = document.copy_keys()
    document.replace_file("Disk", document.files[0], make_sentences(names))
    assert list(map(document.get_nearest_index, keys)) == expected_indices
