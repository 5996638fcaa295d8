"""A random forest as plain arrays, so that a saved model holds no pickle."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from peachpick.data.arrays import Floats, Ints
from peachpick.selection.profiles import Encoded

_TREES = 50
_LEAST_IN_LEAF = 5
_DEEPEST = 12


@dataclass(frozen=True)
class Forest:
    roots: Ints  # (trees,)
    children: Ints  # (nodes, 2); a leaf is its own child
    feature: Ints  # (nodes,)
    threshold: Floats  # (nodes,)
    value: Floats  # (nodes,)

    @classmethod
    def grow(cls, features: Floats, kept: Ints, accuracy: Floats, seed: int) -> Self:
        from sklearn.ensemble import RandomForestRegressor

        forest = RandomForestRegressor(_TREES, min_samples_leaf=_LEAST_IN_LEAF, max_depth=_DEEPEST, random_state=seed)
        trees = [each.tree_ for each in forest.fit(features[:, kept], accuracy).estimators_]
        sizes = np.array([tree.node_count for tree in trees])
        roots = sizes.cumsum() - sizes
        children = np.concatenate([np.c_[tree.children_left, tree.children_right] for tree in trees])
        return cls(
            roots,
            np.where(children < 0, np.arange(len(children))[:, None], children + roots.repeat(sizes)[:, None]),
            kept[np.concatenate([tree.feature for tree in trees]).clip(0)],
            np.concatenate([tree.threshold for tree in trees]),
            np.concatenate([tree.value.ravel() for tree in trees]),
        )

    def predict(self, profiles: Encoded) -> tuple[float, Floats]:
        """The mean, and (workers, columns): how far the splits on each column moved each worker from it."""
        features, worker = np.unique(profiles.features.astype(np.float32), axis=0, return_inverse=True)
        rows, columns = np.arange(len(features))[:, None], profiles.column.max() + 1
        node, parts = np.tile(self.roots, (len(features), 1)), np.zeros(len(features) * columns)
        for _ in range(_DEEPEST):
            feature = self.feature[node]
            child = self.children[node, (features[rows, feature] > self.threshold[node]).astype(int)]
            cell, moved = rows * columns + profiles.column[feature], self.value[child] - self.value[node]
            parts, node = parts + np.bincount(cell.ravel(), moved.ravel(), len(parts)), child
        return float(self.value[self.roots].mean()), parts.reshape(-1, columns)[worker] / len(self.roots)
