"""A history of choice tasks as a matrix, from which the thesis's experiments pick workers and score their answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from peachpick.aggregation.coded import UNKNOWN, Coded
from peachpick.aggregation.encoding import encode
from peachpick.aggregation.methods import METHODS
from peachpick.data.arrays import Floats, Ints
from peachpick.data.history import History, Tables
from peachpick.errors import InputError
from peachpick.lab.thinning import choices_of

AGGREGATORS = {"MV": "majority", "WMV": "weighted", "EM": "dawid-skene"}  # the thesis's names
Pick = tuple[Ints, Ints]  # these workers are asked these tasks


@dataclass(frozen=True)
class Panel:
    tables: Tables  # a code is a row of the tasks or of the workers
    coded: Coded  # holds no truth
    truth: Ints  # (tasks,)
    labels: csr_array  # (workers, tasks): the label's code plus one
    notes: tuple[str, ...]

    @property
    def aggregates(self) -> bool:
        """Whether the answers of any few workers can be aggregated and scored.

        Not where they seldom share a task, nor where one label is always right, as in a record of right and wrong.
        """
        dense = self.labels.nnz >= np.prod(self.labels.shape) / 4
        return bool(dense) and self.tables.tasks["truth"].n_unique() > 1

    def worker_accuracy(self) -> Floats:
        right = self.coded.label == self.truth[self.coded.task]
        return np.bincount(self.coded.worker, right) / np.bincount(self.coded.worker)

    def bought(self, picks: Sequence[Pick]) -> tuple[Coded, Ints]:
        """The answers that the picks buy, and the truth of their tasks, which are renumbered in the picks' order."""
        tasks, offset, parts = np.concatenate([asked for _, asked in picks]), 0, []
        for workers, asked in picks:
            block = self.labels[workers][:, asked].tocoo()
            parts.append((block.col + offset, workers[block.row], block.data - 1))
            offset += len(asked)
        task, worker, label = map(np.concatenate, zip(*parts, strict=True))
        present, worker = np.unique(worker, return_inverse=True)
        coded = Coded(
            task,
            worker,
            label,
            self.coded.option_set[tasks],
            self.coded.set_sizes,
            self.coded.truth[tasks],
            len(present),
        )
        return coded, self.truth[tasks]


def aggregated_accuracy(coded: Coded, truth: Ints, aggregator: str, tests: int = 0) -> float:
    """The thesis's AoC (equation 5.1). A tie earns its chance of being broken the right way.

    The first `tests` tasks are not scored, and their truth is shown to the weighted vote alone.
    """
    if aggregator == "WMV":
        coded = replace(coded, truth=np.where(np.arange(len(truth)) < tests, truth, UNKNOWN))
    posterior = METHODS[AGGREGATORS[aggregator]](coded).posterior
    best = np.isclose(posterior, posterior.max(axis=1, keepdims=True))
    return float((best[np.arange(len(truth)), truth] / best.sum(axis=1))[tests:].mean())


def panel_of(history: History, least_tasks: int, least_workers: int) -> Panel:
    """A missing truth is the majority of all answers (section 5.2.2)."""
    answers, tasks, workers = choices_of(history)
    if len(tasks) < least_tasks or len(workers) < least_workers:
        raise InputError(
            f"This experiment needs at least {least_tasks} choice tasks and {least_workers} workers, "
            f"and the history has {len(tasks)} and {len(workers)}."
        )
    coded, options = encode(answers, tasks, workers)
    missing = coded.truth == UNKNOWN
    truth = np.where(missing, METHODS["majority"](coded).posterior.argmax(axis=1), coded.truth)
    spelled = pl.Series([options[group][code] for group, code in zip(coded.option_set, truth, strict=True)])
    notes = (f"{missing.sum():,} tasks have no truth, so the majority of all their answers stands in for it.",)
    return Panel(
        Tables(answers.cast({"label": pl.String}), tasks.with_columns(truth=spelled), workers),
        replace(coded, truth=np.full(len(truth), UNKNOWN)),
        truth,
        csr_array((coded.label + 1, (coded.worker, coded.task)), shape=(len(workers), len(tasks))),
        notes if missing.any() else (),
    )
