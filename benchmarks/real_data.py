"""The real sets and their referee, which lie in a folder `shared` beside the repository."""

import sys
from pathlib import Path

import polars as pl

import peachpick as pp

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = SHARED / "data"
STANDING = ["bluebirds", "entailment", "faces", "music", "polarity-amt", "trec", "weather-amt", "web-search"]
TWELVE = sorted([*STANDING, "crowdtruth-medical", "facts", "polarity", "products"])


def require():
    """End a benchmark that has nothing to measure without the real sets, and let others import the referee."""
    if not SHARED.is_dir():
        print(f"Skipped: needs the real data in {SHARED}.")
        sys.exit()
    sys.path.insert(0, str(SHARED / "referee"))


def hidden(folder):
    """The history with its truth taken out, its ids replaced and its rows shuffled; and the truth."""
    answers, tasks, _ = pp.read(folder).tables
    alias = pl.col("task", "worker").hash(0).cast(pl.String)
    answers = answers.with_columns(alias).sample(fraction=1, shuffle=True, seed=0)
    tasks = tasks.with_columns(pl.col("task").hash(0).cast(pl.String)).sample(fraction=1, shuffle=True, seed=0)
    return pp.read(answers, tasks=tasks.drop("truth")), tasks.select("task", "truth")
