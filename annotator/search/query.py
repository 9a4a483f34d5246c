"""Parses and runs a Grew request or a text query on a search index."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from annotator.runtime.errors import InputError
from annotator.runtime.tasks import NULL_TASK, TaskContext
from annotator.search.clustering import parse_cluster_key
from annotator.search.evaluator import MatchTable, TestCache
from annotator.search.index import SearchIndex
from annotator.search.matcher import Matcher
from annotator.search.request import Node, Request
from annotator.search.request_parser import parse_request
from annotator.search.results import Results, ResultsBuilder
from annotator.search.text import FIRST, TextQuery

type Query = Request | TextQuery
Mode = Literal["auto", "grew", "text", "regex"]

_GREW_SYNTAX = re.compile(
    r"\b(pattern|global|with|without)\s*\{|^\s*(pattern|global)\b.*[{}]|\w\s*-\[.*\]->"
    r"|\w\s*\[\s*!?\w+\s*(=|<>)|\w\s*->\s*\w+\s*;",
    re.DOTALL,
)


def is_grew_request(text: str, mode: Mode) -> bool:
    return mode == "grew" or (mode == "auto" and bool(_GREW_SYNTAX.search(text)))


def parse_query(text: str, mode: Mode = "auto", ignore_case: bool = False) -> Query:
    """Parse `text`. In mode "auto", text without Grew syntax is a plain text query."""
    if not text.strip():
        raise InputError("the search pattern is empty")
    if is_grew_request(text, mode):
        return parse_request(text)
    return TextQuery.from_text(text, regex=mode == "regex", ignore_case=ignore_case)


def get_scope_request(query: Query) -> Request:
    """Return the request that defines the names for cluster keys. A text query binds X."""
    return query if isinstance(query, Request) else Request((Node(FIRST),))


def find_matches(
    query: Query, index: SearchIndex, cluster: Sequence[str] = (), task: TaskContext = NULL_TASK
) -> Results:
    """Return all matches in text order, grouped by the `cluster` keys."""
    request = get_scope_request(query)
    keys = [parse_cluster_key(text, request) for text in cluster]
    builder = ResultsBuilder(request, index, cluster)
    for start, matcher, table in iter_tables(query, index, task):
        builder.add_table(start, matcher, table, [key(matcher, table) for key in keys])
    return builder.build_results(task)


def count_matches(query: Query, index: SearchIndex, task: TaskContext = NULL_TASK) -> int:
    """Return the number of matches without storing them."""
    return sum(len(table) for _, _, table in iter_tables(query, index, task))


def iter_tables(
    query: Query, index: SearchIndex, task: TaskContext
) -> Iterator[tuple[int, Matcher, MatchTable]]:
    """Yield each table of matches with its matcher and the index of its shard's first sentence."""
    request, file_codes = get_scope_request(query), index.get_file_codes()
    test_cache: TestCache = {}
    for start, shard in index.iter_shards(task):
        if request.is_enhanced:
            shard = shard.get_enhanced_shard(task)
        files = file_codes[start : start + len(shard.sentences)]
        matcher = Matcher(shard, request.edges, files, test_cache, task)
        if isinstance(query, Request):
            tables = matcher.iter_matches(query)
        else:
            tables = query.iter_matches(shard, task)
        for table in tables:
            yield start, matcher, table
