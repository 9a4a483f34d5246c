"""Count the relations, tags, features and non-projective arcs of a corpus."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from annotator.operations.search import IndexCache
from annotator.project.corpus import Corpus
from annotator.runtime.tasks import NULL_TASK, TaskContext
from annotator.search.statistics import Statistics, compute_statistics
lazy from annotator.project.outputs import OutputTransaction
lazy from annotator.reports.csv_report import format_csv


@dataclass(frozen=True)
class StatsOptions:
    csv_path: Path | None = None
    force: bool = False


def compute_corpus_statistics(
    corpus: Corpus,
    options: StatsOptions,
    cache: IndexCache | None = None,
    task: TaskContext = NULL_TASK,
) -> Statistics:
    statistics = compute_statistics((cache or IndexCache()).get_index(corpus), task)
    if options.csv_path:
        with OutputTransaction("stats", corpus.paths, options.force) as outputs:
            outputs.write_bytes(
                options.csv_path, format_csv(_iter_csv_rows(statistics)).encode("utf-8-sig")
            )
    return statistics


def _iter_csv_rows(statistics: Statistics) -> Iterator[tuple[str | int, ...]]:
    yield "table", "key", "second_key", "count"
    for key, count in statistics.totals.items():
        yield "totals", key, "", count
    for name, sentence_count, word_count in statistics.files:
        yield "files", name, "sentences", sentence_count
        yield "files", name, "words", word_count
    for table, counts in statistics.tables.items():
        yield from ((table, key, "", count) for key, count in counts.most_common())
    for pair, count in statistics.relation_tag_pairs.most_common():
        yield "relations_by_tag", *pair, count
