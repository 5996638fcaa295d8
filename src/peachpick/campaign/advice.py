"""For people who collect answers elsewhere: which tasks need more of them, and from whom."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from peachpick.aggregation.aggregate import aggregate
from peachpick.aggregation.invitations import invitations
from peachpick.campaign.catalog import Catalog
from peachpick.campaign.checks import number, text_form, whole_number
from peachpick.campaign.ledger import Ledger
from peachpick.campaign.online.outlook import DECAY, LEAST_GAIN, STEPS
from peachpick.campaign.policies.gain import Gain
from peachpick.campaign.policies.policy import Scene
from peachpick.campaign.stored import load_answers
from peachpick.data.arrays import Ints
from peachpick.data.frames import Frame, to_library
from peachpick.data.history import History
from peachpick.data.kinds import join
from peachpick.data.reading import Source, read

if TYPE_CHECKING:
    from peachpick.selection.model import Model


@dataclass(frozen=True)
class Advice:
    tasks: Frame  # task, more, answers, confidence: those that need more answers, the neediest first
    workers: Frame  # worker, decision, accuracy, answers, reason: the best first
    expected_accuracy: float  # now


def advise(
    source: Source, budget: int, *, target: float | None = None, model: "Model | None" = None, seed: int = 0
) -> Advice:
    """Share out at most `budget` further answers: fewer if they would add nothing, or fewer should reach `target`."""
    budget = whole_number("budget", budget)
    history = read(source)
    ledger = Ledger(Catalog().extended(_with_options(history), None, None), math.inf, 0, 0)
    for profile in history.tables.workers.iter_rows(named=True):
        ledger.worker(profile["worker"]).profile = profile
    load_answers(ledger, history.tables.answers)
    scene = Scene(ledger, model, seed, None if target is None else number("target", target, 0, 1))
    policy = Gain(scene)
    policy.rebuild()
    result = aggregate(history, model=model, seed=seed)
    if target is None:
        needed = budget
    elif scene.beliefs.reached(target):
        needed = 0
    else:
        needed = min(budget, math.ceil(policy.wanted()))
    more, order = _shared_out(scene, policy.gold, needed)
    confidence = result.tables.labels.group_by("task").agg(pl.col("confidence").min())
    tasks = pl.DataFrame({"task": ledger.catalog.ids, "more": more, "answers": ledger.answers})[order]
    tasks = tasks.filter(pl.col("more") > 0).join(confidence, on="task", how="left", maintain_order="left")
    workers = invitations(result).select("worker", "decision", "accuracy", "answers", "reason")
    return Advice(
        to_library(tasks, history.library), to_library(workers, history.library), scene.beliefs.expected_accuracy()
    )


def _with_options(history: History) -> History:
    """Choice tasks that declare no options get every label seen for their question."""
    answers, tasks, _ = history.tables
    undeclared = pl.col("options").is_null() & (pl.col("kind") == "choice")
    question = pl.col("question").cast(pl.String).fill_null("") if "question" in tasks.columns else pl.lit("")
    given = answers.join(tasks.filter(undeclared), on=history.key, how="semi", nulls_equal=True)
    seen: dict[str, set[str]] = {}
    for table, column in ((given, "label"), (tasks.filter(undeclared), "truth")):
        for name, label in table.select(name=question, label=column).drop_nulls().unique().iter_rows():
            seen.setdefault(name, set()).add(text_form(label))
    cells = {name: join(sorted(labels)) for name, labels in seen.items() if len(labels) > 1}
    found = question.replace_strict(cells, default=None, return_dtype=pl.String)
    return replace(history, library="polars").with_tables(
        tasks=tasks.with_columns(options=pl.when(undeclared).then(found).otherwise("options"))
    )


def _shared_out(scene: Scene, gold: np.ndarray, answers: int) -> tuple[Ints, Ints]:
    """Return the further answers for each task, and the tasks by need. Those with no answer come first."""
    gains = scene.beliefs.gains(np.arange(len(gold)))
    ladder = gains[:, None] * DECAY ** np.arange(STEPS)
    ladder[(scene.ledger.answers == 0) & ~gold, 0] = np.inf
    rungs = np.argsort(-ladder, axis=None, kind="stable")[: min(answers, int((ladder > LEAST_GAIN).sum()))]
    return np.bincount(rungs // STEPS, minlength=len(gold)), np.argsort(-ladder[:, 0], kind="stable")
