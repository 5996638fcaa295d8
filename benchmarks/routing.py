"""The time to hand out a task and take its answer, refits included, beside Potato's model.

Potato is not a dependency. To include it, put DIR on PYTHONPATH after
`pip install --no-deps --target DIR potato-annotation`.
"""

import importlib.util
import sys
import time
from pathlib import Path

import numpy as np

import peachpick as pp

OPTIONS = list("abcde")
# Potato's own defaults.
REFIT_EVERY, COLD_START, SETTLED, LEAST_ANSWERS = 5, 20, 0.95, 2


class Potato:
    """Potato's routing rule over its model: the most expected information, among tasks that are not settled."""

    def __init__(self, model, tasks):
        self.model_class, self.model, self.tasks, self.answers, self.done = model, None, tasks, [], set()

    def next_task(self, worker):
        open_tasks = [task for task in self.tasks if (worker, task) not in self.done]
        if self.model is None or not self.model.fitted:
            return open_tasks[len(self.answers) // 2]
        unsettled = [task for task in open_tasks if not self.settled(task)]
        return max(unsettled, key=lambda task: self.model.expected_information_gain(task, worker), default=None)

    def settled(self, task):
        report = self.model.item_report(task)
        return report is not None and report.prob >= SETTLED and report.n_annotators >= LEAST_ANSWERS

    def record(self, worker, task, label, seconds):
        self.answers.append((task, worker, label))
        self.done.add((worker, task))
        if len(self.answers) >= COLD_START and len(self.answers) % REFIT_EVERY == 0:
            self.model = self.model_class().fit(self.answers)


def potato_model():
    """Load the one module, since its package imports a web server."""
    package = importlib.util.find_spec("potato")
    if package is None:
        return None
    spec = importlib.util.spec_from_file_location("irt", Path(package.origin).parent / "psychometrics" / "irt.py")
    sys.modules["irt"] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.IRTModel


def drive(router, tasks, workers, answers):
    """Return the CPU milliseconds of each request that ended in an answer, and of all requests together."""
    rng = np.random.default_rng(0)
    accuracy, truth = rng.beta(5, 2, workers), rng.integers(len(OPTIONS), size=tasks)
    times, total = [], 0.0
    for worker in rng.integers(workers, size=10 * answers).tolist():
        slip = 0 if rng.random() < accuracy[worker] else rng.integers(1, len(OPTIONS))
        seconds = rng.lognormal(2, 0.4)
        start = time.thread_time()
        task = router.next_task(worker)
        if task is not None:
            router.record(worker, task, OPTIONS[(truth[task] + slip) % len(OPTIONS)], seconds)
            times.append(time.thread_time() - start)
        total += time.thread_time() - start
        if len(times) == answers:
            break
    return 1e3 * np.array(times), 1e3 * total


def main():
    def ours(tasks, answers):
        return pp.Campaign(list(range(tasks)), options=OPTIONS, budget=answers)

    def show(name, router, tasks, workers, answers):
        times, total = drive(router, tasks, workers, answers)
        figures = (*np.percentile(times, [50, 99, 100]), total / len(times))
        print(f"{name:10}{tasks:9,}{workers:9,}{len(times):9,}", *(f"{x:11.3f}" for x in figures), flush=True)
        return total / len(times)

    drive(ours(50, 100), 50, 5, 100)  # loads the libraries
    print("CPU milliseconds for next_task plus record. The mean counts the refused requests too.")
    print(f"{'':10}{'tasks':>9}{'workers':>9}{'answers':>9}", *(f"{x:>11}" for x in ("median", "99%", "most", "mean")))
    show("peachpick", ours(100_000, 200_000), 100_000, 5_000, 200_000)
    small = 1_000, 50, 1_500
    mean = show("peachpick", ours(1_000, 1_500), *small)
    if model := potato_model():
        print(f"Potato takes {show('potato', Potato(model, range(1_000)), *small) / mean:.0f} times as long an answer.")
    else:
        print("Potato is not installed: see this file's docstring.")


if __name__ == "__main__":
    main()
