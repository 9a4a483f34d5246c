"""Scoring, agreement, collection and grading as whole commands, in CPU time.

The annotations are EWT's gold trees with seeded changes to 8% of the words. Name the parts to run
as arguments; the default is all of them.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from annotator.formats.conllu.reader import read_file
from annotator.formats.conllu.writer import write_file
from annotator.treebank import provenance
from annotator.treebank.sentence import Sentence
from benchmarks.common import DATA, describe_hardware, get_treebank_path, print_table

ANNOTATOR = (sys.executable, "-m", "annotator")
UDEVAL = (Path(sys.executable).with_name("udeval"), "-v")
ERROR_RATE = 0.08


def time_command(*command: object, repeat_count: int = 1) -> tuple[float, str]:
    """Return the minimum CPU time of `command`, including its startup, and its output."""
    times = []
    for _ in range(repeat_count):
        before = os.times()
        result = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8")
        after = os.times()
        assert result.returncode in (0, 1), result.stderr
        user_time = after.children_user - before.children_user
        times.append(user_time + after.children_system - before.children_system)
    return min(times), result.stdout


def perturb_sentence(sentence: Sentence, rng: random.Random, fraction: float) -> Sentence:
    """Relabel `fraction` of the words, or reattach them to their grandparent."""
    words = list(sentence.words)
    for index, word in enumerate(words):
        if word.head != "0" and rng.random() < fraction:
            grandparent = words[int(word.head) - 1].head
            is_moved = grandparent != "0" and rng.random() < 0.5
            words[index] = (
                word._replace(head=grandparent) if is_moved else word._replace(deprel="dep")
            )
    return sentence.with_words(words)


def write_perturbed_copy(source: Path, target: Path, seed: int, fraction: float) -> Path:
    rng = random.Random(seed)
    write_file(target, [perturb_sentence(s, rng, fraction) for s in read_file(source).sentences])
    return target


def fill_copies(directory: Path, gold: list[Sentence]) -> None:
    """Annotate and accept every sentence of every copy in `directory`."""
    gold_by_id = {sentence.sent_id: sentence for sentence in gold}
    for seed, path in enumerate(sorted(directory.glob("*.conllu"))):
        rng, sentences = random.Random(seed), []
        for copy in read_file(path).sentences:
            rows = perturb_sentence(gold_by_id[copy.sent_id], rng, ERROR_RATE).rows
            sentences.append(provenance.accept(copy.with_rows(rows), path.stem))
        write_file(path, sentences)


def benchmark_eval(train: Path, directory: Path) -> None:
    second = write_perturbed_copy(train, directory / "second.conllu", 1, ERROR_RATE)
    czech = DATA / "scorer" / "cs_pud-gold.conllu", DATA / "scorer" / "cs_pud-udpipe.conllu"
    rows = []
    for name, files in {"EWT train": (train, second), "Czech PUD, from raw text": czech}.items():
        official, expected = time_command(*UDEVAL, *files)
        seconds, table = time_command(*ANNOTATOR, "eval", *files, repeat_count=2)
        is_same = "yes" if table.startswith(expected) else "NO"
        ratio = f"{official / seconds:.1f}x"
        rows.append((name, f"{official:.2f} s", f"{seconds:.2f} s", ratio, is_same))
    print_table(("Input", "udeval", "annotator eval", "Faster", "Same table"), rows)


def benchmark_agree(train: Path, directory: Path) -> None:
    second = write_perturbed_copy(train, directory / "second.conllu", 1, ERROR_RATE)
    danish, english = (sorted((DATA / "agreement").glob(f"{code}-*")) for code in ("da", "en"))
    rows = []
    for name, files in {"Danish": danish, "English": english, "EWT train": [train, second]}.items():
        seconds, output = time_command(*ANNOTATOR, "agree", *files, "--json", repeat_count=2)
        result = json.loads(output)
        metrics = (f"{result[key]:.2f}" for key in ("uas", "las", "alpha"))
        method = "sampled" if result["alpha_sampled_pairs"] else "exact"
        rows.append((name, f"{result['sentences']:,}", *metrics, method, f"{seconds:.1f} s"))
    print_table(("Input", "Sentences", "UAS", "LAS", "Alpha", "Expected", "Time"), rows)


def benchmark_collect(train: Path, directory: Path) -> None:
    gold = read_file(train).sentences
    predicted = [provenance.treat_as_parser_output(sentence, "parser") for sentence in gold]
    rows = []
    for name, sentences, options in (
        ("unannotated", list(map(provenance.clear_annotation, gold)), ()),
        ("pre-annotated", predicted, ()),
        ("pre-annotated, blind round", predicted, ("--blind",)),
        ("finished, correction round", gold, ()),
    ):
        master, round_directory = directory / f"{name}.conllu", directory / name
        write_file(master, sentences)
        time_command(
            *ANNOTATOR, "assign", master, "--to", *"abcde", *options, "-o", round_directory
        )
        fill_copies(round_directory, gold)
        command = *ANNOTATOR, "collect", round_directory, "--into", master, "--json"
        seconds, output = time_command(*command)
        result = json.loads(output)
        counts = f"{result['changed']:,}", f"{len(result['conflicts']):,}"
        rows.append((name, *counts, f"{seconds:.1f} s", f"{time_command(*command)[0]:.1f} s"))
    print_table(("Master", "Updated", "To decide", "collect", "Again, no new work"), rows)


def benchmark_grade(train: Path, directory: Path) -> None:
    rows = []
    for count in (20, 100):
        gold, sentences = directory / f"gold{count}.conllu", read_file(train).sentences[:count]
        write_file(gold, sentences)
        names, students = (f"student{n}" for n in range(100)), directory / f"class{count}"
        options = "--clear", "head", "deprel", "upos", "-o", students
        time_command(*ANNOTATOR, "assign", gold, "--to", *names, *options)
        fill_copies(students, sentences)
        command = *ANNOTATOR, "grade", gold, students
        times = time_command(*command), time_command(*command, "--html", directory / f"html{count}")
        word_count = sum(len(sentence.words) for sentence in sentences)
        rows.append((count, f"{word_count:,}", *(f"{seconds:.1f} s" for seconds, _ in times)))
    print_table(("Sentences", "Words", "grade, 100 students", "With feedback pages"), rows)


def benchmark_merge(train: Path, directory: Path) -> None:
    sides = [write_perturbed_copy(train, directory / f"{n}.conllu", n, 0.01) for n in (2, 3)]
    seconds, _ = time_command(*ANNOTATOR, "merge", train, *sides)
    print(f"Merging EWT train, 1% of the words changed on each side: {seconds:.1f} s")


def main() -> None:
    benchmarks = {
        "eval": benchmark_eval,
        "agree": benchmark_agree,
        "collect": benchmark_collect,
        "grade": benchmark_grade,
        "merge": benchmark_merge,
    }
    print(describe_hardware())
    for name in sys.argv[1:] or benchmarks:
        print()
        with tempfile.TemporaryDirectory() as directory:
            benchmarks[name](get_treebank_path("en_ewt-ud-train"), Path(directory))


if __name__ == "__main__":
    main()
