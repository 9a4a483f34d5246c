from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.editor.document.document import Document
from annotator.treebank.sentence import Sentence


def make_sentences(names):
    return [Sentence.from_forms([name], name) for name in names]


def create_document(names):
    return Document.create_untitled(make_sentences(names), is_modified=False)


def test_keys_survive_deletion_and_undo():
    document, changes = create_document("abcd"), []
    document.subscribe(changes.append)
    keys = document.copy_keys()
    document.splice_sentences("Delete", 1, 2, [])
    assert list(map(document.get_index, keys)) == [0, None, 1, 2]
    assert (document.get_nearest_index(keys[1]), changes[0].removed_keys) == (1, {keys[1]})
    document.undo()
    assert document.copy_keys() == keys


def test_key_of_a_deleted_sentence_is_not_reused():
    document = create_document("abc")
    key = document.get_key(1)
    document.splice_sentences("Delete", 1, 2, [])
    document.splice_sentences("Insert", 1, 1, make_sentences("x"))
    assert document.get_index(key) is None


def test_key_of_a_joined_sentence_leads_to_the_result():
    document = create_document("abcd")
    key = document.get_key(2)
    document.splice_sentences("Join", 1, 3, [Sentence.from_forms("bc", "b")])
    assert (document.get_index(key), document.get_nearest_index(key)) == (None, 1)


def test_keys_follow_the_text_when_a_reload_renumbers_every_sentence():
    document = Document.create_untitled(Sentence.from_forms(w, str(n)) for n, w in enumerate("abc"))
    keys = document.copy_keys()
    renumbered = [Sentence.from_forms(w, str(n)) for n, w in enumerate("xyab")]
    document.replace_file("Reload", document.files[0], renumbered)
    assert list(map(document.get_index, keys)) == [2, 3, None]


@settings(max_examples=80)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 3), st.integers(-1, 3)), max_size=12))
def test_untouched_sentences_keep_their_keys(steps):
    document = create_document("abcde")
    for number, (start, removed_count, added_count) in enumerate(steps):
        before = dict(zip(document, document.copy_keys(), strict=True))
        if added_count < 0:
            document.undo()
        else:
            start %= len(document) + 1
            stop = min(start + removed_count, len(document))
            added = make_sentences(f"{number}-{n}" for n in range(added_count))
            document.splice_sentences("Edit", start, stop, added)
        keys = document.copy_keys()
        assert keys == sorted(set(keys))
        assert all(before.get(s, key) == key for s, key in zip(document, keys, strict=True))
