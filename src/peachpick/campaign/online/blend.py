"""The labels of a campaign that chose its own answers.

The beliefs that chose them know the order and pace of the work and suit two or three answers a task; the model behind
`aggregate` knows which options are taken for which. Their average is more accurate than the second alone.
"""

from dataclasses import replace

import numpy as np

from peachpick.aggregation.batch import Batch, Judgement, Verdict
from peachpick.aggregation.coded import UNKNOWN, Coded, Fit
from peachpick.aggregation.kinds import choice
from peachpick.aggregation.result import Result
from peachpick.campaign.catalog import Form
from peachpick.campaign.online.layout import LURE
from peachpick.data.arrays import Floats

OWN_SHARE = 0.75


def blended(result: Result, chances: Floats, known: np.ndarray, forms: list[Form]) -> Result:
    """`result` comes from the campaign's own history, whose rows of tasks are its questions.

    `chances` is (questions, options), for the questions that are `known`.
    """
    parts = [
        (batch, _blended(batch, verdict, chances, known, forms) if batch.name == "choice" else verdict)
        for batch, verdict in result.parts
    ]
    return Result(result.history, result.method, parts)


def _unchecked(coded: Coded) -> np.ndarray:
    """The tasks whose only answer is from someone never checked: her habits alone are no ground to overrule it."""
    compared = (np.bincount(coded.task)[coded.task] > 1) | (coded.truth[coded.task] != UNKNOWN)
    checked = np.bincount(coded.worker[compared], minlength=coded.n_workers) > 0
    return np.bincount(coded.task[~checked[coded.worker]], minlength=coded.n_tasks) > 0


def _blended(batch: Batch, verdict: Verdict, chances: Floats, known: np.ndarray, forms: list[Form]) -> Verdict:
    assert verdict.posterior is not None
    coded, options = choice.code(batch)
    alike: dict[tuple[Form, int], list[int]] = {}
    for row in np.flatnonzero(known[batch.task_rows] & ~_unchecked(coded)).tolist():
        alike.setdefault((forms[batch.task_rows[row]], coded.option_set[row]), []).append(row)
    posterior = verdict.posterior.copy()
    for (form, option_set), rows in alike.items():
        places = [form.codes[option] for option in options[option_set]]
        own = chances[batch.task_rows[rows]][:, places]
        luck = 1 / len(places)
        lead = (own.max(axis=1, keepdims=True) - luck).clip(0) / max(1 - luck, luck)
        own = luck + (own - luck) * lead ** (LURE - 1)
        posterior[rows, : len(places)] += OWN_SHARE * (own - posterior[rows, : len(places)])
    revised = choice.verdict(
        batch, coded, options, Fit(posterior, verdict.converged), lambda: choice.crowd_fit(batch, coded)
    )

    def judge() -> Judgement:
        return replace(verdict.judge(), expected=revised.confidence)

    return replace(revised, judge=judge)
