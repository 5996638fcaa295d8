"""Whether a campaign that stops at `target=` has reached it, on real answers in the referee's standing market.

Each set's target is the accuracy of four answers a task. The budget, eight a task, is only a backstop.
"""

from statistics import mean

import peachpick as pp
from benchmarks.real_data import require

RUNS = 3
BACKSTOP = 8


def main():
    require()
    import market
    import sets

    def stop(name, target):
        def start(tasks, options, budget, seed):
            return pp.Campaign(tasks, options=options, budget=budget, target=target, seed=seed)

        answers, truth = sets.disguise(*sets.load(name))
        runs = [market.rounds(answers, truth, start, BACKSTOP, seed) for seed in range(RUNS)]
        accuracy, spent = map(mean, zip(*runs, strict=True))
        gap = accuracy - target
        return {"target": target, "accuracy": accuracy, "gap": gap, "size of gap": abs(gap), "answers": spent}

    sets.show((name, stop(name, peers["fixed 4"])) for name, peers in sets.baselines("standing").items())


if __name__ == "__main__":
    main()
