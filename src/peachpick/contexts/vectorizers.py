"""The ways to turn texts into vectors, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from peachpick.contexts.arrays import Vectors
from peachpick.contexts.doc2vec import Doc2vec
from peachpick.contexts.sentences import SentenceModel
from peachpick.contexts.tfidf import Tfidf, reduced
from peachpick.errors import choose

Encoder = Tfidf | Doc2vec | SentenceModel
ENCODERS: dict[str, type[Encoder]] = {"tfidf": Tfidf, "doc2vec": Doc2vec, "sentences": SentenceModel}


@dataclass(frozen=True)
class Vectorizer:
    name: str = "tfidf"
    vocabulary: int = 30_000
    dimensions: int = 100
    window: int = 5
    model: str = "Xenova/all-MiniLM-L6-v2"


class Vectorized(NamedTuple):
    vectors: Vectors  # what is clustered
    encoder: Encoder  # places new texts
    encoded: Vectors  # the same texts as the encoder sees them


def _tfidf(texts: pl.Series, corpus: pl.Series, setting: Vectorizer, seed: int) -> Vectorized:
    encoder = Tfidf.fit(corpus, setting.vocabulary, seed)
    vectors = encoder.encode(texts)
    return Vectorized(vectors, encoder, vectors)


def _reduced(texts: pl.Series, corpus: pl.Series, setting: Vectorizer, seed: int) -> Vectorized:
    """New texts are placed by their whole TF-IDF vectors, which spares a saved model the projection."""
    whole = _tfidf(texts, corpus, setting, seed)
    return whole._replace(vectors=reduced(whole.vectors, setting.dimensions, seed))


def _doc2vec(texts: pl.Series, corpus: pl.Series, setting: Vectorizer, seed: int) -> Vectorized:
    encoder = Doc2vec.fit(corpus, setting.dimensions, setting.window, setting.vocabulary, seed)
    vectors = encoder.encode(texts)
    return Vectorized(vectors, encoder, vectors)


def _sentences(texts: pl.Series, corpus: pl.Series, setting: Vectorizer, seed: int) -> Vectorized:
    encoder = SentenceModel(setting.model)
    vectors = encoder.encode(texts)
    return Vectorized(vectors, encoder, vectors)


class Method(NamedTuple):
    run: Callable[[pl.Series, pl.Series, Vectorizer, int], Vectorized]
    reads: tuple[str, ...]  # the settings that bear on it


VECTORIZERS = {
    "tfidf": Method(_tfidf, ("vocabulary",)),
    "reduced": Method(_reduced, ("vocabulary", "dimensions")),
    "doc2vec": Method(_doc2vec, ("vocabulary", "dimensions", "window")),
    "sentences": Method(_sentences, ("model",)),
}


def vectorize(texts: pl.Series, setting: Vectorizer, seed: int, corpus: pl.Series | None = None) -> Vectorized:
    """Train on `corpus`, or else on the texts themselves."""
    return choose("vectorizer", setting.name, VECTORIZERS).run(
        texts, texts if corpus is None else corpus, setting, seed
    )
