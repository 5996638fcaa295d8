"""Weigh workers by how alike their answers are, for kinds that have only a score and a way to merge answers.

Two workers who err apart score about the product of their accuracies against each other, so the accuracies are the
least-squares factors of the scores between them. Gold is a source of accuracy 1.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from peachpick.aggregation.batch import Batch, Verdict
from peachpick.aggregation.kinds import partial_credit
from peachpick.data.arrays import Floats

Merge = Callable[[list[Any], list[float]], Any]  # one task's answers and their weights to its label
MOST_PARTNERS = 10
PRIOR_ANSWERS = 2.0
ROUNDS = 30
TRIAL_TASKS = 300
MOST_LEFT_OUT = 5


def decide(batch: Batch, merge: Merge) -> Verdict:
    one, other, alike = _comparisons(batch)
    n, worker = len(batch.task), np.r_[batch.worker, batch.n_workers]  # the last answer and worker stand for gold
    compared = np.bincount(one, minlength=n)
    share = 1 / compared[one]
    usual = float(np.sqrt(np.average(alike, weights=share))) if len(one) else 0.7
    accuracy = np.r_[np.full(batch.n_workers, usual), 1.0]
    hits, worth = np.full(batch.n_workers, PRIOR_ANSWERS * usual), np.full(batch.n_workers, PRIOR_ANSWERS)
    if batch.prior is not None:
        hits, worth = hits + batch.prior.accuracy * batch.prior.strength, worth + batch.prior.strength
    for _ in range(ROUNDS):
        partner = accuracy[worker[other]]
        fitted = hits + np.bincount(worker[one], share * alike * partner, batch.n_workers)
        fitted /= worth + np.bincount(worker[one], share * partner**2, batch.n_workers)
        accuracy[:-1] = (accuracy[:-1] + fitted.clip(0.01, 1)) / 2  # undamped, two workers take turns to overshoot
    weight = (accuracy / (1.05 - accuracy)).round(6)[worker]
    votes = (np.ones(n) if batch.method == "majority" else weight[:n]).tolist()

    labels: list[Any] = [None] * len(batch.tasks)
    tie = np.zeros(len(labels), bool)
    for task, rows in enumerate(batch.by_task):
        answers, weights = [batch.values[row] for row in rows], [votes[row] for row in rows]
        if len(set(answers)) > 1:
            labels[task] = merge(answers, weights)
            tie[task] = labels[task] != merge(answers[::-1], weights[::-1])  # only the order decided
        elif answers:
            labels[task] = answers[0]
    backing = partial_credit.scores(batch, [labels[task] for task in batch.task.tolist()])
    confidence = np.bincount(batch.task, backing * votes, len(labels)) / np.bincount(
        batch.task, votes, len(labels)
    ).clip(1e-9)
    if batch.method != "majority":  # all may be wrong together, above all when they are few
        confidence *= -np.expm1(np.bincount(batch.task, np.log1p(-accuracy[batch.worker].clip(0, 0.99)), len(labels)))
        confidence = _calibrated(batch, merge, votes, accuracy[batch.worker], confidence)

    def judge(_: partial_credit.Labels) -> tuple[Floats, Floats]:
        def ratio(above: Floats, below: Floats) -> Floats:
            return np.bincount(one, above, n) / np.bincount(one, below, n).clip(1e-9)

        partner = accuracy[worker[other]]
        return ratio(alike * weight[other], weight[other]), ratio(alike * partner, partner**2)

    return partial_credit.verdict(batch, labels, confidence, tie, judge)


def _calibrated(batch: Batch, merge: Merge, votes: list[float], accuracy: Floats, support: Floats) -> Floats:
    """Turn the answers' support for each label into its expected score, since a merge is better than its answers.

    An answer that was left out of a merge scores about its own accuracy times the merge's. That measures labels of one
    answer fewer, so the result errs low. Gold needs no answer left out.
    """
    spelled = batch.label.to_list()
    shared = [task for task, rows in enumerate(batch.by_task) if len(rows) > 1]
    if not shared:
        return support
    ordered = {task: sorted(batch.by_task[task], key=lambda row: (spelled[row], votes[row])) for task in shared}
    shared.sort(key=lambda task: [(spelled[row], votes[row]) for row in ordered[task]])
    hits = worth = supported = 0.0
    for turn, task in enumerate(_spread(shared, TRIAL_TASKS)):
        rows, truth = ordered[task], batch.truths[task]
        trials = [(-1, truth, 1.0)]
        if truth is None:
            trials = [(row, batch.values[row], accuracy[row]) for row in _spread(rows, MOST_LEFT_OUT, turn)]
        for left_out, witness, trust in trials:
            rest = [row for row in rows if row != left_out]
            label = merge([batch.values[row] for row in rest], [votes[row] for row in rest])
            hits += trust * batch.kind.score(witness, label, ()) / len(trials)
            worth += trust**2 / len(trials)
            supported += trust**2 * support[task] / len(trials)
    usual = np.clip(supported / worth, 0.01, 0.9999)
    measured = np.clip((min(hits, worth) + PRIOR_ANSWERS * usual) / (worth + PRIOR_ANSWERS), 0.01, None)
    alone = np.bincount(batch.task, minlength=len(support)) < 2
    return np.where(alone, support, support ** (np.log(measured) / np.log(usual)))


def _spread(items: list[int], most: int, turn: int = 0) -> list[int]:
    """Evenly spaced items. Each turn starts one further on: the first by spelling is often an outlier."""
    step = max(1, -(-len(items) // most))
    return items[turn % step :: step]


def _comparisons(batch: Batch) -> tuple[np.ndarray, np.ndarray, Floats]:
    """Pairs of answers, each way, and their scores. On a gold task, an answer is held against the gold alone."""
    found = []
    for rows, truth in zip(batch.by_task, batch.truths, strict=True):
        if truth is not None:
            found += [(row, len(batch.task), batch.kind.score(batch.values[row], truth, ())) for row in rows]
            continue
        # In a crowded task, everybody is compared with the same few answers, spread over the range of spellings.
        panel = _spread(rows, MOST_PARTNERS)
        known: dict[frozenset[Any], float] = {}
        for row in rows:
            for partner in panel:
                if partner != row:
                    pair = batch.values[row], batch.values[partner]
                    if (key := frozenset(pair)) not in known:
                        known[key] = batch.kind.score(*pair, ())
                    found.append((row, partner, known[key]))
    table = np.array(found, float).reshape(-1, 3)
    return table[:, 0].astype(int), table[:, 1].astype(int), table[:, 2]
