"""F1 of enhanced edges predicted from gold trees: `python -m benchmarks.enhancement [dev|test]`.

Edges from or to an empty node are removed from the gold graphs. Whatever is predicted in their
place counts as an error.
"""

import lzma
import sys
import time

import annotator
from annotator.treebank import enhanced
from benchmarks.common import DATA, describe_hardware, print_table

TREEBANKS = ("en_ewt", "sv_talbanken", "fi_tdt", "nl_alpino", "nl_lassysmall")
SMALL_SENTENCE_COUNT = 50


def read_treebank(name: str, part: str) -> annotator.Treebank:
    if name == "en_ewt":
        return annotator.read_text((DATA / "ud" / f"{name}-ud-{part}.conllu").read_text("utf-8"))
    content = lzma.decompress((DATA / "multilingual" / f"{name}-{part}.conllu.xz").read_bytes())
    return annotator.read_text(content.decode())


def remove_graph(sentence: annotator.Sentence) -> annotator.Sentence:
    return sentence.with_rows(r._replace(deps="_") for r in sentence.rows if not r.is_empty_node)


def collect_edges(sentences) -> set[tuple[int, enhanced.Edge]]:
    return {
        (index, edge)
        for index, sentence in enumerate(sentences)
        for edge in enhanced.get_edges(sentence)
        if "." not in edge.head + edge.dependent
    }


def measure_treebank(name: str, part: str) -> list[str]:
    gold, training = read_treebank(name, part), read_treebank(name, "train")
    trees, language = list(map(remove_graph, gold)), name[:2]
    start = time.process_time()
    learned = annotator.enhance(trees, training, language=language)
    seconds = time.process_time() - start
    systems = [
        map(annotator.edit.copy_tree_to_graph, trees),
        annotator.enhance(trees, training[:SMALL_SENTENCE_COUNT]),
        annotator.enhance(trees, training),
        annotator.enhance(trees, language=language),
        learned,
    ]
    expected = collect_edges(gold)
    scores = [
        200 * len(e & expected) / (len(e) + len(expected)) for e in map(collect_edges, systems)
    ]
    return [name, *(f"{score:.2f}" for score in scores), f"{seconds:.1f}"]


if __name__ == "__main__":
    print(describe_hardware())
    print_table(
        [
            "treebank",
            "copy of the tree",
            f"no language, {SMALL_SENTENCE_COUNT} graphs",
            "no language, train file",
            "bundled",
            "bundled, train file",
            "CPU s",
        ],
        (measure_treebank(name, sys.argv[1] if sys.argv[1:] else "dev") for name in TREEBANKS),
    )
