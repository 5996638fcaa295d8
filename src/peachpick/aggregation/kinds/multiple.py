"""Multiple choice: each option of each task is a yes-or-no question, and all of them share the workers' skills."""

from typing import Any

import numpy as np

from peachpick.aggregation.batch import Batch, Verdict
from peachpick.aggregation.cells import FEW_OPTIONS
from peachpick.aggregation.coded import UNKNOWN, Coded
from peachpick.aggregation.crowd import fit as crowd
from peachpick.aggregation.kinds import partial_credit
from peachpick.aggregation.kinds.choice import CLOSE
from peachpick.aggregation.methods import run
from peachpick.data.arrays import Floats


def decide(batch: Batch) -> Verdict:
    parts, owner, answer, coded = _as_questions(batch)
    n, real = len(batch.tasks), np.array([part is not None for part in parts], float)
    if batch.method == "auto":
        fit: Any = crowd.fit(coded, **batch.settings)
    else:
        fit = run(batch.method, coded, batch.settings_for(owner))
    chance = fit.posterior[:, 1] * real
    may_be_empty = any(not value for value in batch.values)
    kept = _keep(owner, chance, n, may_be_empty)
    tie = np.bincount(owner, np.abs(chance - 0.5) < CLOSE, n) > 0

    def sets(holder: np.ndarray, part: np.ndarray, size: int) -> list[frozenset[Any]]:
        found: list[list[Any]] = [[] for _ in range(size)]
        for at, which in zip(holder.tolist(), part.tolist(), strict=True):
            found[at].append(parts[which])
        return [frozenset(items) for items in found]

    def judge(labels: partial_credit.Labels) -> tuple[Floats, Floats]:
        right = np.nan_to_num((fit if batch.method == "auto" else crowd.fit(coded)).scores)
        theirs = np.where(coded.label == 1, right, 1 - right) * real[coded.task]
        ticked = _keep(answer, theirs, len(batch.task), may_be_empty)
        return partial_credit.judge_by_others(batch, labels, sets(answer[ticked], coded.task[ticked], len(batch.task)))

    labels = sets(owner[kept], np.flatnonzero(kept), n)
    return partial_credit.verdict(batch, labels, partial_credit.expected_f1(owner, chance, kept, n), tie, judge)


def _keep(owner: np.ndarray, chance: Floats, n: int, may_be_empty: bool) -> np.ndarray:
    """The likely parts, with the tied ones. If nobody ever ticked nothing, a label has at least its likeliest."""
    best = np.zeros(n)
    np.maximum.at(best, owner, chance)
    return chance > (0.5 if may_be_empty else best[owner].clip(2 * CLOSE, 0.5)) - CLOSE


def _as_questions(batch: Batch) -> tuple[list[Any], np.ndarray, np.ndarray, Coded]:
    """Each question's option and task, each yes or no's answer, and the codes.

    Where options are many, those that somebody ticked on the task are asked about, with a few blanks that stand for
    the rest: without them, a model would never see what an option looks like when it plainly does not apply.
    """
    asked = batch.tasks["question"].to_list() if "question" in batch.tasks else [None] * len(batch.tasks)
    seen: dict[Any, set[Any]] = {question: set() for question in asked}
    for task, value in zip(batch.task.tolist(), batch.values, strict=True):
        seen[asked[task]] |= value
    parts: list[Any] = []
    owner, truth, habit, votes = [], [], [], []
    for task, rows in enumerate(batch.by_task):
        gold, offered = batch.truths[task], batch.options[task] or seen[asked[task]]
        listed = len(offered) <= FEW_OPTIONS
        asking = sorted(set(offered if listed and rows else ()).union(*(batch.values[row] for row in rows)))
        for part in asking if listed else asking + [None] * 2 * len(asking):
            votes += [(len(parts), row, part in batch.values[row]) for row in rows]
            parts.append(part)
            owner.append(task)
            truth.append(UNKNOWN if gold is None else part in gold)
            habit.append(repr((asked[task], part if listed else None)))
    question, answer, ticked = np.array(votes, np.int32).reshape(-1, 3).T.copy()
    names, option_set = np.unique(habit, return_inverse=True)
    sizes = np.full(max(len(names), 1), 2)
    coded = Coded(question, batch.worker[answer], ticked, option_set, sizes, np.array(truth, np.int32), batch.n_workers)
    return parts, np.array(owner, int), answer, coded
