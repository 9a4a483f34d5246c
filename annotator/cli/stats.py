"""`annotator stats`: counts of relations, tags, features and non-projective arcs."""

import argparse
from pathlib import Path

from annotator.cli import common
from annotator.cli.search import print_cross_table
from annotator.operations.stats import StatsOptions, compute_corpus_statistics
from annotator.search.statistics import TABLE_TITLES, Statistics


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help="files or folders")
    common.add_json_option(parser)
    parser.add_argument("--csv", metavar="FILE", type=Path, help="also write the tables as CSV")
    common.add_force_option(parser)
    common.add_encoding_option(parser)


def run_command(args: argparse.Namespace) -> int:
    corpus = common.read_input_corpus(args.files, args.encoding)
    statistics = compute_corpus_statistics(corpus, StatsOptions(args.csv, args.force))
    if args.json:
        common.print_json(statistics.to_json())
    else:
        _print_tables(statistics)
    return common.EXIT_SUCCESS


def _print_tables(statistics: Statistics) -> None:
    for key, count in statistics.totals.items():
        common.print_result(f"{count:>9,}  {key.replace('non_', 'non-').replace('_', ' ')}")
    if len(statistics.files) > 1:
        common.print_result(f"\n{'Sentences':>9}  {'Words':>9}  File")
        for name, sentence_count, word_count in statistics.files:
            common.print_result(f"{sentence_count:>9,}  {word_count:>9,}  {name}")
    for key, counts in statistics.tables.items():
        if counts:
            common.print_result(f"\n{TABLE_TITLES[key]}")
        for value, count in counts.most_common():
            common.print_result(f"{count:>9,}  {count / statistics.word_count:>6.1%}  {value}")
    if statistics.relation_tag_pairs:
        common.print_result("\nRelations by UPOS")
        print_cross_table(statistics.relations_by_tag)
