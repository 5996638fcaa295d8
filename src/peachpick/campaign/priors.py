"""What a selection model expects of each of a campaign's workers."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from peachpick.aggregation.crowd.skill import WorkerPrior
from peachpick.campaign.ledger import Ledger
from peachpick.campaign.stored import worker_table

if TYPE_CHECKING:
    from peachpick.selection.model import Model

TASKS_SHOWN = 200  # enough to tell the model what the job is about; it is asked again for each newcomer


class Priors:
    def __init__(self, ledger: Ledger, model: "Model") -> None:
        self._ledger, self._model = ledger, model
        tasks = (
            ledger.catalog.table()
            .select("task", "job", "text", "options", "kind")
            .unique("task", keep="first", maintain_order=True)
        )
        self._tasks = tasks.gather_every(-(-len(tasks) // TASKS_SHOWN))
        self._profiles_seen = 0
        self.known = WorkerPrior(np.zeros(0), np.zeros(0))

    def update(self) -> list[int]:
        """Ask the model about the workers who are new or have a new profile, and return their numbers."""
        ledger = self._ledger
        if len(self.known.accuracy) == len(ledger.workers) and self._profiles_seen == len(ledger.new_profiles):
            return []
        newcomers = range(len(self.known.accuracy), len(ledger.workers))
        numbers = sorted({*newcomers, *ledger.new_profiles[self._profiles_seen :]})
        workers = worker_table([ledger.workers[number] for number in numbers]).cast({"worker": pl.String})
        found = self._model.prior(self._tasks, workers).cast({"worker": pl.String})
        found = workers.select("worker").join(found, on="worker", how="left", maintain_order="left").fill_null(0)
        self._profiles_seen = len(ledger.new_profiles)
        accuracy, strength = (np.pad(each, (0, len(newcomers))) for each in (self.known.accuracy, self.known.strength))
        accuracy[numbers], strength[numbers] = found["accuracy"], found["strength"]
        self.known = WorkerPrior(accuracy, strength)
        return numbers
