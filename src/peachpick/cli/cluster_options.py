"""What `cluster` and `sample` share."""

from pathlib import Path
from typing import Annotated

import typer

from peachpick.cli.options import Values, option

VECTORS, CLUSTERS, SWEEP = "Vectors", "Clusters", "Sweep"

TaskSources = Annotated[
    list[Path], typer.Argument(metavar="SOURCE", help="A table of tasks, a folder or a platform's exports.")
]
Vectorizers = Annotated[Values, option(VECTORS, "NAME", "tfidf (the default), reduced, doc2vec or sentences.")]
Algorithms = Annotated[
    Values, option(CLUSTERS, "NAME", "auto (the default), kmeans, minibatch, dbscan or agglomerative.")
]
Counts = Annotated[Values, option(CLUSTERS, "N", "How many clusters; auto, the default, chooses.")]
Settings = Annotated[Path | None, option(SWEEP, "FILE", "Clustering settings in TOML; flags override them.")]
Seed = Annotated[int | None, typer.Option(min=0, help="The same input and seed give the same output (default 0).")]
