"""Runs the rewriting coroutines of many sentences together, so that matching stays vectorized."""

from collections.abc import Iterator, Sequence

import numpy as np

from annotator.runtime.tasks import TaskContext
from annotator.search.evaluator import TestCache
from annotator.search.graph import Arc, SentenceGraph
from annotator.search.matcher import Matcher
from annotator.search.request import Request
from annotator.search.rule_parser import Rule
from annotator.search.shard import Shard
from annotator.search.strategies import Coroutine, Matches
from annotator.search.vocabulary import Ints, Vocabulary


def run_coroutines[T](
    coroutines: Sequence[Coroutine[T]], file_names: Sequence[str | None], task: TaskContext
) -> list[T]:
    """Return the result of each coroutine. `file_names` has one item per coroutine."""
    results: dict[int, T] = {}
    # The oldest queue is served first, so sentences that are ahead wait and share a search.
    queues: dict[tuple[Rule, ...], list[tuple[int, SentenceGraph]]] = {}
    vocabulary = Vocabulary()
    test_cache: TestCache = {}
    file_codes = np.array([vocabulary.get_code(name) for name in file_names], np.int32)

    def resume_coroutine(number: int, matches: Matches | None) -> None:
        task.check_cancelled()
        try:
            request = coroutines[number].send(matches)
        except StopIteration as stop:
            results[number] = stop.value
        else:
            queues.setdefault(request.rules, []).append((number, request.graph))

    for number in range(len(coroutines)):
        resume_coroutine(number, None)
    while rules := next((rules for rules, queue in queues.items() if queue), None):
        numbers, graphs = zip(*queues[rules], strict=True)
        queues[rules] = []
        shard = Shard([graph.sentence for graph in graphs], vocabulary, task, graphs.__getitem__)
        matches = _match_rules(rules, shard, graphs, file_codes[list(numbers)], test_cache, task)
        for index, number in enumerate(numbers):
            resume_coroutine(number, matches.get(index))
    return [results[number] for number in range(len(coroutines))]


def _match_rules(
    rules: Sequence[Rule],
    shard: Shard,
    graphs: Sequence[SentenceGraph],
    file_codes: Ints,
    test_cache: TestCache,
    task: TaskContext,
) -> dict[int, Matches]:
    """Return the matches of the first matching rule in each graph, by graph index."""
    matches: dict[int, Matches] = {}
    is_pending = np.ones(len(graphs), np.bool_)
    edge_starts = np.cumsum([0, *(len(graph.arcs) for graph in graphs)])
    for rule_index, rule in enumerate(rules):
        request, pending = rule.request, np.flatnonzero(is_pending).astype(np.int32)
        if not len(pending):
            break
        matcher = Matcher(shard, request.edges, file_codes, test_cache, task)
        chunks = [
            np.stack(
                [
                    table.sentence,
                    *(shard.position[table[name]] for name in request.nodes),
                    *(table[edge.name] - edge_starts[table.sentence] for edge in request.edges),
                ]
            )
            for table in matcher.iter_matches(request, pending)
        ]
        if chunks:
            columns = np.concatenate(chunks, axis=1)
            rows = columns[:, np.lexsort(columns[::-1])].T
            indices, starts = np.unique(rows[:, 0], return_index=True)
            for index, own in zip(indices.tolist(), np.split(rows, starts[1:]), strict=True):
                matches[index] = Matches(rule_index, _iter_bindings(request, graphs[index], own))
            is_pending[indices] = False
    return matches


def _iter_bindings(
    request: Request, graph: SentenceGraph, rows: Ints
) -> Iterator[tuple[dict[str, int], dict[str, Arc]]]:
    for row in rows:
        values = iter(row[1:].tolist())
        nodes = {name: graph.order[next(values)] for name in request.nodes}
        yield nodes, {edge.name: graph.arcs[next(values)] for edge in request.edges}
