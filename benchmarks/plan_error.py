"""How far a plan made from a small pilot lies from a replay of the whole real job.

python -m benchmarks.plan_error [SET...]

A pilot is 100 random tasks with at most 5 answers each. The target is the accuracy that the replay reaches with 3
answers a task, so the right forecast is 3. Errors are forecast less replay, in points, at 1, 2 and 3 answers a task.
Where a task has few recorded answers, the replay has less choice of workers than the live job that a plan forecasts.
"""

import sys
from itertools import product

import numpy as np
import polars as pl

import peachpick as pp
from benchmarks.real_data import DATA, STANDING, require

BUDGETS, PILOT_TASKS, PILOT_ANSWERS = [1, 2, 3], 100, 5


def pilot_of(history, with_truth, seed):
    answers, tasks, _ = history.tables
    tasks = tasks.drop_nulls("truth").sample(PILOT_TASKS, seed=seed, shuffle=True)
    answers = answers.join(tasks, on="task", how="semi", maintain_order="left")
    answers = answers.sample(fraction=1, shuffle=True, seed=seed)
    answers = answers.filter(pl.int_range(pl.len()).over("task") < PILOT_ANSWERS)
    return pp.read(answers, tasks=tasks if with_truth else tasks.drop("truth"))


def main(names=STANDING, pilots=3):
    require()
    print(f"{'':14}{'pilot':>6}{'target':>8}{'cost':>6}{'low':>6}{'high':>6}{'holds 3':>9}   errors")
    found = {"truth": [], "none": []}
    for name in names:
        history = pp.read(DATA / name)
        replayed = pp.replay(history, "auto", budgets=BUDGETS, runs=3).curve["accuracy"].to_numpy()
        for kind, seed in product(found, range(pilots)):
            pilot = pilot_of(history, kind == "truth", seed)
            plan = pp.plan(pilot, replayed[-1], tasks=history.tasks["truth"].count())
            cost, low, high = (x or np.inf for x in plan.forecast.row(0)[2:])
            curve = plan.curve.filter(policy="auto")
            errors = 100 * (np.interp(BUDGETS, curve["budget"], curve["accuracy"]) - replayed)
            held = low <= 3 <= high
            found[kind].append((np.abs(errors).mean(), errors.mean(), held, high == np.inf, max(cost / 3, 3 / cost)))
            print(
                f"{name:14}{kind:>6}{replayed[-1]:8.3f}{cost:6.1f}{low:6.1f}{high:6.1f}{held!s:>9}  ",
                *(f"{error:+5.1f}" for error in errors),
                flush=True,
            )
    for kind, rows in found.items():
        size, bias, held, endless, factor = np.array(rows).T
        print(
            f"pilot with {kind}: mean error {size.mean():.1f} points (bias {bias.mean():+.1f}), "
            f"cost off by a median factor of {np.median(factor):.2f}; of {len(rows)} intervals "
            f"{held.sum():.0f} held and {endless.sum():.0f} had no upper end"
        )


if __name__ == "__main__":
    main(sys.argv[1:] or STANDING)
