import random
import re

import pytest

from annotator.formats.conllu.reader import read_file, read_text
from annotator.formats.conllu.writer import serialize
from annotator.treebank import enhanced, fields, tree
from annotator.treebank.edits import cell_edits, graph_edits, sentence_edits, word_edits
from annotator.treebank.errors import EditRefused
from annotator.treebank.sentence import Sentence
from tests.treebank.random_edits import apply_random_edit
from tests.treebank.samples import CONTRACTED, COREFERENCE, SPANISH, WHALES, get_validator_errors


def complete_annotation(sentence, may_cut_graph):
    """Tag and attach the words that lack it, and change nothing else."""
    for word in range(1, len(sentence.words) + 1):
        if sentence.heads[word - 1] is None:
            sentence = cell_edits.attach(sentence, word, [*tree.get_roots(sentence.heads), 0][0])
    for number, word in enumerate(sentence.words, 1):
        for name, value in (("upos", "X"), ("deprel", "dep")):
            if getattr(word, name) == "_":
                sentence = cell_edits.set_cell(sentence, number, name, value)
    if enhanced.has_enhanced_graph(sentence):
        for row in sentence.rows:
            is_cut_off = may_cut_graph and row.id not in enhanced.find_reachable_nodes(
                sentence.rows
            )
            if not row.is_range and (row.deps == "_" or is_cut_off):
                sentence = graph_edits.add_edge(sentence, row.id, 0, "root")
    return sentence


def check_edits(start, rng):
    sentence, may_cut_graph = start, rng.random() < 0.3
    for _ in range(rng.randint(1, 8)):
        sentence = apply_random_edit(sentence, rng, may_cut_graph)
        assert not sentence.fault and not tree.find_cycles(sentence.heads)
        assert len(tree.get_roots(sentence.heads)) <= 1
    assert read_text(sentence.source).sentences == [sentence]
    assert get_validator_errors(complete_annotation(sentence, may_cut_graph)) == [], sentence.source


@pytest.mark.parametrize("start", [WHALES, CONTRACTED, SPANISH], ids=lambda s: s.sent_id)
def test_any_edits_leave_a_sentence_that_the_validator_passes(start):
    for seed in range(400):
        check_edits(start, random.Random(seed))


@pytest.mark.parametrize("name", ["en_ewt-ud-dev", "he_htb-ud-dev", "zh_pud-ud-test"])
def test_edits_of_real_sentences_pass_the_validator(shared, name):
    rng = random.Random(name)
    sentences = read_file(shared / "data" / "ud" / f"{name}.conllu", strict=False).sentences
    for start in rng.sample(sentences, 100):
        check_edits(start.with_meta("parallel_id", None), rng)


EDITED_SENTENCE_COUNT = 60
SURVIVING_KEYS = ("Gloss", "MGloss", "MSeg")


def list_gloss_pieces(words):
    values = (fields.get_value(word.misc, key) or "" for word in words for key in SURVIVING_KEYS)
    return {piece for value in values for piece in re.split(r"[-=~.]", value)} - {""}


def get_time_range(words):
    begins, ends = (
        [int(time) for word in words if (time := fields.get_value(word.misc, key))]
        for key in ("AlignBegin", "AlignEnd")
    )
    return min(begins, default=None), max(ends, default=None)


def apply_structural_edit(sentence, following, rng):
    """Return the sentences after one random edit, and the words of the input that survive it."""
    words = sentence.words
    word = rng.randint(1, len(words))
    form, last = words[word - 1].form, word + rng.randint(1, 2)
    cut = rng.randint(1, max(1, len(form) - 1))
    edit, survivors = rng.choice(
        [
            (lambda: [word_edits.merge_words(sentence, word, last)], words),
            (lambda: [word_edits.split_word(sentence, word, [form[:cut], form[cut:]])], words),
            (lambda: [word_edits.split_word(sentence, word, [form, "a"], True)], words),
            (lambda: [word_edits.insert_word(sentence, word - 1, "a")], words),
            (lambda: [word_edits.delete_word(sentence, word)], words[: word - 1] + words[word:]),
            (lambda: [word_edits.make_multiword(sentence, word, last)], words),
            (lambda: [word_edits.dissolve_multiword(sentence, word)], words),
            (lambda: sentence_edits.split_sentence(sentence, word, {sentence.sent_id}), words),
            (
                lambda: [sentence_edits.merge_sentences(sentence, following)],
                words + following.words,
            ),
        ]
    )
    try:
        return edit(), survivors
    except EditRefused:
        return [sentence], words


def get_error_kinds(sentences):
    """Validate with CorefUD's declaration, without which the validator skips the brackets."""
    completed = [
        complete_annotation(each.with_meta("global.Entity", None), False) for each in sentences
    ]
    completed[0] = completed[0].with_meta("global.Entity", "eid-etype-head-other")
    return {re.search(r"\[L\d \w+ ([\w-]+)\]", e)[1] for e in get_validator_errors(*completed)}


def check_structural_edits(sentence, following, rng):
    known_errors = get_error_kinds([sentence]) | get_error_kinds([following])
    for _ in range(rng.randint(1, 3)):
        results, survivors = apply_structural_edit(sentence, following, rng)
        words = [word for result in results for word in result.words]
        assert list_gloss_pieces(survivors) <= list_gloss_pieces(words), sentence.source
        assert get_time_range(survivors) == get_time_range(words), sentence.source
        assert get_error_kinds(results) <= known_errors, serialize([sentence, *results])
        sentence = rng.choice(results)


def test_structural_edits_keep_coreference_valid():
    for seed in range(300):
        check_structural_edits(COREFERENCE, SPANISH, random.Random(seed))


def convert_to_corefud(sentence):
    """Reduce GUM's attributes to the entity, its type and the first word of its minimal span."""
    pattern = r"\((\d+)-(\w+)-[^-()]*-[^-()]*-[^-()]*-(\d+)[^()|\n]*"
    return Sentence(re.sub(pattern, r"(\1-\2-\3", sentence.source))


@pytest.mark.parametrize(
    "name",
    [
        "formats/gum-three-documents.conllu",
        "formats/Rhap_D0003.conllu",
        "unseen/pay_chibergis-ud-test.conllu",
    ],
)
def test_structural_edits_of_real_sentences_lose_no_gloss_time_or_bracket(shared, name):
    rng = random.Random(name)
    sentences = list(map(convert_to_corefud, read_file(shared / "data" / name).sentences))
    for index in rng.choices(range(len(sentences) - 1), k=EDITED_SENTENCE_COUNT):
        check_structural_edits(sentences[index], sentences[index + 1], rng)
