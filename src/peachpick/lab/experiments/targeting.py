"""The cross-validation of Awwad 2018 (section 5.3.1.2), on which its Experiments 1 to 4 and 6 rest.

Each job's tasks fall into four folds. A selector learns from three, as 300 of 400 workers answered them. It then picks
among 200 who are online, drawn anew from the 400, and their answers to the fourth are scored.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from peachpick.data.arrays import Floats, Ints
from peachpick.data.history import NOT_PROFILE, History, Tables
from peachpick.errors import InputError
from peachpick.lab.experiments.panel import Panel, Pick, aggregated_accuracy, panel_of
from peachpick.selection.learn import learn
from peachpick.selection.model import Model

FOLDS, MOST_WORKERS = 4, 400
PICKED = "picked workers"  # in place of an aggregator: the accuracy of their own answers
# The thesis chose its columns once, for both methods. If each chose its own, they would differ in that as well.
EVERY_COLUMN: dict[str, Any] = {"significance": 1}
Ranking = list[tuple[Ints, Ints]]  # for each group of tasks: the online workers from best to worst, and the tasks


@dataclass(frozen=True)
class Selector:
    """`probes` makes it Li's method, and no settings at all a random pick."""

    name: str
    settings: dict[str, Any] = field(default_factory=dict)  # of `learn`
    probes: int = 0


@dataclass(frozen=True)
class Fold:
    panel: Panel
    past: Ints  # workers
    online: Ints
    learning: Ints  # tasks
    testing: Ints
    seed: int

    def ranking(self, selector: Selector) -> Ranking:
        rng = np.random.default_rng([self.seed, selector.probes])
        if not selector.settings:
            return [(rng.permutation(self.online), tasks) for tasks in self._by(self._jobs(self.testing), self.testing)]
        if selector.probes:  # Li's method pays the workers online for a few tasks of each job
            probes = [
                rng.permutation(tasks)[: selector.probes]
                for tasks in self._by(self._jobs(self.learning), self.learning)
            ]
            model = self._learn(self.online, np.concatenate(probes), selector.settings | {"probes": selector.probes})
        else:
            model = self._learn(self.past, self.learning, selector.settings)
        tasks, workers = self.panel.tables.tasks, self.panel.tables.workers[self.online]
        by_text = selector.settings["group_by"] == "text"
        tasks = tasks.select("task", "text" if by_text else "job")
        groups = model.place(tasks[self.testing])["context"] if by_text else self._jobs(self.testing)
        ranking = []
        for asked in self._by(groups, self.testing):
            expected = workers.select("worker").join(
                model.prior(tasks[asked], workers), on="worker", maintain_order="left"
            )
            ranking.append(
                (self.online[np.lexsort((rng.random(len(workers)), -expected["accuracy"].to_numpy()))], asked)
            )
        return ranking

    def accuracy(self, ranking: Ranking, count: int, aggregator: str) -> float | None:
        """None where the picked workers answered none of the tasks."""
        picks: list[Pick] = [(workers[:count], tasks) for workers, tasks in ranking]
        if aggregator != "EM":
            coded, truth = self.panel.bought(picks)
            if not len(coded.task):
                return None
            return (
                float(np.mean(coded.label == truth[coded.task]))
                if aggregator == PICKED
                else aggregated_accuracy(coded, truth, aggregator)
            )
        # EM needs tasks of one sort, so it is run on each group alone (section 5.2.5).
        bought = [self.panel.bought([pick]) for pick in picks]
        scores: Floats = np.array(
            [aggregated_accuracy(*each, aggregator) if len(each[0].task) else 0 for each in bought]
        )
        return float(np.average(scores, weights=[len(tasks) for _, tasks in picks]))

    def _jobs(self, tasks: Ints) -> pl.Series:
        return self.panel.tables.tasks["job"].gather(tasks)

    def _by(self, groups: pl.Series, tasks: Ints) -> list[Ints]:
        numbers = groups.rank("dense").fill_null(0).to_numpy()
        return [tasks[numbers == number] for number in np.unique(numbers)]

    def _learn(self, workers: Ints, tasks: Ints, settings: dict[str, Any]) -> Model:
        answers, all_tasks, all_workers = self.panel.tables
        kept = np.isin(self.panel.coded.worker, workers) & np.isin(self.panel.coded.task, tasks)
        history = History(Tables(answers.filter(kept), all_tasks[np.sort(tasks)], all_workers[np.sort(workers)]))
        return learn(history, folds=0, seed=self.seed, **settings)


def profiled_panel(history: History) -> Panel:
    panel = panel_of(history, 2 * FOLDS, 20)
    if not set(panel.tables.workers.columns) - {"worker", *NOT_PROFILE}:
        raise InputError(
            "This experiment picks workers by their profiles, and the history has none. Add a workers file."
        )
    return panel


def ways_to_score(panel: Panel) -> list[str]:
    """The first decides the claims."""
    return ["MV", "EM", PICKED] if panel.aggregates else [PICKED]


def fold_of(panel: Panel, seed: int, run: int, fold: int) -> Fold:
    rng = np.random.default_rng([seed, run])
    workers = rng.permutation(panel.coded.n_workers)[:MOST_WORKERS]
    past, online = workers[: 3 * len(workers) // 4], rng.permutation(workers)[: len(workers) // 2]
    jobs = panel.tables.tasks["job"].rank("dense").fill_null(0).to_numpy()
    tasks = np.lexsort((rng.random(len(jobs)), jobs))
    tested = np.arange(len(tasks)) % FOLDS == fold
    return Fold(panel, past, online, tasks[~tested], tasks[tested], int(rng.integers(2**31)) + fold)


def team_sizes(fold: Fold) -> list[int]:
    """The thesis's 3 to 54, as far as they leave half of the workers out."""
    return [count for count in range(3, 55, 3) if count <= len(fold.online) / 2]


def cross_validate(
    shared: tuple[Panel, Sequence[Selector], Sequence[str], bool], item: tuple[int, int, int]
) -> list[dict[str, Any]]:
    """One fold's accuracy for each selector, aggregator and number of workers; and for each job, if asked."""
    (panel, selectors, aggregators, by_job), rows = shared, []
    fold = fold_of(panel, *item)
    for selector in selectors:
        ranking = fold.ranking(selector)
        parts: list[tuple[str | None, Ranking]] = [(None, ranking)]
        if by_job and len(ranking) > 1:
            parts += [(str(panel.tables.tasks["job"][int(group[1][0])]), [group]) for group in ranking]
        rows += [
            {"selector": selector.name, "aggregator": aggregator, "job": job, "workers": count, "run": item[1]}
            | {"accuracy": fold.accuracy(part, count, aggregator)}
            for job, part in parts
            for aggregator in (aggregators if job is None else aggregators[:1])
            for count in team_sizes(fold)
        ]
    return rows
