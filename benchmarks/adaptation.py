"""Starting a language with no model: the corrections that the first 500 Wolof sentences take.

    python -m benchmarks.adaptation [SENTENCES]

The simulated annotator of `benchmarks.corrections` works through the training file in order. A
word with no suggestion counts as one correction. We learn as the window does; UDPipe 1 is trained
again every 100 sentences. Either has its new model at once, as if training took no time.
"""

import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from annotator.formats.conllu.reader import read_file
from annotator.parser.model.parser import Parser
from annotator.project import retraining
from annotator.project.corpus import Corpus
from annotator.project.model_selection import select_language, select_project_model
from annotator.project.model_store import ModelStore
from annotator.project.project import Project
from annotator.treebank.sentence import Sentence
from benchmarks import udpipe
from benchmarks.common import describe_hardware, get_treebank_path, print_table
from benchmarks.corrections import find_wrong_words, simulate_corrections

INTERVAL = 100


def count_our_corrections(gold: Sequence[Sentence]) -> Iterator[tuple[int, int]]:
    """For each sentence, the corrections of the static parse and those with re-parsing."""
    store, parser = ModelStore(Project()), None
    for count, sentence in enumerate(gold, 1):
        yield simulate_corrections(parser, [sentence]) if parser else (len(sentence.words),) * 2
        keys = map(retraining.get_text_key, gold[:count])
        if count < len(gold) and not retraining.count_remaining_sentences(store, keys):
            corpus = Corpus.from_sentences(gold[:count])
            selection = select_project_model(corpus, select_language(corpus, "wo"), store)
            plan = retraining.plan_round(corpus, store, selection)
            outcome = retraining.run_round(plan)
            retraining.record_round(store, plan, outcome)
            parser = Parser.load(store.learned_directory) if store.learned_directory else None
            print(outcome.result, file=sys.stderr)
    store.close()


def count_udpipe_corrections(gold: Sequence[Sentence]) -> Iterator[int]:
    yield from (len(sentence.words) for sentence in gold[:INTERVAL])
    with TemporaryDirectory() as directory:
        for start in range(INTERVAL, len(gold), INTERVAL):
            model, segment = Path(directory, "model"), gold[start : start + INTERVAL]
            udpipe.train(gold[:start], model)
            for true, parsed in zip(segment, udpipe.parse(model, segment), strict=True):
                yield len(find_wrong_words(true, [word._asdict() for word in parsed.words]))


def main(count: int = 500) -> None:
    gold = read_file(get_treebank_path("wo_wtb-ud-train")).sentences[:count]
    start = time.process_time()
    static, reparsed = zip(*count_our_corrections(gold), strict=True)
    middle = time.process_time()
    peer = list(count_udpipe_corrections(gold))
    seconds = f"{middle - start:.0f} s for ours, {time.process_time() - middle:.0f} s for UDPipe 1"
    words = [len(sentence.words) for sentence in gold]
    spans = [(first, min(first + INTERVAL, count)) for first in range(0, count, INTERVAL)]
    rows = []
    for first, stop in [*spans, (INTERVAL, count), (0, count)]:
        sums = [sum(column[first:stop]) for column in (words, peer, static, reparsed)]
        fewer = 100 * (1 - sums[3] / max(1, sums[1]))
        rows.append([f"{first + 1} to {stop}", *(f"{n:,}" for n in sums), f"{fewer:.1f}"])
    print(f"{describe_hardware()}; CPU time: {seconds}")
    print_table(["sentences", "words", "UDPipe 1", "ours, static", "ours", "fewer, %"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
