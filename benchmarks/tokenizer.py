"""Raw text to words and sentences: F1 as the official scorer counts it, and CPU time.

    python -m benchmarks.tokenizer [dev]

The bundled tokenizers and the language identifier are measured on the multilingual test files.
"""

import lzma
import sys
import textwrap
import time
from statistics import fmean, median

from annotator.formats.conllu.reader import read_file, read_text
from annotator.parser.tokenizer.bundled import identify_language, load_bundled_tokenizer
from annotator.parser.tokenizer.stream import tokenize_text
from annotator.parser.tokenizer.training import train_tokenizer
from annotator.scoring.evaluation import compute_evaluation
from benchmarks import common

METRICS = ("Tokens", "Words", "Sentences")
LISTED_TREEBANKS = ("zh_gsd", "ja_gsd", "th_tud", "vi_vtb", "he_iahltwiki", "fr_gsd", "am_att")
SAMPLE_LENGTHS = (100, 1000)


def build_raw_text(sentences, has_paragraphs: bool) -> str:
    """Return the text as UD's conllu_to_text.pl writes it: paragraphs wrapped at 80 columns."""
    texts: list[str] = []
    for sentence in sentences:
        opens = any(c.startswith(("# newpar", "# newdoc")) for c in sentence.comments)
        if not texts or (has_paragraphs and opens):
            texts.append("")
        texts[-1] += sentence.text + " " * ("SpaceAfter=No" not in sentence.tokens[-1].misc)
    wrapper = textwrap.TextWrapper(80, break_long_words=False, break_on_hyphens=False)
    return "\n\n".join(map(wrapper.fill, texts)) + "\n"


def measure_tokenizer(tokenizer, gold, text: str) -> list[float]:
    """Return the F1 of each of `METRICS`, and the words per CPU second."""
    start = time.process_time()
    system = list(tokenize_text([text], tokenizer))
    speed = sum(len(s.words) for s in gold) / (time.process_time() - start)
    result = compute_evaluation(gold, system)
    return [*(result[metric].f1 for metric in METRICS), speed]


def format_row(name: str, values) -> list[str]:
    *scores, speed = values
    return [name, *(f"{score:.1f}" for score in scores), f"{round(speed, -3):,.0f}"]


def iter_bundled_rows(treebanks):
    results = {"bundled": {}, "bundled, one sentence a line": {}, "by rule": {}}
    for name, gold in treebanks.items():
        tokenizer = load_bundled_tokenizer(name.partition("_")[0])
        running = textwrap.fill(
            " ".join(s.text for s in gold), 80, break_long_words=False, break_on_hyphens=False
        )
        lines = "\n".join(s.text for s in gold)
        cases = (tokenizer, running), (tokenizer, lines), (None, running)
        for by_name, (chosen, text) in zip(results.values(), cases, strict=True):
            by_name[name] = measure_tokenizer(chosen, gold, text)
    for title, by_name in results.items():
        columns = list(zip(*by_name.values(), strict=True))
        yield format_row(f"mean of {len(by_name)}, {title}", map(fmean, columns))
    yield format_row("median, bundled", map(median, zip(*results["bundled"].values(), strict=True)))
    yield from (format_row(name, results["bundled"][name]) for name in LISTED_TREEBANKS)


def iter_other_rows(part: str):
    def read_treebank(name):
        return list(read_file(common.get_treebank_path(name)).sentences)

    gold = read_treebank(f"en_ewt-ud-{part}")
    text = build_raw_text(gold, has_paragraphs=True)
    yield format_row("English EWT", measure_tokenizer(load_bundled_tokenizer("en"), gold, text))
    gold, training = (read_treebank(f"wo_wtb-ud-{name}") for name in (part, "train"))
    text = build_raw_text(gold, has_paragraphs=False)
    yield format_row("Wolof, trained", measure_tokenizer(train_tokenizer(training), gold, text))


def iter_identification_rows(treebanks):
    for length in SAMPLE_LENGTHS:
        guesses = [
            (name.partition("_")[0], identify_language(" ".join(s.text for s in gold)[:length]))
            for name, gold in treebanks.items()
        ]
        correct_count = sum(language == guess.language for language, guess in guesses)
        unknown_count = sum(guess.language is None for _, guess in guesses)
        yield [length, correct_count, unknown_count, len(guesses) - correct_count - unknown_count]


def main(part: str = "test") -> None:
    treebanks = {
        path.name.partition("-")[0]: read_text(
            lzma.decompress(path.read_bytes()).decode()
        ).sentences
        for path in sorted((common.DATA / "multilingual").glob(f"*-{part}.conllu.xz"))
    }
    print(common.describe_hardware())
    rows = [*iter_bundled_rows(treebanks), *iter_other_rows(part)]
    common.print_table(["text", *METRICS, "words per CPU second"], rows)
    headings = ["characters", "correct", "not identified", "wrong"]
    common.print_table(headings, iter_identification_rows(treebanks))


if __name__ == "__main__":
    main(*sys.argv[1:])
