"""What will a given accuracy cost, and how long will it take? Forecast by replaying jobs that resemble a pilot."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from peachpick.campaign.checks import number, whole_number
from peachpick.contexts.parallel import Runner
from peachpick.data.frames import Frame, Library, to_library
from peachpick.data.history import History
from peachpick.data.kinds import ONE_OPTION
from peachpick.data.notebook import notebook_html
from peachpick.data.progress import Progress
from peachpick.data.reading import Source, read
from peachpick.errors import InputError
from peachpick.lab.contender import contender
from peachpick.lab.curves import MARGIN, cost_of, rising
from peachpick.lab.lookalike import Pilot
from peachpick.lab.market import TASKS_A_VISIT
from peachpick.lab.pace import seconds_between_answers, seconds_of_work
from peachpick.lab.play import play
from peachpick.lab.recording import Recording, record
from peachpick.lab.runs import MOST_RUNS, spreads_of_95
from peachpick.lab.stage import Stage
from peachpick.lab.thinning import choices_of, thinned

BUDGETS = (1, 2, 3, 5, 8, 12)
POLICIES = ("auto", "fixed")
JOB_TASKS, LEAST_TASKS = 300, 10
MOST_OFFERS = 25  # workers who are ready to answer a task
FLAT_FROM = 5  # below this budget a curve can pause, as two answers settle no more than one


class PlanTables(NamedTuple):
    forecast: pl.DataFrame
    curve: pl.DataFrame


@dataclass(frozen=True)
class Plan:
    tables: PlanTables
    sentence: str
    target: float
    notes: tuple[str, ...]
    library: Library = "polars"

    @property
    def forecast(self) -> Frame:
        """For each policy and quantity: the estimate, low and high. Null where the target is out of reach."""
        return to_library(self.tables.forecast, self.library)

    @property
    def curve(self) -> Frame:
        """For each policy and budget: the accuracy to expect, with the interval that 95% of such jobs fall in."""
        return to_library(self.tables.curve, self.library)

    def _repr_html_(self) -> str:
        return notebook_html((self.sentence, *self.notes), {"forecast": self.tables.forecast})


@dataclass(frozen=True)
class _Rehearsal:
    """Choice tasks are drawn from a model of the pilot. Other kinds are replayed as they were recorded."""

    source: Pilot | Recording
    tasks: int
    workers: int
    redundancy: float
    visit_fee: float
    seed: int


def plan(
    source: Source,
    target: float = 0.95,
    *,
    tasks: int | None = None,
    price: float | None = None,
    seconds: float | None = None,
    workers: int | None = None,
    visit_fee: float = 0,
    runs: int = 8,
    seed: int = 0,
    processes: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Plan:
    """Forecast the answers, money and time that `target` accuracy takes, from a past job or a pilot like the new one.

    tasks: the size of the new job; by default, that of the source.
    price: of one answer.
    seconds: the work in one answer; by default, as recorded.
    workers: how many work at once; by default, answers come at the recorded pace.
    visit_fee: where each worker comes once and is paid this many answers' worth for coming.
    runs: how many jobs are rehearsed.
    """
    target, runs = number("target", target, 0, 1), whole_number("runs", runs, 3, MOST_RUNS)
    price, seconds = (
        None if value is None else number(name, value) for name, value in (("price", price), ("seconds", seconds))
    )
    workers = None if workers is None else whole_number("workers", workers, 1)
    history = read(source)
    answers = history.tables.answers
    tasks = history.tables.tasks["task"].n_unique() if tasks is None else whole_number("tasks", tasks, 1)
    rehearsal, notes = _rehearsal(history, tasks, number("visit_fee", visit_fee), whole_number("seed", seed))
    with Runner(scheduler, processes) as runner:
        curve = _climb(rehearsal, target, runs, runner, progress)

    seconds = seconds_of_work(answers) if seconds is None else seconds
    pace = seconds_between_answers(answers) if workers is None else seconds and seconds / workers
    if seconds is None:
        notes.append("The source has no working times. Give the seconds that an answer takes to have hours forecast.")
    elif pace is None:
        notes.append("The source has no clock times. Give the number of workers at once to have the wait forecast.")
    rows = [
        row
        for policy in POLICIES
        for row in _forecast(curve.filter(policy=policy), target, tasks, price, seconds, pace)
    ]
    forecast = pl.DataFrame(
        rows,
        dict.fromkeys(("policy", "quantity"), pl.String) | dict.fromkeys(("estimate", "low", "high"), pl.Float64),
        orient="row",
    )
    return Plan(
        PlanTables(forecast, curve), _sentence(forecast, curve, target, tasks), target, tuple(notes), history.library
    )


def _rehearsal(history: History, tasks: int, visit_fee: float, seed: int) -> tuple[_Rehearsal, list[str]]:
    part, notes = thinned(history, seed), []
    answers, known, _ = part.tables
    known = known.join(answers, on=part.key, how="semi", nulls_equal=True)
    size, with_truth = known["task"].n_unique(), known["truth"].count()
    if size < LEAST_TASKS:
        raise InputError(f"A plan needs a pilot of at least {LEAST_TASKS} answered tasks, and this has {size}.")
    if max(with_truth, len(answers) - len(known)) < LEAST_TASKS:
        raise InputError(
            f"A plan needs {LEAST_TASKS} truths or second answers: a lone answer does not show its accuracy."
        )
    source: Pilot | Recording
    if known["kind"].is_in(ONE_OPTION).all():
        source, redundancy = Pilot.of(choices_of(part)), len(answers) / len(known)
        if with_truth < len(known) / 2:
            notes.append(
                "Most tasks have no truth, so this rests on agreement, which cannot show mistakes that all share."
            )
    elif with_truth >= LEAST_TASKS:
        source = record(part, "truth", 2 * JOB_TASKS, seed)
        redundancy = source.redundancy
        notes.append(f"This kind of task is forecast no further than the {redundancy:.1f} answers a task recorded.")
    else:
        raise InputError(f"For tasks that are not choices, a plan needs {LEAST_TASKS} of them with a truth.")
    # A larger job draws new workers too, so the rehearsal does not count on knowing each better than the source does.
    rehearsed, everything = min(max(tasks, 50), JOB_TASKS), history.tables.answers
    workers = round(everything["worker"].n_unique() * min(1, rehearsed / everything["task"].n_unique()))
    return _Rehearsal(source, rehearsed, min(workers, 1000), redundancy, visit_fee, seed), notes


def _rehearse(rehearsal: _Rehearsal, item: tuple[list[str], float, int]) -> list[dict[str, Any]]:
    (policies, budget, run), source, fee = item, rehearsal.source, rehearsal.visit_fee
    rng = np.random.default_rng([rehearsal.seed, run])
    if isinstance(source, Pilot):
        offers = math.ceil(max(min(rehearsal.redundancy, MOST_OFFERS), 1.5 * budget))
        workers = max(rehearsal.workers, math.ceil(offers * rehearsal.tasks / TASKS_A_VISIT) if fee else 0)
        recording = record(source.job(rehearsal.tasks, workers, offers, rng), "truth")
    else:  # halves of a sample differ from it by as much as it differs from the whole
        recording = source.only(rng.permutation(source.ids)[::2].tolist())
    stage = Stage(recording, "once" if fee else "rounds", fee, seed=rehearsal.seed)
    rows = [row for policy in policies for row in play(stage, (contender(policy), budget, run))]
    return [row | {"answers": row["answers"] / len(recording.ids)} for row in rows]


def _climb(rehearsal: _Rehearsal, target: float, runs: int, runner: Runner, progress: Progress | None) -> pl.DataFrame:
    """Raise each policy's budget until even an unlucky job reaches the target, or accuracy stops rising."""
    most = BUDGETS[-1] if isinstance(rehearsal.source, Pilot) else round(min(rehearsal.redundancy, BUDGETS[-1]), 1)
    budgets, policies, rungs = [*(budget for budget in BUDGETS if budget < most), most], list(POLICIES), []
    accuracy = pl.col("accuracy")
    margin = accuracy.std() * spreads_of_95(runs) * math.sqrt(1 + 1 / runs)
    for step, budget in enumerate(budgets):

        def report(done: int, _: int, before: int = step * runs) -> None:
            if progress:
                progress(before + done, len(budgets) * runs)

        batches = runner.map(_rehearse, [(policies, budget, run) for run in range(runs)], rehearsal, report)
        rows = pl.DataFrame([row for batch in batches for row in batch], infer_schema_length=None)
        rungs.append(
            rows.group_by("policy", "budget", maintain_order=True).agg(
                accuracy.mean(),
                (accuracy.mean() - margin).clip(0).alias("low"),
                (accuracy.mean() + margin).clip(0, 1).alias("high"),
                pl.col("cost", "answers", "waiting").mean(),
            )
        )
        flat = (accuracy.diff(2).over("policy") < MARGIN) & (pl.col("budget") >= FLAT_FROM)
        policies = (
            pl.concat(rungs).filter(~flat.fill_null(False), pl.col("low") < target, budget=budget)["policy"].to_list()
        )
        if not policies:
            break
    return pl.concat(rungs)


def _forecast(
    curve: pl.DataFrame, target: float, tasks: int, price: float | None, seconds: float | None, pace: float | None
) -> list[tuple[Any, ...]]:
    curve = curve.sort("cost")
    cost = curve["cost"].to_numpy()
    costs = np.array([cost_of(target, cost, curve[column].to_numpy()) for column in ("accuracy", "high", "low")], float)
    answers, offered = (
        np.interp(costs, cost, each.cum_max()) for each in (curve["answers"], curve["answers"] * curve["waiting"])
    )
    quantities = {
        "cost a task": costs,
        "answers": np.ceil(answers * tasks),
        "money": None if price is None else costs * tasks * price,
        "hours of work": None if seconds is None else answers * tasks * seconds / 3600,
        "hours of waiting": None if pace is None else offered * tasks * pace / 3600,
    }
    return [
        (curve["policy"][0], name, *(None if np.isnan(value) else float(value) for value in values))
        for name, values in quantities.items()
        if values is not None
    ]


def _sentence(forecast: pl.DataFrame, curve: pl.DataFrame, target: float, tasks: int) -> str:
    ours = {name: values for _, name, *values in forecast.filter(policy="auto").rows()}
    cost, low, high = ours["cost a task"]
    goal = f"{100 * target:g}% on {tasks:,} tasks"
    if cost is None:
        costs, accuracy = rising(*curve.filter(policy="auto").select("cost", "accuracy").to_numpy().T)
        chance = (
            "out of reach" if low is None else f"unlikely, though a lucky job gets there with {low:.1f} answers a task"
        )
        return f"{goal} is {chance}: expect {accuracy[-1]:.1%} at {costs[-1]:.1f} answers a task."
    span = f"{low:.1f} to {high:.1f}" if high else f"{low:.1f} or more, and it may be out of reach"
    parts = [f"{ours['answers'][0]:,.0f} answers"]
    parts += [f"{ours['money'][0]:,.2f} in money"] if "money" in ours else []
    parts += [f"{ours[name][0]:,.1f} {name}" for name in ("hours of work", "hours of waiting") if name in ours]
    return f"{goal} should cost {cost:.1f} answers a task (95% interval: {span}): {', '.join(parts)}."
