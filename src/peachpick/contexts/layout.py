"""Places on a plane for tasks, near ones near each other: t-SNE (van der Maaten and Hinton 2008).

For a thousand tasks the exact gradient is a few matrix operations, which take less time than importing scikit-learn.
"""

import numpy as np
from scipy import linalg

from peachpick.contexts.measures import nearest
from peachpick.contexts.threads import one_thread
from peachpick.data.arrays import Floats

_NEIGHBOURS = 15
_PHASES = ((50, 6, 0.5), (150, 1, 0.8))  # steps, how far attraction is exaggerated, momentum


@one_thread()
def layout(distances: Floats) -> Floats:
    """(tasks, 2), started from classical scaling so that the arrangement of the whole means something too."""
    tasks = len(distances)
    if tasks < 2 or not distances.any():
        return np.zeros((tasks, 2))
    # Equal weights for the nearest few serve as well as weights fitted to a perplexity.
    neighbours = nearest(distances, int(np.clip((tasks - 1) // 3, 1, _NEIGHBOURS)))
    affinity = np.zeros((tasks, tasks), np.float32)
    np.put_along_axis(affinity, neighbours, 0.5 / neighbours.size, axis=1)
    affinity += affinity.T
    places = _classical(distances)
    for steps, exaggeration, momentum in _PHASES:
        attraction, step = exaggeration * affinity, np.zeros_like(places)
        for _ in range(steps):
            step = momentum * step + tasks / exaggeration * _forces(places, attraction)
            places += step
    return places


def _classical(distances: Floats) -> Floats:
    centred = distances**2 - (distances**2).mean(axis=0)
    return linalg.eigh(centred - centred.mean(axis=1, keepdims=True), subset_by_index=(0, 1))[1].astype(np.float32)


def _forces(places: Floats, attraction: Floats) -> Floats:
    """(tasks, 2): a quarter of the downhill gradient."""
    squares, ones = (places**2).sum(axis=1, keepdims=True), np.ones((len(places), 1), np.float32)
    closeness = np.hstack([-2 * places, squares + 1, ones]) @ np.hstack([places, ones, squares]).T
    np.reciprocal(closeness, out=closeness)  # 1 / (1 + squared distance)
    np.fill_diagonal(closeness, 0)
    pull = closeness * (-1 / closeness.sum())
    pull += attraction
    pull *= closeness
    totals = pull @ np.hstack([places, ones])
    return totals[:, :2] - totals[:, 2:] * places
