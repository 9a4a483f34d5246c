import json
import re
from itertools import count, islice
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.formats.conllu.reader import read_file, read_text
from annotator.formats.conllu.writer import serialize
from annotator.parser.tokenizer import stream
from annotator.parser.tokenizer.bundled import load_bundled_tokenizer
from annotator.parser.tokenizer.cleanup import normalize_text
from annotator.parser.tokenizer.model import SETTINGS_FILE, WEIGHTS_FILE, Tokenizer
from annotator.parser.tokenizer.stream import MODES, tokenize_text
from annotator.parser.tokenizer.training import train_tokenizer
from annotator.runtime.errors import InputError
from annotator.treebank.sentence import Row, Sentence

CASES = Path(__file__).with_name("cases")
ENGLISH = load_bundled_tokenizer("en")


def split_into_strings(text, tokenizer=None, mode="running", **options):
    return [" ".join(s.forms) for s in tokenize_text([text], tokenizer, mode, **options)]


def unescape_spaces(value):
    named = {"s": " ", "t": "\t", "r": "\r", "n": "\n", "p": "|", "\\": "\\"}
    return re.sub(r"\\(u....|.)", lambda m: named.get(m[1]) or chr(int(m[1][1:], 16)), value)


def rebuild_text(sentences):
    text = ""
    for token in (token for sentence in sentences for token in sentence.tokens):
        misc = dict(item.split("=", 1) for item in token.misc.split("|") if item != "_")
        after = "" if "SpaceAfter" in misc else unescape_spaces(misc.get("SpacesAfter", r"\s"))
        form = unescape_spaces(misc["OrigText"]) if "OrigText" in misc else token.form
        text += unescape_spaces(misc.get("SpacesBefore", "")) + form + after
    return text


def make_sentence(*tokens):
    """A token is a form, or a tuple of a form and its words."""
    rows, number = [], 1
    for token in tokens:
        form, *words = (token,) if isinstance(token, str) else token
        if words:
            rows.append(Row(f"{number}-{number + len(words) - 1}", form))
        rows += [Row(str(number + i), word) for i, word in enumerate(words or [form])]
        number += len(words) or 1
    return Sentence.from_rows(rows)


fragments = st.sampled_from(
    [
        *" \n\t\r\xa0\u2028\x1c\x85\u200d\u0301#_|.’“İ中。",
        "\n\n",
        "ﬁ",
        "envi-\nron",
        "學\n校",
        "a.org/|\\",
        "don't",
        "DON’T",
        " The ",
        ".[1] ",
    ]
)
texts = st.lists(fragments | st.text(max_size=6), max_size=25).map("".join).filter(str.strip)


@settings(max_examples=150, deadline=None)
@given(texts, st.sampled_from(MODES), st.booleans())
def test_no_character_is_lost_or_changed(text, mode, learned):
    sentences = list(tokenize_text([text], ENGLISH if learned else None, mode, word_characters="'"))
    assert rebuild_text(sentences) == normalize_text(text)
    assert all(s.text == s.token_text or "SpacesAfter" in s.source for s in sentences)
    assert list(read_text(serialize(sentences)).sentences) == sentences


@pytest.mark.parametrize("mode", MODES)
def test_the_result_is_independent_of_block_and_chunk_size(mode, monkeypatch):
    text = "She didn’t go.  He said so.\nThey left at 5.30 today.\n\n" * 200 + "x" * 5000
    whole = list(tokenize_text([text], ENGLISH, mode))
    monkeypatch.setattr(stream, "BLOCK_SIZE", 1000)
    assert list(tokenize_text(text.splitlines(keepends=True), ENGLISH, mode)) == whole
    assert rebuild_text(whole) == text


def test_endless_text_without_sentence_ends_streams():
    first = list(islice(tokenize_text(("and so on " * 50 for _ in count()), None), 3))
    assert [len(s.words) for s in first] == [stream.MAX_SENTENCE_TOKENS] * 3


def test_empty_text_has_no_sentences():
    assert split_into_strings("") == split_into_strings(" \n\n", ENGLISH) == []


def test_comments_and_spacing():
    text = " I can't go.\n\nNo."
    first, second = tokenize_text([text], ENGLISH, id_prefix="tale-", first_id=7)
    assert first.comments == ("# newpar", "# sent_id = tale-7", "# text = I can't go.")
    assert [(row.id, row.form, row.misc) for row in first.rows] == [
        ("1", "I", r"SpacesBefore=\s"),
        ("2-3", "can't", "_"),
        ("2", "ca", "_"),
        ("3", "n't", "_"),
        ("4", "go", "SpaceAfter=No"),
        ("5", ".", r"SpacesAfter=\n\n"),
    ]
    assert second.comments[:2] == ("# newpar", "# sent_id = tale-8")


def test_edited_english_prose():
    text = (
        "The Whale Count\n"
        "“We didn’t expect it,” said Dr. Hannah Smith. “They’re everywhere!” Prof. J. R.\n"
        "Brown of the U.S. Geological Survey—a sceptic—disagreed. Mrs. O’Neill’s team paid\n"
        "$3.5 million in 2019. The rate (see Smith et al. 2004) fell.[1] Was it worth it?\n"
        "See https://example.org/a?b=1. Nobody knows."
    )
    assert split_into_strings(text, ENGLISH) == [
        "The Whale Count",
        "“ We did n’t expect it , ” said Dr. Hannah Smith .",
        "“ They ’re everywhere ! ”",
        "Prof. J. R. Brown of the U.S. Geological Survey — a sceptic — disagreed .",
        "Mrs. O’Neill ’s team paid $ 3.5 million in 2019 .",
        "The rate ( see Smith et al. 2004 ) fell . [ 1 ]",
        "Was it worth it ?",
        "See https://example.org/a?b=1 .",
        "Nobody knows .",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ọ̀rọ̀ ma˥˩ ni³⁵, kʼaʔ. Bẹ́ẹ̀ ni!", ["Ọ̀rọ̀ ma˥˩ ni³⁵ , kʼaʔ .", "Bẹ́ẹ̀ ni !"]),
        ("यह घर है। वह नहीं।", ["यह घर है ।", "वह नहीं ।"]),
        ("他来了。“好！”她说", ["他 来 了 。", "“ 好 ！ ”", "她 说"]),
        ("1,000.5 (or so)... and more", ["1,000.5 ( or so ) ... and more"]),
        ("A family 👩‍👩‍👧!", ["A family 👩‍👩‍👧 !"]),
    ],
)
def test_rule_based_split(text, expected):
    assert split_into_strings(text) == expected


def test_word_characters_stay_in_words_even_against_the_model():
    assert split_into_strings("'ana ma' ka:l.") == ["' ana ma ' ka : l ."]
    assert split_into_strings("'ana ma' ka:l.", word_characters="':") == ["'ana ma' ka:l ."]
    assert split_into_strings("'ana ma' ka:l.", ENGLISH, word_characters="':") == [
        "'ana ma' ka:l ."
    ]


def test_line_modes():
    text = "It rains. I don't go\nor do I ?\n"
    assert split_into_strings(text, ENGLISH, "lines") == ["It rains . I do n't go", "or do I ?"]
    assert split_into_strings(text, ENGLISH, "tokenized") == ["It rains. I don't go", "or do I ?"]


def test_twenty_sentences_without_text_teach_multiword_tokens_and_spaced_words(tmp_path):
    verbs = [a + b + "ar" for a in ("cant", "mir", "tom", "lav", "pint") for b in "bdlm"]
    treebank = [
        make_sentence(
            "Va", ("Del", "De", "el"), "10 000", (verb + "lo", verb, "lo"), ",", "sí", "."
        )
        for verb in verbs
    ]
    train_tokenizer(treebank).save(tmp_path)
    learned = Tokenizer.load(tmp_path)
    first, second = tokenize_text(["Va del 10 000 borrarlo, sí. DEL mar."], learned)
    assert first.forms == ("Va", "de", "el", "10 000", "borrar", "lo", ",", "sí", ".")
    assert second.forms == ("DE", "EL", "mar", ".")


def test_training_on_nothing_gives_the_rule_based_split():
    assert split_into_strings("One, two. Three.", train_tokenizer([])) == ["One , two .", "Three ."]


@pytest.mark.parametrize(
    ("name", "min_recall"),
    [("zh_pud-ud-test", 0.75), ("he_htb-ud-dev", 0.8), ("wo_wtb-ud-dev", 0.97)],
)
def test_other_languages(shared, name, min_recall):
    treebank = read_file(shared / "data" / "ud" / f"{name}.conllu").sentences
    learned, gold = train_tokenizer(treebank[:380]), treebank[380:440]
    found = tokenize_text([s.text + "\n" for s in gold], learned, "lines")
    correct_count = sum(len(set(a.forms) & set(b.forms)) for a, b in zip(gold, found, strict=True))
    assert correct_count / sum(len(set(s.forms)) for s in gold) > min_recall


def test_missing_damaged_and_newer_files(tmp_path):
    assert Tokenizer.load(tmp_path) is None
    train_tokenizer([make_sentence("Hi", "!")]).save(tmp_path)
    (tmp_path / WEIGHTS_FILE).write_bytes(b"junk")
    with pytest.raises(InputError, match="damaged"):
        Tokenizer.load(tmp_path)
    (tmp_path / SETTINGS_FILE).write_text(json.dumps({"version": 99}))
    with pytest.raises(InputError, match="format 99"):
        Tokenizer.load(tmp_path)


def train_on_case(name):
    return train_tokenizer(read_file(CASES / name).sentences)


def test_a_multiword_token_is_split_by_its_context():
    french = train_on_case("fr_tiny.conllu")
    assert split_into_strings("Elle voit des chats. On parle des fleurs.", french) == [
        "Elle voit des chats .",
        "On parle de les fleurs .",
    ]


@pytest.mark.parametrize("case", [None, "fr_tiny.conllu", "zh_tiny.conllu"])
def test_web_addresses_stay_whole(case):
    text = "Il voit https://exemple.fr/a.b et exemple2.org (https://a.org/wiki/Elm_(tree)), a@b.fr."
    forms = " ".join(split_into_strings(text, case and train_on_case(case))).split()
    addresses = "https://exemple.fr/a.b", "exemple2.org", "https://a.org/wiki/Elm_(tree)", "a@b.fr"
    assert set(addresses) <= set(forms)
    assert forms.count(")") == 1


def test_a_wrapped_line_does_not_divide_a_chinese_word():
    text = "老師喜歡公園。他們喜歡學\n校。我去醫院。你去公園。\n"
    sentences = list(tokenize_text([text], train_on_case("zh_tiny.conllu")))
    assert sentences[1].forms == ("他們", "喜歡", "學校", "。")
    assert sentences[1].text == "他們喜歡學校。"
    assert rebuild_text(sentences) == text


@pytest.mark.parametrize(
    ("divided", "expected"),
    [
        ("environ-\nmental", "environmental"),
        ("environ\u00ad\nmental", "environmental"),
        ("well-\nknown", "well - known"),
        ("ﬁrst\nﬂoor", "first floor"),
    ],
)
def test_typesetting_artifacts_are_removed_and_recorded(divided, expected):
    text = f"The council read the whole report about the {divided} cost of the new bridge at noon."
    (sentence,) = tokenize_text([text], ENGLISH)
    assert f"the {expected} cost" in " ".join(sentence.forms)
    assert rebuild_text([sentence]) == text


def test_decomposed_accents_are_composed_with_a_warning():
    warnings = []
    for chunks in (["The caf\u00e9."], ["The cafe", "\u0301."]):
        (sentence,) = tokenize_text(chunks, None, report_warning=warnings.append)
        assert sentence.forms[1] == "caf\u00e9"
    assert warnings == [stream.COMPOSED_WARNING]


@pytest.mark.parametrize("mode", MODES)
def test_windows_line_ends_give_the_same_result(mode):
    text = "Otters build dams.\n\nBeavers do too.\n"
    windows = list(tokenize_text(text.replace("\n", "\r\n"), ENGLISH, mode))
    assert windows == list(tokenize_text([text], ENGLISH, mode))


def test_unwrapped_lines_are_sentences_without_punctuation():
    lines = ["ma kaal tan", "ka wi tas ma kaal ya ri tan wa", "tas ya", "wi ri ma tan ka", "ya"]
    assert split_into_strings("\n".join(lines)) == lines


def test_a_treebank_without_punctuation_still_splits_punctuated_text():
    words = ["ma", "kaal", "tan", "ka", "wi", "tas", "ya", "ri"]
    treebank = [make_sentence(*(words * 2)[n % 8 : n % 8 + 3 + n % 5]) for n in range(300)]
    text = "Zor bel, vun. Bel zor? Vun bel zor."
    assert split_into_strings(text, train_tokenizer(treebank)) == split_into_strings(text)


def test_adaptation_overrides_the_base_and_keeps_the_rest():
    treebank = [make_sentence("I", ("dunno", "du", "n", "no"), "if", "I", "cannot", ".")] * 2
    adapted = train_tokenizer(treebank, ENGLISH)
    text = "We cannot stay, and they don't know, I dunno."
    assert split_into_strings(text, adapted) == [
        "We cannot stay , and they do n't know , I du n no ."
    ]
