"""TF-IDF vectors, whole or reduced by a truncated SVD.

A word's weight in a text is (1 + ln count) × (1 + ln((1 + texts) / (1 + texts with the word))), and each
vector has length 1. The counting is done in polars, so a saved model places new texts without scikit-learn.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from scipy import sparse

from peachpick.contexts.arrays import Vectors, some_rows, unit_rows
from peachpick.contexts.threads import one_thread
from peachpick.contexts.words import words_of
from peachpick.data.arrays import Floats

# A word or a direction that does not show in this many texts is too rare to shape a cluster.
TEXTS_TO_FIT = 50_000
_CHARACTERS_AT_ONCE = 8_000_000


@dataclass(frozen=True)
class Tfidf:
    words: pl.Series
    weights: Floats  # (words,) the inverse document frequencies

    @classmethod
    def fit(cls, texts: pl.Series, vocabulary: int, seed: int) -> Self:
        """Keep the `vocabulary` words that occur in most texts."""
        texts = texts.gather(some_rows(len(texts), TEXTS_TO_FIT, seed))
        found = pl.concat(words_of(batch).unique().group_by("word").len() for batch in _batches(texts))
        kept = found.group_by("word").sum().sort("len", "word", descending=[True, False]).head(vocabulary)
        return cls(kept["word"], (1 + np.log((1 + len(texts)) / (1 + kept["len"].to_numpy()))).astype(np.float32))

    def encode(self, texts: pl.Series) -> sparse.csr_array:
        return sparse.vstack([self._encode(batch) for batch in _batches(texts)], format="csr")

    def _encode(self, texts: pl.Series) -> sparse.csr_array:
        found = words_of(texts).join(self.words.to_frame("word").with_row_index("column"), on="word")
        places = tuple(found[axis].cast(pl.Int32).to_numpy() for axis in ("row", "column"))
        # One column at least, since no library clusters vectors of no dimensions.
        shape = (len(texts), max(len(self.words), 1))
        counts = sparse.csr_array((np.ones(len(found), np.float32), places), shape=shape)
        counts.data = (1 + np.log(counts.data)) * self.weights[counts.indices]
        return unit_rows(counts)

    def to_data(self) -> dict[str, Any]:
        return {"words": self.words.to_list(), "weights": self.weights.tolist()}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        if len(data["words"]) != len(data["weights"]):
            raise ValueError("each word must have one weight")
        return cls(pl.Series(data["words"], dtype=pl.String), np.array(data["weights"], np.float32))


def _batches(texts: pl.Series) -> list[pl.Series]:
    """Split by length, as a table of words takes many times the memory of its texts."""
    batch = texts.str.len_bytes().cast(pl.Int64).cum_sum().to_numpy() // _CHARACTERS_AT_ONCE
    starts = [0, *(np.flatnonzero(np.diff(batch)) + 1).tolist()]
    return [texts[start:end] for start, end in zip(starts, [*starts[1:], len(texts)], strict=True)]


def reduced(vectors: Vectors, dimensions: int, seed: int) -> Floats:
    """Project on the leading singular directions, strongest first (latent semantic analysis)."""
    from sklearn.utils.extmath import randomized_svd

    fitted = vectors[some_rows(vectors.shape[0], TEXTS_TO_FIT, seed)]
    with one_thread():
        directions = randomized_svd(fitted, min(dimensions, *fitted.shape), n_iter=4, random_state=seed)[2]
        return vectors @ np.ascontiguousarray(directions.T)
