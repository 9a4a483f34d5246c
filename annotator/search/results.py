"""The matches of a search, stored as an array and converted to objects on access."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from annotator.runtime.errors import InputError
from annotator.runtime.tasks import TaskContext
from annotator.search.clustering import NO_VALUE
from annotator.search.evaluator import MatchTable
from annotator.search.graph import list_nodes
from annotator.search.index import SearchIndex
from annotator.search.matcher import Matcher
from annotator.search.request import Request
from annotator.search.text import LAST
from annotator.search.vocabulary import Ints
from annotator.treebank.sentence import Sentence

MAX_MATCH_COUNT = 3_000_000

type Group = tuple[str, ...]
type NodeId = int | str
"""A word's number, 0 for the anchor node, or the ID of an empty node such as "5.1"."""


class MatchedEdge(NamedTuple):
    source: NodeId
    label: str
    target: NodeId


@dataclass(frozen=True)
class Match:
    index: int
    """The index of the sentence in the treebank."""
    sentence: Sentence
    nodes: dict[str, NodeId]
    edges: dict[str, MatchedEdge]
    """The named edges."""
    words: tuple[int, ...]
    """The numbers of the words to highlight, in ascending order."""
    group: Group


@dataclass(frozen=True)
class Results:
    """A sequence of matches.

    The columns of `_rows` are the sentence index, the node positions, the last position of a text
    match, the edge label codes, and from `_group_start` the cluster value codes.
    """

    _request: Request
    _sentences: list[Sentence]
    _strings: list[str | None]
    _rows: Ints
    _group_start: int
    cluster_keys: Sequence[str]

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Match]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, position: int) -> Match:
        index, *row = self._rows[position].tolist()
        request, sentence = self._request, self._sentences[index]
        nodes: dict[str, NodeId] = dict(zip(request.nodes, row, strict=False))
        if request.is_enhanced:
            ids = [each.id for each in list_nodes(sentence, is_enhanced=True)]
            matched = zip(request.nodes, row, strict=False)
            nodes = {name: ids[n] if "." in ids[n] else int(ids[n]) for name, n in matched}
        last, *labels = row[len(nodes) :]
        edges = {
            edge.name: MatchedEdge(
                nodes[str(edge.source)], self._strings[label] or "_", nodes[str(edge.target)]
            )
            for edge, label in zip(request.edges, labels, strict=False)
            if not edge.name.startswith("#")
        }
        words = {node for node in nodes.values() if isinstance(node, int)}
        words.update(range(max(row[0], 0), last + 1))
        group = self._decode_group(row[self._group_start - 1 :])
        return Match(index, sentence, nodes, edges, tuple(sorted(words - {0})), group)

    @property
    def node_names(self) -> tuple[str, ...]:
        return self._request.nodes

    @property
    def indices(self) -> list[int]:
        """The distinct indices of the sentences with a match."""
        column = self._rows[:, 0]
        return [*column[np.diff(column, prepend=-1) != 0].tolist()]

    def groups(self) -> list[tuple[Group, int]]:
        """Return each group with its match count, largest first."""
        codes = self._rows[:, self._group_start :]
        if not codes.size:
            return []
        # Combine the columns into one integer: np.unique(axis=0) is about 20 times slower.
        group_ids = np.zeros(len(codes), np.int64)
        for column in codes.T:
            combined = group_ids * len(self._strings) + column
            _, first_rows, group_ids = np.unique(combined, return_index=True, return_inverse=True)
        groups = map(self._decode_group, codes[first_rows].tolist())
        counts = zip(groups, np.bincount(group_ids).tolist(), strict=True)
        return sorted(counts, key=lambda each: (-each[1], each[0]))

    def select_group(self, group: tuple[str | None, ...]) -> Results:
        """Return the matches in `group`. A value of None accepts any value of its key."""
        rows = self._rows
        for column, value in enumerate(group, self._group_start):
            if value is not None:
                code = 0 if value == NO_VALUE else self._strings.index(value)
                rows = rows[rows[:, column] == code]
        return replace(self, _rows=rows)

    def list_node_positions(self) -> list[list[int]]:
        """Return one row per match: the sentence index, then the position of each node."""
        return [*self._rows[:, : 1 + len(self.node_names)].tolist()]

    def exclude_sentence(self, index: int) -> Results:
        return replace(self, _rows=self._rows[self._rows[:, 0] != index])

    def _decode_group(self, codes: list[int]) -> Group:
        return tuple(self._strings[code] or NO_VALUE for code in codes)


class ResultsBuilder:
    def __init__(self, request: Request, index: SearchIndex, keys: Sequence[str]) -> None:
        self._request = request
        group_start = 2 + len(request.nodes) + len(request.edges)
        no_rows = np.zeros((0, group_start + len(keys)), np.int32)
        strings = index.vocabulary.strings
        self._empty = Results(request, index.sentences, strings, no_rows, group_start, keys)
        self._chunks: dict[int, list[Ints]] = {}
        self._match_count = 0

    def add_table(
        self, start: int, matcher: Matcher, table: MatchTable, groups: list[Ints]
    ) -> None:
        self._match_count += len(table)
        if self._match_count > MAX_MATCH_COUNT:
            raise InputError(f"more than {MAX_MATCH_COUNT:,} matches; make the request narrower")
        position = matcher.shard.position
        nodes = [position[table[name]] for name in self._request.nodes]
        last = position[table[LAST]] if LAST in table.columns else np.full(len(table), -1, np.int32)
        labels = [matcher.shard.edges.label[table[edge.name]] for edge in self._request.edges]
        columns = [table.sentence + start, *nodes, last, *labels, *groups]
        self._chunks.setdefault(start, []).append(np.stack(columns, axis=1))

    def build_results(self, task: TaskContext) -> Results:
        sorted_chunks = [self._empty._rows]
        for chunks in self._chunks.values():
            task.check_cancelled()
            rows = np.concatenate(chunks)
            sorted_chunks.append(rows[np.lexsort(rows[:, len(self._request.nodes) :: -1].T)])
        return replace(self._empty, _rows=np.concatenate(sorted_chunks))
