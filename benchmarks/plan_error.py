"""How far a plan made from a small pilot lies from a replay of the whole real job.

python -m benchmarks.plan_error [SET...]

The pilot is 100 random tasks with at most 5 answers each. The target is the accuracy that the replay reaches with 3
answers a task, so the right forecast is 3. Errors are forecast less replay, in points, at 1, 2 and 3 answers a task.
"""

import sys

import numpy as np
import polars as pl

import peachpick as pp
from benchmarks.real_data import DATA, STANDING, require

BUDGETS, PILOT_TASKS, PILOT_ANSWERS = [1, 2, 3], 100, 5


def pilots(history):
    answers, tasks, _ = history.tables
    tasks = tasks.drop_nulls("truth").sample(PILOT_TASKS, seed=0, shuffle=True)
    answers = answers.join(tasks, on="task", how="semi", maintain_order="left").sample(fraction=1, shuffle=True, seed=0)
    answers = answers.filter(pl.int_range(pl.len()).over("task") < PILOT_ANSWERS)
    return {"truth": pp.read(answers, tasks=tasks), "none": pp.read(answers, tasks=tasks.drop("truth"))}


def main(names=STANDING):
    require()
    print(f"{'':14}{'pilot':>6}{'target':>8}{'cost':>6}{'low':>6}{'high':>6}{'holds 3':>9}   errors")
    found = {"truth": [], "none": []}
    for name in names:
        history = pp.read(DATA / name)
        replayed = pp.replay(history, "auto", budgets=BUDGETS, runs=3).curve["accuracy"].to_numpy()
        for kind, pilot in pilots(history).items():
            plan = pp.plan(pilot, replayed[-1], tasks=history.tasks["truth"].count())
            cost, low, high = (x or np.inf for x in plan.forecast.row(0)[2:])
            curve = plan.curve.filter(policy="auto")
            errors = 100 * (np.interp(BUDGETS, curve["budget"], curve["accuracy"]) - replayed)
            found[kind].append((np.abs(errors).mean(), errors.mean(), low <= 3 <= high, max(cost / 3, 3 / cost)))
            print(
                f"{name:14}{kind:>6}{replayed[-1]:8.3f}{cost:6.1f}{low:6.1f}{high:6.1f}{low <= 3 <= high!s:>9}  ",
                *(f"{error:+5.1f}" for error in errors),
                flush=True,
            )
    for kind, rows in found.items():
        size, bias, held, factor = np.array(rows).T
        print(
            f"pilot with {kind}: mean error {size.mean():.1f} points (bias {bias.mean():+.1f}), "
            f"cost off by a median factor of {np.median(factor):.2f}, interval held {held.sum():.0f} of {len(held)}"
        )


if __name__ == "__main__":
    main(sys.argv[1:] or STANDING)
