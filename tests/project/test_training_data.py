import pytest

import annotator
from annotator.formats.conllu.writer import write_file
from annotator.project.corpus import Corpus, clear_read_history, read_corpus
from annotator.project.training_data import select_training_data
from annotator.runtime.errors import InputError
from annotator.treebank.edits import sentence_edits
from annotator.treebank.sentence import Sentence

ANIMALS = ["otter", "heron", "badger", "beaver", "weasel", "marten", "falcon", "salmon"]
SENTENCES = [
    Sentence.from_forms(f"The {a} and the {b} saw a {a} .".split(), f"s{n}")
    for n, (a, b) in enumerate(zip(ANIMALS, reversed(ANIMALS), strict=True), 1)
]
RESERVED, OTHERS = SENTENCES[:2], SENTENCES[2:]


@pytest.fixture(autouse=True)
def bank(tmp_path):
    """A project that reserves s1 and s2, beside a directory that belongs to no project."""
    for name in ("project", "other"):
        (tmp_path / name).mkdir()
    (tmp_path / "project" / "annotator.toml").write_text('reserved = ["s1", "s2"]')
    write_file(tmp_path / "project" / "bank.conllu", SENTENCES[:6])
    write_file(tmp_path / "other" / "extra.conllu", SENTENCES[6:])
    clear_read_history()
    yield tmp_path / "project" / "bank.conllu"
    clear_read_history()


def select_from_files(*paths):
    return select_training_data(read_corpus(paths))


@pytest.mark.parametrize(
    "paths",
    [("other/extra.conllu", "project/bank.conllu"), (".",), ("other", "other/../project")],
)
def test_each_file_keeps_the_reservations_of_its_own_project(tmp_path, paths):
    data = select_from_files(*(tmp_path / path for path in paths))
    assert (set(data.sentences), data.reserved, data.warnings) == (set(OTHERS), RESERVED, [])


def test_a_symlink_keeps_the_reservations_of_its_target(bank, tmp_path):
    (tmp_path / "other" / "link.conllu").symlink_to(bank)
    assert select_from_files(tmp_path / "other").reserved == RESERVED


def test_a_list_of_sentences_keeps_the_reservations(bank):
    sentences = [sentence.with_meta("sent_id", None) for sentence in annotator.read(bank)]
    assert select_training_data(Corpus.from_sentences(sentences)).sentences == sentences[2:]


def test_a_copy_is_excluded_even_if_the_original_is_not_an_input(bank):
    copy = bank.with_name("copy.conllu")
    write_file(copy, [s.with_meta("sent_id", f"copy-{s.sent_id}") for s in SENTENCES])
    assert [s.sent_id for s in select_from_files(copy).reserved] == ["copy-s1", "copy-s2"]


def test_the_parts_of_a_split_sentence_are_excluded(bank):
    first, rest = sentence_edits.split_sentence(SENTENCES[0], 3)
    write_file(bank, [first, *sentence_edits.split_sentence(rest, 2), *SENTENCES[1:]])
    assert select_from_files(bank).sentences == OTHERS


def test_a_sentence_joined_to_a_reserved_one_is_excluded(bank):
    treebank = annotator.read(bank)
    joined = sentence_edits.merge_sentences(treebank[2], treebank[0])
    data = select_training_data(Corpus.from_sentences([joined, *treebank[3:]]))
    assert data.reserved == [joined]


def test_the_same_id_in_another_project_is_not_reserved(bank, tmp_path):
    unrelated = SENTENCES[7].with_meta("sent_id", "s1")
    write_file(tmp_path / "other" / "extra.conllu", [unrelated])
    assert unrelated in select_from_files(bank, tmp_path / "other").sentences


def test_a_misspelled_key_prevents_training_and_a_misspelled_id_is_reported(bank, tmp_path):
    settings = bank.with_name("annotator.toml")
    settings.write_text('reserved = ["s1", "S2"]')
    (warning,) = select_from_files(bank).warnings
    assert warning.endswith("1 reserved id: S2")
    settings.write_text('reserverd = ["s1"]')
    with pytest.raises(InputError, match="reserverd"):
        select_from_files(tmp_path / "other", bank)
