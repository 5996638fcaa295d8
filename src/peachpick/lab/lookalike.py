"""Synthetic jobs that resemble a pilot, so that a plan can buy more answers than the pilot has.

The log-odds of a right answer are a sum: a mean, the worker's skill, the task's ease, and her knack for the true
option. A wrong answer leans to the wrong options that the task drew in the pilot. Each job is one draw from the
posterior of all this, the unknown truths included, so jobs differ by as much as the pilot leaves open.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.special import expit, log_expit

from peachpick.aggregation.coded import UNKNOWN, Coded
from peachpick.aggregation.crowd.fit import fit
from peachpick.aggregation.encoding import encode
from peachpick.data.arrays import Floats, Ints
from peachpick.data.history import History, Tables
from peachpick.data.kinds import join

_SWEEPS = 150
_USUAL_SPREADS = (3.0, 0.8, 0.8, 0.4)  # the prior of the mean, skill, ease and knack
_SPREAD_EVIDENCE = 3  # how many values that prior is worth
_LURE_EVIDENCE = 2.0  # how many answers the usual mistakes are worth beside a task's own
_LEAST_WORKERS = 30


@dataclass(frozen=True)
class Pilot:
    coded: Coded
    posterior: Floats  # (tasks, width)

    @classmethod
    def of(cls, tables: Tables) -> Self:
        coded, _ = encode(*tables)
        return cls(coded, fit(coded).posterior)

    def job(self, tasks: int, workers: int, offers: int, rng: np.random.Generator) -> History:
        """A job in which `offers` workers are ready to answer each task. More offers leave the crowd as it is."""
        coded = self.coded
        truth = np.where(coded.truth == UNKNOWN, _draw(self.posterior, rng), coded.truth)
        _, group = np.unique(coded.option_set * coded.width + truth, return_inverse=True)
        pairs, pair = np.unique(coded.worker * len(group) + group[coded.task], return_inverse=True)
        right = coded.label == truth[coded.task]
        levels = [np.zeros(len(right), int), coded.worker, coded.task, pair]
        (mean, skill, ease, knack), spreads = _effects(right, levels, rng)
        lures = _lures(coded, truth, group, rng)

        like_task = rng.integers(coded.n_tasks, size=tasks)
        like_worker = np.resize(rng.permutation(coded.n_workers), max(workers, _LEAST_WORKERS))
        busy = np.bincount(coded.worker)[like_worker]
        ready = (rng.exponential(size=(tasks, len(busy))) / busy).argsort(axis=1)[:, :offers]  # the busy offer more
        task, worker = np.repeat(np.arange(tasks), ready.shape[1]), ready.ravel()
        old = like_task[task]
        wanted, pair = np.unique(like_worker[worker] * len(group) + group[old], return_inverse=True)
        place = np.searchsorted(pairs, wanted).clip(max=len(pairs) - 1)
        knack = np.where(pairs[place] == wanted, knack[place], rng.normal(0, spreads[3], len(wanted)))
        chance = expit(mean[0] + skill[like_worker[worker]] + ease[old] + knack[pair])
        label = np.where(rng.random(len(task)) < chance, truth[old], _draw(lures[old], rng))

        sets = coded.option_set[like_task]
        answers = pl.DataFrame({"task": task, "worker": worker, "label": _spelled(coded.option_set[old], label)})
        task_table = pl.DataFrame(
            {
                "task": np.arange(tasks),
                "options": [join(f"{each}.{code}" for code in range(coded.set_sizes[each])) for each in sets],
                "truth": _spelled(sets, truth[like_task]),
            }
        ).with_columns(job=pl.lit(None, pl.String), text=pl.lit(None, pl.String), kind=pl.lit("choice"))
        return History(Tables(answers, task_table, pl.DataFrame({"worker": np.arange(len(like_worker))})))


def _spelled(option_set: Ints, code: Ints) -> pl.Series:
    return pl.Series(option_set).cast(pl.String) + "." + pl.Series(code).cast(pl.String)


def _draw(weights: Floats, rng: np.random.Generator) -> Ints:
    """One column of each row, in proportion to its weight."""
    totals = weights.cumsum(axis=1, dtype=float)
    return (totals < rng.random((len(weights), 1)) * totals[:, -1:]).sum(axis=1)


def _effects(right: np.ndarray, levels: list[Ints], rng: np.random.Generator) -> tuple[list[Floats], list[float]]:
    """One posterior draw of a logistic model with a normal effect for each level, by Metropolis within Gibbs."""
    sign, counts = np.where(right, 1.0, -1.0), [np.bincount(level) for level in levels]
    values: list[Floats] = [np.zeros(len(count)) for count in counts]
    spreads = list(_USUAL_SPREADS)
    values[0] += np.log((right.sum() + 1) / ((~right).sum() + 1))
    odds = np.full(len(right), values[0][0])
    fits = log_expit(sign * odds)
    for _ in range(_SWEEPS):
        for at, (level, count, value) in enumerate(zip(levels, counts, values, strict=True)):
            step = rng.normal(0, 2.4 / np.sqrt(0.15 * count + spreads[at] ** -2))
            proposed = log_expit(sign * (odds + step[level]))
            gain = np.bincount(level, proposed - fits) - step * (2 * value + step) / (2 * spreads[at] ** 2)
            taken = np.log(rng.random(len(step))) < gain
            value += step * taken
            odds += (step * taken)[level]
            fits = np.where(taken[level], proposed, fits)
            if at:
                squares = value @ value + _SPREAD_EVIDENCE * _USUAL_SPREADS[at] ** 2
                spreads[at] = float(np.sqrt(squares / rng.chisquare(len(value) + _SPREAD_EVIDENCE)))
                # Trading an effect's centre against the mean changes no odds, and small steps would take long to do it.
                shift = rng.normal(value.mean(), spreads[at] / np.sqrt(len(value)))
                value -= shift
                values[0] += shift
    return values, spreads


def _lures(coded: Coded, truth: Ints, group: Ints, rng: np.random.Generator) -> Floats:
    """(tasks, width): how each task's wrong answers fall on its options."""
    codes = np.arange(coded.width)
    wrong = (codes < coded.n_options[:, None]) & (codes != truth[:, None])
    counts, usual = np.zeros(wrong.shape), np.zeros((group.max() + 1, coded.width))
    np.add.at(counts, (coded.task, coded.label), 1)
    np.add.at(usual, group, counts)
    shares = (usual[group] + 1 / coded.n_options[:, None]) * wrong
    shares /= shares.sum(axis=1, keepdims=True).clip(1e-12)
    return rng.gamma(counts * wrong + _LURE_EVIDENCE * shares) + 1e-12 * shares
