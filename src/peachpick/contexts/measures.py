"""How good a clustering is (Awwad 2018, 4.4.1). Higher is better, and None means that a measure is undefined."""

import numpy as np

from peachpick.contexts.arrays import NOISE, Assignment, by_size, means
from peachpick.data.arrays import Floats, Ints

# The measures that need all pairs are taken on a sample of this many tasks.
TASKS_TO_MEASURE = 2000
_FEW_NEIGHBOURS = 10


def silhouette(distances: Floats, assignment: Assignment) -> float | None:
    """Rousseeuw's mean silhouette. A task in no cluster scores 0, so leaving out the hard tasks gains nothing."""
    assignment = by_size(assignment)
    rows = np.flatnonzero(assignment != NOISE)
    own, sizes = assignment[rows], np.bincount(assignment[rows])
    if not 1 < len(sizes) < len(rows):
        return None
    to_cluster = means(distances, assignment)  # (clusters, tasks)
    inside = to_cluster[own, rows] * (sizes / (sizes - 1).clip(1))[own]  # its distance from itself does not count
    to_cluster[own, rows] = np.inf
    outside = to_cluster[:, rows].min(axis=0)
    scores = (outside - inside) / np.maximum(inside, outside).clip(1e-30)
    return float(scores[sizes[own] > 1].sum() / len(assignment))


class Separation:
    """Scores clusterings of the same tasks by the mean of four terms: the silhouette, and the modularity of the
    graph of nearest neighbours at three scales.

    Alone, the silhouette of texts keeps rising as near-duplicates are split off, and modularity cuts a large round
    cluster into slices. Each objects to the other's fault. Few neighbours keep small jobs apart, and many keep
    large ones whole.
    """

    def __init__(self, distances: Floats) -> None:
        tasks = len(distances)
        self.distances = distances
        self._reaches = [max(1, int(n)) for n in (min(tasks**0.5 / 2, _FEW_NEIGHBOURS), tasks**0.5, tasks / 10)]
        self._neighbours = nearest(distances, max(self._reaches))

    def __call__(self, assignment: Assignment) -> float:
        alone = assignment.max() + 1 + np.arange(len(assignment))
        starts = np.where(assignment == NOISE, alone, assignment)
        ends = starts[self._neighbours]
        terms = [_modularity(starts, ends[:, :reach]) for reach in self._reaches]
        return float(np.mean([*terms, silhouette(self.distances, assignment) or 0.0]))


def nearest(distances: Floats, count: int) -> Ints:
    """(tasks, count): each task's nearest others in order, the earlier of two that tie coming first."""
    # The bits of a distance sort as the distance does. With the column below them, the quick unstable sort will do.
    keys = distances.astype(np.float32, copy=False).view(np.int32).astype(np.int64) << 32 | np.arange(len(distances))
    np.fill_diagonal(keys, keys.diagonal() | 0x7FFFFFFF << 32)
    keys.sort()
    return keys[:, :count].astype(np.int32)


def _modularity(starts: Assignment, ends: Assignment) -> float:
    """The share of links that stay in their cluster, beyond chance. `ends` is (tasks, links) and holds clusters."""
    leaving = np.bincount(starts) / len(starts)
    by_chance = leaving @ np.bincount(ends.ravel(), minlength=len(leaving)) / ends.size
    return (ends == starts[:, None]).mean() - by_chance


def correlation(distances: Floats, assignment: Assignment) -> float | None:
    """Pearson's correlation, over pairs of tasks, between being similar and sharing a cluster."""
    pairs = np.tri(len(assignment), k=-1, dtype=bool)
    together = ((assignment[:, None] == assignment) & (assignment != NOISE))[pairs]
    similarity = -distances[pairs]
    if together.all() or not together.any() or np.ptp(similarity) == 0:
        return None
    return float(np.corrcoef(similarity, together)[0, 1])


def against_jobs(jobs: Ints, assignment: Assignment) -> dict[str, float]:
    """Rosenberg and Hirschberg's measures, over the tasks whose job is known (-1: not). Noise is one more cluster."""
    job, cluster = jobs[jobs >= 0].astype(np.int64), assignment[jobs >= 0].astype(np.int64) - NOISE
    of_jobs, of_clusters = _entropy(job), _entropy(cluster)
    shared = max(of_jobs + of_clusters - _entropy(job * (cluster.max() + 1) + cluster), 0)

    def share_of(whole: float) -> float:
        return min(shared / whole, 1.0) if whole else 1.0

    return {
        "homogeneity": share_of(of_jobs),
        "completeness": share_of(of_clusters),
        "v_measure": share_of((of_jobs + of_clusters) / 2),
    }


def _entropy(values: Ints) -> float:
    shares = np.unique_counts(values).counts / len(values)
    return float(-shares @ np.log(shares))
