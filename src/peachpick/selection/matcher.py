"""How well a new text fits each group of past tasks."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from peachpick.contexts.arrays import by_size, dense, means, some_rows, squared_lengths, unit_rows
from peachpick.contexts.contexts import Contexts
from peachpick.contexts.keywords import keywords, word_weights
from peachpick.contexts.tfidf import Tfidf
from peachpick.contexts.vectorizers import Vectorizer, vectorize
from peachpick.contexts.words import as_series, words_of
from peachpick.data.arrays import Floats, Ints
from peachpick.selection.arrays import ratio

_TEXTS_TO_CALIBRATE = 2000
_SHARPNESSES = np.r_[0, np.geomspace(1, 300, 25)]
UNUSUAL = 0.05  # the share of the history's own texts that would be called unfamiliar


@dataclass(frozen=True)
class Matcher:
    """Places texts among the topics that one batch of history brought."""

    centres: Contexts
    topic: Ints  # (centres,)
    sharpness: float  # a text's likelihood under a topic is exp(sharpness × cosine)
    least_familiar: float  # a text whose best cosine is lower is like nothing here

    @classmethod
    def learn(cls, texts: pl.Series, topic: Ints, vectorizer: str, seed: int, found: Contexts | None) -> Self:
        """Calibrate on the history's texts, each left out of its own centre. `found` spares a second vectorizing."""
        texts = as_series(texts)
        group = by_size(topic) if found is None else found.assignment
        if found is None:
            # Reduced vectors serve only to cluster; texts are placed by the whole ones.
            made = vectorize(texts, Vectorizer("tfidf" if vectorizer == "reduced" else vectorizer), seed)
            words = keywords(*word_weights(texts, [made], seed), group)
            found = Contexts(group, words, made.encoder, unit_rows(means(unit_rows(made.encoded), group)))
        rows = some_rows(len(texts), _TEXTS_TO_CALIBRATE, seed)
        vectors, own, sizes = unit_rows(found.encoder.encode(texts.gather(rows))), group[rows], np.bincount(group)
        cosine = dense(vectors @ found.centres.T).astype(float)
        each = np.arange(len(rows))
        # A centre's sum of unit vectors is as long as its members' cosines with it add up to.
        length = (ratio(np.bincount(own, cosine[each, own], len(sizes)), np.bincount(own, None, len(sizes))) * sizes)[
            own
        ]
        inner, square = cosine[each, own] * length, squared_lengths(vectors)
        rest = np.sqrt((length**2 - 2 * inner + square).clip(0))
        cosine[each, own] = ratio(inner - square, np.where(rest > 0.01, rest, 0))
        logits = [sharpness * cosine + np.log(sizes) for sharpness in _SHARPNESSES]
        fits = [(logit[each, own] - np.logaddexp.reduce(logit, axis=1)).sum() for logit in logits]
        of_centre = np.zeros(len(sizes), int)
        of_centre[group] = topic
        worded = cosine[square > 0].max(axis=1)
        return cls(
            found,
            of_centre,
            float(_SHARPNESSES[np.argmax(fits)] if len(sizes) > 1 else np.median(_SHARPNESSES)),
            float(np.quantile(worded, UNUSUAL)) if len(worded) else 0.0,
        )

    def cosines(self, texts: pl.Series) -> Floats:
        """(texts, centres). Words that the history never saw count against a match, as its own rare words do."""
        texts, encoder = as_series(texts), self.centres.encoder
        cosine = self.centres.similarity(texts)
        if not isinstance(encoder, Tfidf) or encoder.words.is_empty():
            return cosine
        known = pl.DataFrame({"word": encoder.words, "mass": encoder.weights.astype(float) ** 2})
        words = words_of(texts).unique().sort("row", "word").join(known, on="word", how="left", maintain_order="left")
        row, mass = words["row"].to_numpy(), words["mass"]
        seen, every = (
            np.bincount(row, mass.fill_null(fill).to_numpy(), len(texts)) for fill in (0, known["mass"].max())
        )
        return cosine * np.sqrt(ratio(seen, every))[:, None]
