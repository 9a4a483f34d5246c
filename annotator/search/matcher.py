"""Finds the matches of a request in a shard by joining and filtering tables.

Names are bound one at a time, cheapest join first, and each clause is applied as soon as its
names are bound. Tables are processed in chunks, which bounds memory for any number of matches.
"""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from annotator.runtime.errors import InputError
from annotator.search.evaluator import Evaluator, MatchTable
from annotator.search.request import (
    Block,
    Clause,
    Edge,
    Filter,
    Node,
    Placement,
    Request,
    get_bound_edges,
    get_node_names,
    has_order_cycle,
    iter_names,
)
from annotator.search.shard import Groups
from annotator.search.vocabulary import Ints, Mask

MAX_TABLE_ROWS = 50_000
MAX_CANDIDATE_COUNT = 50_000_000
"""The limit on the partial matches that one request may generate in one shard."""
_ORIGIN = "#origin"
_NEIGHBOUR_COST = 1


@dataclass
class _Counter:
    value: int = 0


class Matcher(Evaluator):
    def iter_matches(self, request: Request, sentences: Ints | None = None) -> Iterator[MatchTable]:
        """Yield the matches in `sentences`, which default to all of the shard."""
        if has_order_cycle(request.clauses):
            return
        if sentences is None:
            sentences = np.arange(len(self.shard.sentences), dtype=np.int32)
        for table in self._solve_clauses(MatchTable(sentences, {}), request.clauses):
            for each in request.filters:
                if len(table):
                    table = table.filter_rows(self.evaluate_filter(each, table))
            if len(table):
                yield table

    def evaluate_filter(self, condition: Filter, table: MatchTable) -> Mask:
        """Return the mask of rows that pass a `with` or `without` block."""
        inner = copy(self)
        inner._candidate_count = self._candidate_count
        inner.edge_names = self.edge_names | {e.name for e in get_bound_edges(condition.clauses)}
        is_extended = np.zeros(len(table), np.bool_)
        if not has_order_cycle(condition.clauses):
            numbered = table.bind_column(_ORIGIN, np.arange(len(table), dtype=np.int32))
            for extension in inner._solve_clauses(numbered, condition.clauses):
                is_extended[extension[_ORIGIN]] = True
        return is_extended if condition.is_positive else ~is_extended

    @cached_property
    def _candidate_count(self) -> _Counter:
        return _Counter()

    def _solve_clauses(self, table: MatchTable, clauses: Block) -> Iterator[MatchTable]:
        self.task.check_cancelled()
        self._candidate_count.value += len(table)
        if self._candidate_count.value > MAX_CANDIDATE_COUNT:
            raise InputError(
                f"the request exceeded the limit of {MAX_CANDIDATE_COUNT:,} partial matches in "
                f"{len(self.shard.sentences):,} sentences; connect its nodes or constrain them"
            )
        pending = []
        for clause in clauses:
            if _is_edge_binding(clause) or any(n not in table.columns for n in iter_names(clause)):
                pending.append(clause)
            elif len(table):
                table = table.filter_rows(self.evaluate_clause(clause, table))
        if not len(table):
            return
        if not pending:
            yield table
            return
        step = min(pending, key=partial(_estimate_cost, table))
        if isinstance(step, Edge) and _is_edge_binding(step):
            pending.remove(step)
            chunks = self._join_edge(step, table)
        elif isinstance(step, Placement) and _estimate_cost(table, step) == _NEIGHBOUR_COST:
            chunks = self._join_neighbour(step, table)
        else:
            name = next(
                n
                for n in get_node_names(clauses)
                if n in iter_names(step) and _is_unbound(n, table)
            )
            chunks = self._join_any_node(name, table, pending)
        for chunk in chunks:
            yield from self._solve_clauses(chunk, tuple(pending))

    def _join_edge(self, clause: Edge, table: MatchTable) -> Iterator[MatchTable]:
        shard, edges = self.shard, self.shard.edges
        source, target = str(clause.source), str(clause.target)
        labelled = np.flatnonzero(self.match_edges(clause)).astype(np.int32)
        if not _is_unbound(target, table):
            keys, groups = (
                table[target],
                Groups.from_keys(edges.target[labelled], labelled, shard.size),
            )
        elif not _is_unbound(source, table):
            keys, groups = (
                table[source],
                Groups.from_keys(edges.source[labelled], labelled, shard.size),
            )
        else:
            keys, groups = table.sentence, self._group_by_sentence(edges.target[labelled], labelled)
        for chunk in _join_groups(table, keys, groups, clause.name):
            for name, end in ((source, edges.source), (target, edges.target)):
                chunk = self._bind_node(chunk, name, end[chunk[clause.name]])
            yield chunk

    def _join_neighbour(self, clause: Placement, table: MatchTable) -> Iterator[MatchTable]:
        forwards = _is_unbound(clause.second, table)
        known, name = (clause.first, clause.second) if forwards else (clause.second, clause.first)
        nodes = np.clip(table[known] + (1 if forwards else -1), 0, self.shard.size - 1)
        inside = self.shard.sentence[nodes] == table.sentence
        yield self._bind_node(table.filter_rows(inside), name, nodes[inside])

    def _join_any_node(
        self, name: str, table: MatchTable, clauses: list[Clause]
    ) -> Iterator[MatchTable]:
        fitting = np.ones(self.shard.size, np.bool_)
        for clause in clauses:
            if isinstance(clause, Node) and clause.name == name:
                fitting &= self.match_nodes(clause, slice(None))
        nodes = np.flatnonzero(fitting).astype(np.int32)
        for chunk in _join_groups(
            table, table.sentence, self._group_by_sentence(nodes, nodes), name
        ):
            yield chunk.filter_rows(self._get_injective_mask(chunk, name, chunk[name]))

    def _group_by_sentence(self, nodes: Ints, members: Ints) -> Groups:
        return Groups.from_keys(self.shard.sentence[nodes], members, len(self.shard.sentences))

    def _bind_node(self, table: MatchTable, name: str, nodes: Ints) -> MatchTable:
        if not _is_unbound(name, table):
            return table.filter_rows(table[name] == nodes)
        return table.bind_column(name, nodes).filter_rows(
            self._get_injective_mask(table, name, nodes)
        )

    def _get_injective_mask(self, table: MatchTable, name: str, nodes: Ints) -> Mask:
        """Different names must match different nodes, unless one of the names ends in `$`."""
        unused = np.ones(len(table), np.bool_)
        for other, column in table.columns.items():
            is_node = other not in self.edge_names and not other.startswith("#")
            if is_node and other != name and "$" not in (other[-1], name[-1]):
                unused &= column != nodes
        return unused


def _estimate_cost(table: MatchTable, clause: Clause) -> int:
    """Rank `clause` by the expected fan-out of joining it with `table`."""
    bound = [not _is_unbound(name, table) for name in iter_names(clause)]
    match clause:
        case Edge(label=label) if _is_edge_binding(clause):
            return 0 if bound[1] else 2 if bound[0] else 3 if label else 5
        case Placement(operator="<") if any(bound):
            return _NEIGHBOUR_COST
        case Node(alternatives=alternatives):
            return 4 if all(alternatives) else 6
    return 7


def _is_edge_binding(clause: Clause) -> bool:
    return bool(get_bound_edges((clause,)))


def _is_unbound(name: str, table: MatchTable) -> bool:
    return name not in table.columns


def _join_groups(table: MatchTable, keys: Ints, groups: Groups, name: str) -> Iterator[MatchTable]:
    """Repeat each row once per member of its key's group, with the member bound to `name`."""
    ends = np.cumsum(groups.count_members(keys))
    start = 0
    while start < len(table):
        limit = (ends[start - 1] if start else 0) + MAX_TABLE_ROWS
        stop = max(start + 1, int(np.searchsorted(ends, limit, side="right")))
        rows, members = groups.expand_keys(keys[start:stop])
        yield table.take_rows(rows + start).bind_column(name, members)
        start = stop
