"""Grew's clustering keys (https://grew.fr/doc/clustering/), which partition matches into groups."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from annotator.search.evaluator import FILE_NAME_KEYS, MatchTable
from annotator.search.lexer import TokenStream
from annotator.search.matcher import Matcher
from annotator.search.request import Block, Filter, Meta, Request, Term
from annotator.search.request_parser import RequestParser
from annotator.search.shard import Groups
from annotator.search.vocabulary import Ints

type ClusterKey = Callable[[Matcher, MatchTable], Ints]
"""Returns the vocabulary code of each match's group."""

NO_VALUE = "__undefined__"
FILE_KEY = "file"


class CrossTable(NamedTuple):
    """Counts by two keys. Rows and columns are in descending order of their totals."""

    row_totals: dict[str, int]
    column_totals: dict[str, int]
    cells: dict[tuple[str, ...], int]

    @classmethod
    def from_counts(cls, counts: Iterable[tuple[tuple[str, ...], int]]) -> CrossTable:
        cells = dict(sorted(counts))
        rows: Counter[str] = Counter()
        columns: Counter[str] = Counter()
        for (row, column), count in cells.items():
            rows[row] += count
            columns[column] += count
        return cls(dict(rows.most_common()), dict(columns.most_common()), cells)


def parse_cluster_key(text: str, request: Request) -> ClusterKey:
    """Parse a key such as `X.lemma`, `file`, `V#S#O`, `X -> Y` or `whether { X << Y }`."""
    parser = RequestParser(TokenStream(text))
    tokens, scope = parser.tokens, request.clauses
    if tokens.skip_token("whether") or tokens.is_at("{"):
        clauses = parser.parse_clauses(until="}" if tokens.skip_token("{") else "")
        key, scope = _make_whether_key(clauses), scope + clauses
    elif tokens.skip_token("("):
        parts = [_parse_simple_key(parser, request)]
        while tokens.expect_token(",", ")").text == ",":
            parts.append(_parse_simple_key(parser, request))
        key = _make_tuple_key(parts)
    else:
        key = _parse_simple_key(parser, request)
    if not tokens.is_finished:
        raise tokens.make_error("expected the end of the clustering key")
    if parser.is_enhanced and not request.is_enhanced:
        raise tokens.make_error("a key can use enhanced edges only if the request mentions them")
    parser.validate_names(scope)
    return key


def suggest_cluster_keys(request: Request) -> list[str]:
    nodes = request.nodes
    keys = [f"{edge.name}.label" for edge in request.edges if not edge.name.startswith("#")]
    keys += [f"{name}.{key}" for key in ("lemma", "upos", "deprel", "form") for name in nodes]
    if len(nodes) > 1:
        keys += ["#".join(nodes), f"{nodes[0]} <-> {nodes[1]}", f"delta({nodes[0]}, {nodes[1]})"]
    keys.append(FILE_KEY)
    for name in nodes[-1:]:
        keys += [f"{name}.deprel & {name}.upos", f"{name}.upos & {FILE_KEY}"]
    return keys


def _parse_simple_key(parser: RequestParser, request: Request) -> ClusterKey:
    tokens = parser.tokens
    if tokens.peek_token(1).text in ("#", "->", "<->"):
        return _parse_node_key(tokens, request)
    is_file = tokens.peek_token(1).text != "." and tokens.skip_token(FILE_KEY)
    term = Meta(FILE_NAME_KEYS[-1]) if is_file else parser.parse_term()
    if tokens.skip_token("["):
        return _parse_interval_key(term, tokens)
    return lambda matcher, table: matcher.get_codes(term, table)


def _make_whether_key(clauses: Block) -> ClusterKey:
    def compute_answers(matcher: Matcher, table: MatchTable) -> Ints:
        is_match = matcher.evaluate_filter(Filter(clauses, is_positive=True), table)
        return matcher.vocabulary.encode_strings(["No", "Yes"])[is_match.astype(np.int32)]

    return compute_answers


def _make_tuple_key(parts: list[ClusterKey]) -> ClusterKey:
    def compute_tuples(matcher: Matcher, table: MatchTable) -> Ints:
        codes = np.stack([part(matcher, table) for part in parts], axis=1)
        rows, inverse = np.unique(codes, axis=0, return_inverse=True)
        strings = matcher.vocabulary.strings
        texts = [f"({', '.join(strings[c] or NO_VALUE for c in row)})" for row in rows.tolist()]
        return matcher.vocabulary.encode_strings(texts)[inverse.ravel()]

    return compute_tuples


def _parse_interval_key(term: Term, tokens: TokenStream) -> ClusterKey:
    """Parse the options of `X.Duration[gap=100, min=0, max=500]`."""
    options = {"gap": 1.0, "min": -math.inf, "max": math.inf}
    while not tokens.skip_token("]"):
        name = tokens.expect_token(*options).text
        tokens.expect_token("=")
        number = tokens.peek_token()
        options[name] = tokens.expect_number()
        if options["gap"] <= 0:
            raise tokens.make_error("gap must be greater than 0", number)
        tokens.skip_token(",")
    gap, low, high = options.values()
    origin = low if math.isfinite(low) else 0.0

    def format_interval(value: float) -> str | None:
        if not math.isfinite(value):
            return None
        if not low <= value < high:
            return f"< {low:g}" if value < low else f"≥ {high:g}"
        start = origin + (value - origin) // gap * gap
        return f"[{start:g}, {min(start + gap, high):g}["

    def compute_intervals(matcher: Matcher, table: MatchTable) -> Ints:
        values, inverse = np.unique(matcher.get_numbers(term, table), return_inverse=True)
        codes = [matcher.vocabulary.get_code(format_interval(value)) for value in values.tolist()]
        return np.array(codes, np.int32)[inverse]

    return compute_intervals


def _parse_node_key(tokens: TokenStream, request: Request) -> ClusterKey:
    operator = tokens.peek_token(1).text
    names: list[str] = []
    while not names or ((operator == "#" or len(names) < 2) and tokens.skip_token(operator)):
        name = tokens.expect_name("the name of a node")
        if name.text not in request.nodes:
            raise tokens.make_error(f"no node is called {name.text}", name)
        names.append(name.text)

    def compute_order(matcher: Matcher, table: MatchTable) -> Ints:
        ranks = np.argsort(np.stack([table[name] for name in names], axis=1), kind="stable")
        orders, inverse = np.unique(ranks, axis=0, return_inverse=True)
        labels = [" << ".join(names[rank] for rank in each) for each in orders.tolist()]
        return matcher.vocabulary.encode_strings(labels)[inverse.ravel()]

    def compute_relation(matcher: Matcher, table: MatchTable) -> Ints:
        vocabulary, edges = matcher.vocabulary, matcher.shard.edges
        edge_ids = np.arange(len(edges.target), dtype=np.int32)
        incoming = Groups.from_keys(edges.target, edge_ids, matcher.shard.size)
        codes = np.full(len(table), vocabulary["__none__"], np.int32)
        counts = np.zeros(len(table), np.intp)
        for sign, (source, target) in [("", names), ("-", names[::-1])][: 1 + (operator == "<->")]:
            rows, ids = incoming.expand_keys(table[target])
            is_linked = edges.source[ids] == table[source][rows]
            labels = vocabulary.map_codes(edges.label[ids[is_linked]], sign.__add__)
            codes[rows[is_linked]] = labels
            counts += np.bincount(rows[is_linked], minlength=len(table))
        codes[counts > 1] = vocabulary["__multi__"]
        return codes

    return compute_order if operator == "#" else compute_relation
