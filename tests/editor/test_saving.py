import os
import shutil
import stat
import sys
from concurrent.futures import ThreadPoolExecutor, wait
lazy import resource

import pytest

from annotator.editor.document.document import Document
from annotator.editor.persistence.recovery import find_unsaved_work
from annotator.editor.persistence.saving import SaveOperation
from annotator.formats.conllu.reader import read_file
from annotator.runtime.atomic import lock_writes
from annotator.runtime.errors import FileChangedError, InputError
from annotator.runtime.paths import HOME_VARIABLE
from tests.editor.helpers import join_ids, make_sentence, make_sentences, write_sentences

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files")


@pytest.fixture
def path(tmp_path):
    (tmp_path / "data").mkdir()
    return write_sentences(tmp_path / "data" / "a.conllu", make_sentences("abc"))


def open_edited_document(path):
    document = Document.open([path])
    document.apply_edit("Edit", {1: make_sentence("x")})
    return document


def assert_edit_is_safe(document):
    assert (join_ids(document), document.is_modified) == ("axc", True)
    document.close(keep_journal=True)
    assert [join_ids(work.new_sentences) for work in find_unsaved_work()] == ["x"]


@posix_only
def test_a_full_disk_leaves_the_old_file_and_the_edits(path):
    document = open_edited_document(path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))  # Writes now fail part-way.
    try:
        with pytest.raises(InputError, match="cannot write"):
            document.save()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(path.parent.iterdir()) == [path]
    assert join_ids(read_file(path).sentences) == "abc"
    assert_edit_is_safe(document)


def test_a_read_only_file_is_not_replaced(path):
    document = open_edited_document(path)
    path.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        document.save()
    assert join_ids(read_file(path).sentences) == "abc"
    assert_edit_is_safe(document)


def test_save_as_works_after_directory_is_deleted(path, tmp_path):
    document = open_edited_document(path)
    shutil.rmtree(path.parent)
    with pytest.raises(InputError, match="cannot write"):
        document.save()
    document.save_as(tmp_path / "b.conllu")
    assert join_ids(read_file(tmp_path / "b.conllu").sentences) == "axc"
    assert (document.path, document.is_modified) == (tmp_path / "b.conllu", False)


def test_save_works_with_unwritable_user_directory(path, monkeypatch):
    monkeypatch.setenv(HOME_VARIABLE, str(path / "below a file"))
    document = open_edited_document(path)
    assert document.files[0].journal.error_message
    document.save()
    assert join_ids(read_file(path).sentences) == "axc"


def test_unpaired_surrogate_error_names_the_sentence(path):
    document = Document.open([path])
    document.apply_edit("Paste", {1: make_sentence("x", lemma="\ud83d")})
    with pytest.raises(InputError, match="sentence x"):
        document.save()
    assert_edit_is_safe(document)


@posix_only
def test_symlink_and_permissions_survive(path, tmp_path):
    link = tmp_path / "link.conllu"
    link.symlink_to(path)
    path.chmod(0o640)
    open_edited_document(link).save()
    assert link.is_symlink()
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    assert join_ids(read_file(path).sentences) == "axc"


@pytest.mark.parametrize("save", [Document.save, lambda d: d.save_as(d.path)])
def test_a_change_on_disk_is_never_overwritten_even_with_the_same_size_and_time(path, save):
    document, before = open_edited_document(path), path.stat()
    write_sentences(path, make_sentences("abz"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(FileChangedError):
        save(document)
    assert join_ids(read_file(path).sentences) == "abz"
    assert_edit_is_safe(document)


def test_an_edit_made_during_a_save_stays_unsaved(path):
    document = open_edited_document(path)
    save = SaveOperation(document.files[0])
    document.apply_edit("Edit", {2: make_sentence("y")})
    document.finish_save(save, save.write())
    assert (join_ids(read_file(path).sentences), document.is_modified) == ("axc", True)
    document.close(keep_journal=True)
    assert [join_ids(work.new_sentences) for work in find_unsaved_work()] == ["y"]


def test_save_waits_for_the_write_lock_and_then_checks_the_file_again(path):
    document = open_edited_document(path)
    save = SaveOperation(document.files[0])
    with ThreadPoolExecutor() as pool:
        with lock_writes():  # As a command holds it between its own check and rename.
            future = pool.submit(save.write)
            assert not wait([future], timeout=0.3).done
            write_sentences(path, make_sentences("abz"))
        with pytest.raises(FileChangedError):
            future.result()
    assert join_ids(read_file(path).sentences) == "abz"
    assert_edit_is_safe(document)
