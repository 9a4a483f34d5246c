import pytest

from annotator.formats.conllu.reader import read_file
from annotator.parser.model.directory import ENGLISH_MODEL
from annotator.parser.tokenizer import bundled
from annotator.parser.tokenizer.stream import tokenize_text

TEXTS = [
    ("en", "She lets the dog out every night.", "She lets the dog out every night ."),
    ("en", "She'd've stayed.", "She 'd 've stayed ."),
    ("en", "It weighs approx. 3 kg in total.", "It weighs approx. 3 kg in total ."),
    (
        "fr",
        "Il parle du voisin. Elle voit des chats.",
        "Il parle de le voisin . | Elle voit des chats .",
    ),
    ("fr", "Voici la maison des voisins.", "Voici la maison de les voisins ."),
    ("de", "Er wohnt im Haus Nr. 5 und schläft.", "Er wohnt in dem Haus Nr . 5 und schläft ."),
    (
        "ja",
        "私は昨日東京へ行きました。今日は雨です。",
        "私 は 昨日 東京 へ 行き まし た 。 | 今日 は 雨 です 。",
    ),
    ("th", "วันนี้อากาศดีมาก", "วันนี้ อากาศ ดี มาก"),
    ("zh", "他們喜歡學校。", "他們 喜歡 學校 。"),
    ("pcm", "I dey go market. You go come?", "I dey go market . | You go come ?"),
]


@pytest.mark.parametrize(("language", "text", "expected"), TEXTS)
def test_bundled_tokenizers(language, text, expected):
    sentences = tokenize_text([text], bundled.load_bundled_tokenizer(language))
    assert " | ".join(" ".join(sentence.forms) for sentence in sentences) == expected


@pytest.mark.parametrize(("language", "text", "_"), TEXTS[:-2])
def test_the_language_is_identified(language, text, _):
    assert bundled.identify_language(text).language == language


def test_every_bundled_tokenizer_keeps_addresses_whole():
    languages = bundled.list_tokenizer_languages()
    assert len(languages) == 94
    for language in languages:
        sentences = tokenize_text(
            ["a https://a.org/b_c b"], bundled.load_bundled_tokenizer(language)
        )
        assert "https://a.org/b_c" in {form for s in sentences for form in s.forms}, language


def test_the_tokenizer_follows_the_language_and_not_a_model_of_another():
    assert bundled.find_tokenizer(ENGLISH_MODEL, None) is bundled.load_bundled_tokenizer("en")
    assert bundled.find_tokenizer(ENGLISH_MODEL, "de") is bundled.load_bundled_tokenizer("de")
    assert bundled.find_tokenizer(ENGLISH_MODEL, "wo") is None
    assert bundled.find_tokenizer(None, "../identifier") is None


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("unseen/bg_*dev*", "bg"), ("unseen/eu_*dev*", "eu"), ("ud/wo_*dev*", None)],
)
def test_languages_without_a_bundled_treebank(shared, pattern, expected):
    (path,) = (shared / "data").glob(pattern)
    text = " ".join(sentence.text for sentence in read_file(path).sentences[:20])
    assert bundled.identify_language(text).language == expected
