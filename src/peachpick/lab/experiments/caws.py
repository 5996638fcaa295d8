"""Experiments 1 to 4 of Awwad 2018 (section 5.3.1): what CAWS's accuracy depends on."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import polars as pl

from peachpick.errors import InputError
from peachpick.lab.experiments.outcome import Claim, Outcome, Plot, Trial, mean_of, points
from peachpick.lab.experiments.panel import Panel
from peachpick.lab.experiments.targeting import (
    EVERY_COLUMN,
    FOLDS,
    PICKED,
    Selector,
    compare,
    cross_validated,
    profiled_panel,
    ways_to_score,
)
from peachpick.lab.synthetic import crowd

CLUSTERS = 15
BY_JOB = EVERY_COLUMN | {"method": "caws", "group_by": "job"}
LINEAR = Selector("CAWS-LR-set", BY_JOB)
FOREST = Selector("CAWS-RF-set", BY_JOB | {"regressor": "forest"})
LI_5, LI_10 = (Selector(f"Li-{count}-set", BY_JOB | {"method": "probing"}, count) for count in (5, 10))
RANDOM = Selector("Random")
WORKERS = pl.col("workers")
FEW = WORKERS <= 12  # the thesis's "lower selection rates"


def regressors(trial: Trial) -> Outcome:
    panel = _panel(trial)
    ways = ways_to_score(panel)
    table, _ = _validated(trial, panel, [LINEAR, FOREST], ways)
    gains = {way: _gain(table.filter(aggregator=way), LINEAR.name, FOREST.name) for way in ways}
    first = table.filter(aggregator=ways[0])
    claims = [
        Claim(
            "Linear regression picks better than a random forest, under MV and under EM.",
            "Linear less forest: " + ", ".join(f"{points(gain)} by {way}" for way, gain in gains.items()) + ".",
            min(gains.values()) > 0,
        ),
        Claim(
            "Its lead is largest when few workers are picked.",
            f"{points(few := _gain(first, LINEAR.name, FOREST.name, FEW))} up to 12 workers, "
            f"{points(many := _gain(first, LINEAR.name, FOREST.name, ~FEW))} beyond.",
            few > max(many, 0),
        ),
    ]
    plots = [
        Plot(f"Scored by {way} (figure 5.1)", table.filter(aggregator=way), "workers", series="selector")
        for way in ways
    ]
    return Outcome({"accuracy": table}, plots, claims, _notes(panel))


def aggregators(trial: Trial) -> Outcome:
    panel = _panel(trial)
    panel.check_aggregates()
    table, _ = _validated(trial, panel, [LINEAR], ["MV", "EM"])
    few, many = (
        mean_of(table, span, aggregator="EM") - mean_of(table, span, aggregator="MV") for span in (FEW, WORKERS > 21)
    )
    claims = [
        Claim("MV beats EM when few workers are picked.", f"EM less MV up to 12 workers: {points(few)}.", few < 0),
        Claim("EM is slightly ahead beyond 21 workers.", f"EM less MV there: {points(many)}.", many > 0),
    ]
    return Outcome(
        {"accuracy": table}, [Plot("Figure 5.2", table, "workers", series="aggregator")], claims, panel.notes
    )


def probing(trial: Trial) -> Outcome:
    panel = _panel(trial)
    ways = ways_to_score(panel)
    table, jobs = _validated(trial, panel, [LINEAR, LI_10, LI_5, RANDOM], ways, by_job=True)
    first = table.filter(aggregator=ways[0])
    caws, ten, five, chance = (mean_of(first, selector=each.name) for each in (LINEAR, LI_10, LI_5, RANDOM))
    picked = (f"{mean_of(table, selector=each.name, aggregator=PICKED):.3f}" for each in (LINEAR, LI_10, LI_5, RANDOM))
    own = f" The picked workers' own: {', '.join(picked)}." * panel.aggregates
    claims = [
        Claim(
            "CAWS beats Li's method with 10 probes, which beats 5 probes.",
            f"Mean accuracy {caws:.3f}, {ten:.3f} and {five:.3f}; a random pick has {chance:.3f}.{own}",
            caws > ten > five,
        ),
        Claim(
            "The step from 5 probes to 10 is larger than that from 10 to CAWS.",
            f"{points(ten - five)} and {points(caws - ten)}.",
            ten - five > caws - ten > 0,
        ),
    ]
    plots = [
        Plot(f"Scored by {way} (figure 5.3)", table.filter(aggregator=way), "workers", series="selector")
        for way in ways
    ]
    by_ease = (
        jobs.filter(selector=RANDOM.name).group_by("job").agg(pl.col("accuracy").mean()).sort("accuracy", "job")["job"]
    )
    if len(by_ease) >= 4:
        halves = by_ease.head(len(by_ease) // 2), by_ease.tail(len(by_ease) // 2)
        hard, easy = (
            _gain(jobs.filter(pl.col("job").is_in(half.to_list())), LINEAR.name, LI_5.name) for half in halves
        )
        measured = f"CAWS less 5 probes: {points(hard)} on the harder half of the jobs, {points(easy)} on the easier."
        claims.append(
            Claim("More tasks to learn from matter on hard jobs, not on easy ones.", measured, hard > max(easy, 0))
        )
        shown = {"Easy job {} (figure 5.4)": by_ease.tail(2), "Hard job {} (figure 5.5)": by_ease.head(2)}
        plots += [
            Plot(title.format(job), jobs.filter(job=job), "workers", series="selector")
            for title, names in shown.items()
            for job in names
        ]
    return Outcome({"accuracy": table} | ({"by-job": jobs} if len(jobs) else {}), plots, claims, _notes(panel))


def grouping(trial: Trial) -> Outcome:
    panel = _panel(trial)
    texts = panel.tables.tasks["text"].drop_nulls().n_unique()
    if texts < 2 * FOLDS:
        raise InputError("This experiment groups tasks by their texts, and the history has too few.")
    clusters, notes = max(2, min(CLUSTERS, texts // 8)), list(_notes(panel))
    vectorizers = ["tfidf", "doc2vec"] if find_spec("gensim") else ["tfidf"]
    notes += [f"So few tasks are put in {clusters} clusters, not {CLUSTERS}."] * (clusters < CLUSTERS)
    if len(vectorizers) == 1:
        notes.append("Doc2vec is left out. To include it, run in Peachpick's source folder: pip install '.[doc2vec]'")
    clustered = [
        Selector(
            f"CAWS-LR-{algorithm[0]}{vectorizer[0]}",
            BY_JOB | {"group_by": "text", "vectorizer": vectorizer, "algorithm": algorithm, "clusters": clusters},
        )
        for vectorizer in vectorizers
        for algorithm in ("kmeans", "agglomerative")
    ]
    ours = Selector("Peachpick's default", {"method": "auto", "group_by": "text"})
    table, _ = _validated(trial, panel, [LINEAR, *clustered, LI_10, LI_5, RANDOM, ours], ways_to_score(panel)[:1])
    name = pl.col("selector")
    plots = [
        Plot("Ways of grouping (figure 5.6)", table.filter(name.str.starts_with("CAWS")), "workers", series="selector"),
        Plot(
            "Against probing (figure 5.7)",
            table.filter(~name.str.contains("LR-(set|at|kd)")),
            "workers",
            series="selector",
        ),
    ]
    return Outcome({"accuracy": table}, plots, _grouping_claims(table, len(vectorizers) > 1), notes)


def _grouping_claims(table: pl.DataFrame, with_doc2vec: bool) -> list[Claim]:
    def mean(pattern: str) -> float:
        return mean_of(table, pl.col("selector").str.contains(f"LR-{pattern}$"))

    vectors, algorithms, found = mean("[ka]t") - mean("[ka]d"), mean("k.") - mean("a."), mean("kt") - mean("set")
    over_li = _gain(table, "CAWS-LR-kt", LI_10.name, WORKERS <= 36)
    claims = [
        Claim(
            "K-means is 2 to 4 points better than agglomerative clustering.",
            f"{points(algorithms)}.",
            algorithms >= 0.015,
        ),
        Claim("K-means on TF-IDF does as well as the real jobs.", f"{points(found)}.", found > -0.01),
        Claim(
            "K-means on TF-IDF beats Li's method with 10 probes, up to 36 workers.", f"{points(over_li)}.", over_li > 0
        ),
    ]
    if with_doc2vec:
        claims.insert(
            0, Claim("TF-IDF is 7 to 11 points better than Doc2vec.", f"{points(vectors)}.", vectors >= 0.065)
        )
    return claims


def _panel(trial: Trial) -> Panel:
    # CrowdED had 926 choice tasks in 16 jobs. The strength of its effects is not published: these are moderate.
    effects: dict[str, Any] = {"profile_effect": 0.4, "topic_effect": 1.5, "difficulty": 1.0, "spammers": 0.1}
    return profiled_panel(trial.history or crowd(926, 400, accuracy=(4, 6), topics=16, seed=trial.seed, **effects))


def _validated(
    trial: Trial, panel: Panel, selectors: Sequence[Selector], ways: Sequence[str], by_job: bool = False
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The accuracy over all tasks, and over each job's."""
    key = ["selector", "aggregator", "job", "workers"]
    table = cross_validated(trial, compare, (panel, selectors, ways, by_job), key).cast({"job": pl.String})
    return table.filter(pl.col("job").is_null()).drop("job"), table.drop_nulls("job")


def _gain(table: pl.DataFrame, one: str, other: str, *conditions: pl.Expr) -> float:
    return mean_of(table, *conditions, selector=one) - mean_of(table, *conditions, selector=other)


def _notes(panel: Panel) -> tuple[str, ...]:
    unscored = "A few workers' answers cannot be aggregated here, so a pick is scored by its workers' own accuracy."
    return (*panel.notes, *[unscored] * (not panel.aggregates))
