"""How well each way of clustering recovers real jobs: `python -m benchmarks.contexts SOURCE...`.

Without a source, it takes two real sets, or else a synthetic crowd.
Ids and row order are disguised, and the jobs only score the result.
"""

import sys

import numpy as np
import polars as pl

import peachpick as pp
from benchmarks.real_data import DATA
from peachpick.contexts.arrays import Vectors
from peachpick.contexts.sources import tasks_of
from peachpick.lab.synthetic import crowd

SEEDS = range(3)
THESIS_CLUSTERS = 15


def disguised(tasks: pl.DataFrame, seed: int) -> pl.DataFrame:
    return tasks.sample(fraction=1, shuffle=True, seed=seed).with_columns(task=np.arange(len(tasks)))


def scores(tasks: pl.DataFrame, vectors: Vectors, seed: int) -> pl.DataFrame:
    """The default algorithm, then the thesis's: with its 15 clusters, and told the true number."""
    ours = pp.cluster(tasks, vectors=vectors, seed=seed)
    common = {"vectors": vectors, "distance": ["cosine", "euclidean"], "seed": seed, "processes": 1}
    thesis = {"algorithm": ["kmeans", "agglomerative"], "linkage": ["ward", "complete", "average"], **common}
    columns = {
        "auto": ours,
        "thesis, 15": pp.cluster(tasks, clusters=THESIS_CLUSTERS, **thesis),
        "thesis, true count": pp.cluster(tasks, clusters=tasks["job"].n_unique(), **thesis),
    }
    return pl.concat(
        found.ranking.select("clustering", "clusters", "v_measure", column=pl.lit(column))
        for column, found in columns.items()
    )


def with_few_jobs(tasks: pl.DataFrame) -> float:
    """The default's mean V-measure on 30 histories of two to four of the jobs."""
    rng, jobs = np.random.default_rng(0), tasks["job"].unique().sort().to_list()
    drawn = (rng.permutation(jobs)[:count].tolist() for count in (2, 3, 4) * 10)
    return np.mean([pp.cluster(tasks.filter(pl.col("job").is_in(few))).ranking["v_measure"][0] for few in drawn])


def main(*sources: str) -> None:
    for source in sources or [crowd(400, 2, topics=8)]:
        tasks = disguised(tasks_of(source).table.select("task", "job", "text"), seed=0)
        print(f"\n{source if sources else 'synthetic'}: {len(tasks):,} tasks, {tasks['job'].n_unique()} jobs")
        print(
            f"Mean V-measure over {len(SEEDS)} seeds. A thesis column shows its best algorithm, linkage and distance."
        )
        print(f"{'':12}{'auto (clusters)':>18}{'thesis, 15':>14}{'thesis, true count':>20}")
        for vectorizer in ("tfidf", "reduced", "doc2vec", "sentences") if sources else ("tfidf", "reduced"):
            try:
                vectors = pp.cluster(tasks, vectorizer=vectorizer, clusters=1).vectors
            except pp.InputError as error:
                print(f"{vectorizer:12}not run: {error}")
                continue
            runs = pl.concat(scores(tasks, vectors, seed) for seed in SEEDS)
            means = runs.group_by("column", "clustering").mean().sort("v_measure")
            best = {row["column"]: row for row in means.iter_rows(named=True)}
            auto = f"{best['auto']['v_measure']:.3f} ({best['auto']['clusters']:.0f})"
            rest = [best[column]["v_measure"] for column in ("thesis, 15", "thesis, true count")]
            print(f"{vectorizer:12}{auto:>18}{rest[0]:14.3f}{rest[1]:20.3f}", flush=True)
        default = [pp.cluster(disguised(tasks, seed), seed=seed).ranking["v_measure"][0] for seed in range(10)]
        print(f"The default over 10 row orders and seeds: mean {np.mean(default):.3f}, worst {min(default):.3f}")
        print(f"The default on two to four of the jobs: mean {with_few_jobs(tasks):.3f}")


if __name__ == "__main__":
    main(*(sys.argv[1:] or [str(DATA / name) for name in ("crowded", "mmlu-students") if DATA.is_dir()]))
