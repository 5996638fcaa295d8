"""What the crowd model concludes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from peachpick.aggregation.coded import UNKNOWN, Coded, Fit
from peachpick.aggregation.crowd.part import Part
from peachpick.data.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class CrowdFit(Fit):
    class_prior: Floats  # (option sets, width)
    correlation: float  # of being right, between two answers to a task
    coded: Coded
    ignored: NDArray[np.bool_]  # (answers,) those of a bloc, which the parts never saw
    parts: list[Part]

    @cached_property
    def scores(self) -> Floats:
        """(answers,): the chance that each is right, by gold or by the other answers; NaN where there are none."""
        coded, ignored = self.coded, self.ignored
        heard = np.where(coded.n_options[coded.task[~ignored]] > 1, np.nan, 1.0)
        for part in self.parts:
            found = np.where(part.answers[part.task] > 1, part.scores(), np.nan)
            # Predictions follow the answers, and get no score.
            rows = np.arange(len(found))[part.rows] if isinstance(part.rows, slice) else part.rows
            answered = rows < len(heard)
            heard[rows[answered]] = found[answered]
        scores = np.empty(len(ignored))
        scores[~ignored], scores[ignored] = heard, self.posterior[coded.task[ignored], coded.label[ignored]]
        truth = coded.truth[coded.task]
        return np.where(truth != UNKNOWN, truth == coded.label, scores)
