"""Unit-cost edit distance between ordered, labelled trees (Zhang and Shasha 1989)."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
lazy import numba

type Int32Array = NDArray[np.int32]

# Below this number of table cells, the interpreter finishes before numba would be imported.
_MIN_CELLS_TO_COMPILE = 150_000


class Forest:
    """Ordered trees in flat arrays.

    A tree is encoded as two int32 per node in postorder: the label, and the index of the node's
    leftmost leaf descendant.
    """

    def __init__(self, encoded_trees: Sequence[bytes]) -> None:
        table = np.frombuffer(b"".join(encoded_trees), dtype=np.int32).reshape(-1, 2)
        self._labels, self._leftmost_leaves = table[:, 0].copy(), table[:, 1].copy()
        self.sizes = np.array(list(map(len, encoded_trees))) // table[0].nbytes
        self._node_bounds = np.append(0, np.cumsum(self.sizes)).astype(np.int32)
        offsets = np.repeat(self._node_bounds[:-1], self.sizes)
        # A keyroot is the last node in postorder that has a given leftmost leaf.
        last_nodes = np.full(len(table), -1)
        np.maximum.at(last_nodes, offsets + self._leftmost_leaves, np.arange(len(table)))
        keyroots = np.sort(last_nodes[last_nodes >= 0])
        self._keyroots = (keyroots - offsets[keyroots]).astype(np.int32)
        self._keyroot_bounds = np.searchsorted(keyroots, self._node_bounds).astype(np.int32)
        subtree_sizes = self._keyroots.astype(np.int64) - self._leftmost_leaves[keyroots] + 1
        self.weights = np.add.reduceat(subtree_sizes, self._keyroot_bounds[:-1])
        """The distance between two trees fills the product of their weights in table cells."""

    def compute_distances(self, left: Int32Array, right: Int32Array) -> Int32Array:
        """Return the distance between trees `left[k]` and `right[k]` for each k."""
        cell_count = (self.weights[left] * self.weights[right]).sum()
        kernel = _compile_kernel() if cell_count > _MIN_CELLS_TO_COMPILE else _fill_distances
        distances = np.zeros(len(left), dtype=np.int32)
        max_size = max(self.sizes[left].max(initial=0), self.sizes[right].max(initial=0))
        kernel(
            self._labels,
            self._leftmost_leaves.view(np.uint32),
            self._node_bounds,
            self._keyroots.view(np.uint32),
            self._keyroot_bounds,
            np.ascontiguousarray(left),
            np.ascontiguousarray(right),
            int(max_size),
            distances,
        )
        return distances


@cache
def _compile_kernel() -> Callable[..., None]:
    kernel: Callable[..., None] = numba.njit(cache=True, nogil=True)(_fill_distances)
    return kernel


def _fill_distances(
    labels: Int32Array,
    leftmost_leaves: NDArray[np.uint32],
    node_bounds: Int32Array,
    keyroots: NDArray[np.uint32],
    keyroot_bounds: Int32Array,
    left: Int32Array,
    right: Int32Array,
    max_size: int,
    distances: Int32Array,
) -> None:
    """Write the results to `distances`. Uses only flat arrays, so that numba can compile it."""
    # Indices are unsigned, which spares the compiled code a test for negative ones on each access.
    one = np.uint32(1)
    subtrees = np.zeros((max_size + 1, max_size + 1), dtype=np.int32)
    forests = np.zeros((max_size + 1, max_size + 1), dtype=np.int32)
    for count in range(max_size + 1):
        forests[count, 0] = forests[0, count] = count
    for pair in range(len(distances)):
        a, b = left[pair], right[pair]
        if a == b:
            continue
        a_labels = labels[node_bounds[a] : node_bounds[a + 1]]
        b_labels = labels[node_bounds[b] : node_bounds[b + 1]]
        a_leaves = leftmost_leaves[node_bounds[a] : node_bounds[a + 1]]
        b_leaves = leftmost_leaves[node_bounds[b] : node_bounds[b + 1]]
        a_roots = keyroots[keyroot_bounds[a] : keyroot_bounds[a + 1]]
        b_roots = keyroots[keyroot_bounds[b] : keyroot_bounds[b + 1]]
        # The distance from a leaf to a subtree is its size, less one if it has the leaf's label.
        for leaf in a_roots:
            last_match = -1
            for node in range(len(b_labels) if a_leaves[leaf] == leaf else 0):
                last_match = node if b_labels[node] == a_labels[leaf] else last_match
                subtrees[leaf, node] = node - int(b_leaves[node]) + (last_match < b_leaves[node])
        for leaf in b_roots:
            last_match = -1
            for node in range(len(a_labels) if b_leaves[leaf] == leaf else 0):
                last_match = node if a_labels[node] == b_labels[leaf] else last_match
                subtrees[node, leaf] = node - int(a_leaves[node]) + (last_match < a_leaves[node])
        for a_root in a_roots:
            a_start = a_leaves[a_root]
            for b_root in b_roots[: len(b_roots) if a_start < a_root else 0]:
                b_start = b_leaves[b_root]
                if b_start == b_root:
                    continue
                for a_node in range(a_start, a_root + one):
                    i = np.uint32(a_node)
                    row, a_prefix = i - a_start, a_leaves[i] - a_start
                    best = forests[row + one, 0]
                    for b_node in range(b_start, b_root + one):
                        j = np.uint32(b_node)
                        column, b_prefix = j - b_start, b_leaves[j] - b_start
                        best = min(best, forests[row, column + one]) + 1
                        if a_prefix == 0 and b_prefix == 0:  # Both forests are single trees.
                            rename_cost = 1 if a_labels[i] != b_labels[j] else 0
                            best = min(best, forests[row, column] + rename_cost)
                            subtrees[i, j] = best
                        else:
                            best = min(best, forests[a_prefix, b_prefix] + subtrees[i, j])
                        forests[row + one, column + one] = best
        distances[pair] = subtrees[len(a_labels) - 1, len(b_labels) - 1]
