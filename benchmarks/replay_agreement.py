"""The lab's replays of the default policy beside an independent market's, on real answers.

python -m benchmarks.replay_agreement [SET...]

Both sides are means of a few random runs, so they agree when their gap lies within the 95% interval of a gap.
"""

import sys

import peachpick as pp
from benchmarks.real_data import DATA, STANDING, require


def main(names=STANDING):
    require()
    import campaign as referee
    import market
    import sets

    ways = {
        "rounds 2": (market.rounds, "rounds", 2, 5, 0),
        "once 3": (market.visits, "once", 3, 20, market.VISIT_FEE),
    }
    print(f"{'':14}{'market':>10}{'referee':>9}{'lab':>7}{'low':>7}{'high':>7}{'inside':>8}{'agree':>7}")
    for name in names:
        answers, truth = sets.disguise(*sets.load(name))
        for way, (sell, arrival, budget, runs, fee) in ways.items():
            if fee and name not in sets.baselines("recruited"):
                continue
            theirs = referee.accuracy(sell, answers, truth, budget, runs, visit_fee=fee)
            found = pp.replay(DATA / name, "auto", budgets=budget, arrival=arrival, visit_fee=fee, runs=runs)
            ours, low, high = found.curve.select("accuracy", "low", "high").row(0)
            inside, agree = (abs(theirs - ours) <= (high - ours) * factor for factor in (1, 2**0.5))
            print(
                f"{name:14}{way:>10}{theirs:9.3f}{ours:7.3f}{low:7.3f}{high:7.3f}{inside!s:>8}{agree!s:>7}", flush=True
            )


if __name__ == "__main__":
    main(sys.argv[1:] or STANDING)
