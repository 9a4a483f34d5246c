"""Light classifiers over cached word vectors, which never see the sentence that they score."""

import numpy as np

from annotator.audit.evidence import Floats, Numbers

FOLD_COUNT = 10
NEIGHBOUR_COUNT = 12
_BUCKET_SIZE = 800
_SHRINKAGE = 0.05


class LinearDiscriminant:
    """Gaussian classes with a shared covariance, cross-validated over `folds`."""

    def __init__(self, vectors: Floats, classes: Numbers, class_count: int, folds: Numbers) -> None:
        indicators = np.eye(class_count, dtype=np.float32)[classes]
        statistics = []
        for fold in range(FOLD_COUNT):
            own, targets = vectors[folds == fold], indicators[folds == fold]
            statistics.append((own.T @ own, targets.T @ own, targets.sum(axis=0)))
        total_scatter, total_sums, total_counts = map(sum, zip(*statistics, strict=True))
        self._parameters = []
        for scatter, sums, counts in statistics:
            counts = total_counts - counts
            means = (total_sums - sums) / (counts[:, None] + 1)
            covariance = total_scatter - scatter - means.T @ (means * (counts[:, None] + 2))
            covariance = covariance / max(counts.sum(), 1)
            ridge = _SHRINKAGE * np.trace(covariance) / len(covariance) + 1e-6
            weights = np.linalg.solve(covariance + ridge * np.eye(len(covariance)), means.T)
            biases = np.log(counts + 1e-3) - (means * weights.T).sum(axis=1) / 2
            self._parameters.append((weights.astype(np.float32), biases.astype(np.float32)))

    def compute_scores(self, vectors: Floats, folds: Numbers) -> Floats:
        """Return log-probabilities up to a constant per row, with 0 for the best class."""
        scores = np.zeros((len(vectors), len(self._parameters[0][1])), np.float32)
        for fold, (weights, biases) in enumerate(self._parameters):
            scores[folds == fold] = vectors[folds == fold] @ weights + biases
        return np.asarray(scores - scores.max(axis=1, keepdims=True))


def find_neighbours(vectors: Floats, sentences: Numbers) -> Numbers:
    """Return each row's nearest rows in other `sentences`, nearest first, padded with -1.

    The search is approximate: it stays within one k-means cluster, so its time is near linear.
    """
    vectors = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)
    neighbours = np.full((len(vectors), NEIGHBOUR_COUNT), -1)
    for members in _cluster_vectors(vectors):
        count = min(NEIGHBOUR_COUNT, len(members))
        for rows in np.array_split(members, len(members) // _BUCKET_SIZE + 1):
            distances = -(vectors[rows] @ vectors[members].T)
            distances[sentences[rows, None] == sentences[members]] = np.inf
            nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
            distances = np.take_along_axis(distances, nearest, axis=1)
            nearest = np.where(np.isinf(distances), -1, members[nearest])
            neighbours[rows, :count] = np.take_along_axis(nearest, distances.argsort(), axis=1)
    return neighbours


def count_neighbour_classes(neighbours: Numbers, classes: Numbers, class_count: int) -> Floats:
    """Return [rows, classes] votes, in which a nearer neighbour weighs more."""
    votes = np.zeros((len(neighbours), class_count), np.float32)
    rows = np.arange(len(neighbours))
    for rank, column in enumerate(neighbours.T):
        votes[rows, classes[column]] += (column >= 0) * np.float32(2 / (rank + 2))
    return votes


def _cluster_vectors(vectors: Floats) -> list[Numbers]:
    centroids = vectors[:: _BUCKET_SIZE + 1]
    for _ in range(3):
        assignments = (vectors @ centroids.T).argmax(axis=1)
        order = np.argsort(assignments, kind="stable")
        clusters = np.split(order, np.flatnonzero(np.diff(assignments[order])) + 1)
        centroids = np.stack([vectors[members].sum(axis=0) for members in clusters])
        centroids /= np.linalg.norm(centroids, axis=1, keepdims=True) + 1e-6
    return list(clusters)
