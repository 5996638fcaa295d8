"""Contexts: groups of like tasks, found from their texts, among which new tasks can be placed (Awwad 2018, 3.3.1)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from peachpick.contexts.algorithms import Algorithm, assign, check
from peachpick.contexts.arrays import NOISE, Assignment, Vectors, by_size, dense, means, unit_rows
from peachpick.contexts.keywords import keywords, word_weights
from peachpick.contexts.vectorizers import ENCODERS, Encoder, Vectorizer, vectorize
from peachpick.contexts.words import Texts, as_series
from peachpick.data.arrays import Floats
from peachpick.errors import InputError


@dataclass(frozen=True)
class Contexts:
    assignment: Assignment  # (texts,) each text's context; the largest is 0
    keywords: list[list[str]]  # for each context
    encoder: Encoder
    centres: Vectors  # (contexts, the encoder's dimensions), of length 1

    def __len__(self) -> int:
        return len(self.keywords)

    def similarity(self, texts: Texts) -> Floats:
        """(texts, contexts): the cosine of each text with each context's centre; 0 for a text with no known word."""
        series = as_series(texts)
        if series.is_empty():
            return np.zeros((0, len(self)))
        return dense(unit_rows(self.encoder.encode(series)) @ self.centres.T).astype(float)

    def to_data(self) -> dict[str, Any]:
        """Lists, numbers and strings only, ready for JSON."""
        centres = sparse.csr_array(self.centres)
        return {
            "assignment": self.assignment.tolist(),
            "keywords": self.keywords,
            "vectorizer": next(name for name, kind in ENCODERS.items() if isinstance(self.encoder, kind)),
            "encoder": self.encoder.to_data(),
            "centres": {
                "values": centres.data.tolist(),
                "columns": centres.indices.tolist(),
                "starts": centres.indptr.tolist(),
                "dimensions": centres.shape[1],
            },
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        """Damaged data raises KeyError, TypeError or ValueError."""
        stored = data["centres"]
        centres = sparse.csr_array(
            (np.array(stored["values"], np.float32), stored["columns"], stored["starts"]),
            shape=(len(data["keywords"]), stored["dimensions"]),
        )
        centres.check_format()  # scipy would follow a column that is out of range
        encoder = ENCODERS[data["vectorizer"]].from_data(data["encoder"])
        return cls(np.array(data["assignment"], np.int32), data["keywords"], encoder, centres)


def find_contexts(
    texts: Texts, *, vectorizer: str = "tfidf", algorithm: str = "auto", clusters: int | None = None, seed: int = 0
) -> Contexts:
    """Cluster the texts. Every text gets a context, and `clusters` is an upper bound where too few texts differ."""
    series = as_series(texts)
    if series.is_empty():
        raise InputError("There are no tasks to find contexts in.")
    setting = Algorithm(algorithm, clusters)
    check(setting, len(series))
    found = vectorize(series, Vectorizer(vectorizer), seed)
    assignment = assign(found.vectors, setting, seed)
    assignment = by_size(np.where(assignment == NOISE, len(series), assignment))  # DBSCAN's rest is a context too
    centres = unit_rows(means(unit_rows(found.encoded), assignment))
    return Contexts(assignment, keywords(*word_weights(series, [found], seed), assignment), found.encoder, centres)
