"""Trains the bundled tokenizers and the language identifier.

    python -m annotator.parser.tokenizer.build_bundle --subwords FILE --text DIRECTORY TREEBANK...

A treebank's file name starts with its language code, as in `fr_gsd-train.conllu.xz`. The text
directory has one `CODE.txt.xz` per language, with one sentence per line.
"""

import argparse
import json
import lzma
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import regex

from annotator.parser.tokenizer import bundled
from annotator.parser.tokenizer.dictionary import WordDictionary
from annotator.parser.tokenizer.identification import train_identifier
from annotator.parser.tokenizer.stream import tokenize_text
from annotator.parser.tokenizer.training import train_tokenizer
from annotator.treebank.sentence import Sentence

# The subwords of these scripts serve as a second dictionary.
_SUBWORD_SCRIPTS = {
    "ja": r"[\p{Han}\p{Hiragana}\p{Katakana}ー]+",
    "th": r"\p{Thai}+",
    "yue": r"\p{Han}+",
    "zh": r"\p{Han}+",
}
_TEXT_LANGUAGES = {"nb": "no", "nn": "no"}
_PLAIN_LINE = regex.compile(r"[\p{L}, ]+\.")
_MAX_SPELLING_EXAMPLES = 15
_INTERLEAVED_PARTS = 16
_PROFILE_CHARACTERS = 200_000


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the bundled tokenizers.")
    parser.add_argument("treebanks", nargs="+", type=Path)
    parser.add_argument("--subwords", type=Path, required=True, help="a unigram tokenizer.json")
    parser.add_argument("--text", type=Path, required=True, help="the text directory")
    parser.add_argument("-o", "--output", type=Path, default=bundled.TOKENIZER_DIRECTORY)
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    subwords = json.loads(args.subwords.read_bytes())["model"]["vocab"]
    paths_by_language = defaultdict(list)
    for path in args.treebanks:
        paths_by_language[path.name.partition("_")[0]].append(path)

    texts = list(_read_texts(args.text))
    for language, paths in sorted(paths_by_language.items()):
        sentences = _interleave_treebanks([_read_treebank(path) for path in paths])
        sentences += _find_correct_spellings(sentences, args.text / f"{language}.txt.xz")
        dictionary = _build_subword_dictionary(subwords, language)
        tokenizer = train_tokenizer(sentences, extra_dictionary=dictionary)
        bundled.save_bundled_tokenizer(tokenizer, args.output, language)
        texts.append((language, _sample_lines([sentence.text for sentence in sentences])))
    identifier = train_identifier(texts)
    bundled.write_arrays(args.output / bundled.IDENTIFIER_FILE, identifier.to_arrays())


def _read_text(path: Path) -> str:
    data = path.read_bytes()
    return (lzma.decompress(data) if path.suffix == ".xz" else data).decode()


def _read_treebank(path: Path) -> list[Sentence]:
    return [Sentence(source) for source in _read_text(path).split("\n\n") if source.strip()]


def _read_texts(directory: Path) -> Iterator[tuple[str, list[str]]]:
    for path in sorted(directory.glob("*.txt.xz")):
        code = path.name.partition(".")[0]
        yield _TEXT_LANGUAGES.get(code, code), _sample_lines(_read_text(path).splitlines())


def _sample_lines(lines: list[str]) -> list[str]:
    return lines[:: max(1, round(sum(map(len, lines)) / _PROFILE_CHARACTERS))]


def _interleave_treebanks(treebanks: Sequence[Sequence[Sentence]]) -> list[Sentence]:
    """Alternate parts of the treebanks, so that parallel sentences share a dictionary fold."""
    return [
        sentence
        for part in range(_INTERLEAVED_PARTS)
        for treebank in treebanks
        for index, sentence in enumerate(treebank)
        if index * _INTERLEAVED_PARTS // len(treebank) == part
    ]


def _find_correct_spellings(sentences: Sequence[Sentence], text_path: Path) -> list[Sentence]:
    """Return edited sentences with the words that the treebank splits as typos.

    In web text "lets" is mostly a misspelled "let's"; in edited text it is one word.
    """
    whole_forms, typos = set(), set()
    for sentence in sentences:
        for token in sentence.tokens:
            words = sentence.words[token.span[0] - 1 : token.span[1]]
            if len(words) == 1:
                whole_forms.add(token.form)
            elif token.form.isalpha() and any("Typo=Yes" in word.feats for word in words):
                typos.add(token.form)
    forms = sorted(form for form in typos & whole_forms if form.islower())
    if not (forms and text_path.exists()):
        return []
    lines = [line for line in _read_text(text_path).splitlines() if _PLAIN_LINE.fullmatch(line)]
    examples = [
        line
        for form in forms
        for line in islice((line for line in lines if f" {form} " in line), _MAX_SPELLING_EXAMPLES)
    ]
    return list(tokenize_text(["\n".join(examples)], None, "lines"))


def _build_subword_dictionary(
    subwords: Sequence[tuple[str, float]], language: str
) -> WordDictionary | None:
    if language not in _SUBWORD_SCRIPTS:
        return None
    pattern = regex.compile(_SUBWORD_SCRIPTS[language])
    probabilities: defaultdict[str, float] = defaultdict(float)
    for subword, log_probability in subwords:
        if match := pattern.fullmatch(subword.removeprefix("▁")):
            probabilities[match[0]] += math.exp(log_probability)
    return WordDictionary.from_counts(probabilities)


if __name__ == "__main__":
    main()
