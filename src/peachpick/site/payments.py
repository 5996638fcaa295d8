"""What each worker has earned, and the files that Prolific takes."""

from collections.abc import Iterable
from decimal import ROUND_DOWN, Decimal
from typing import NamedTuple

import polars as pl

from peachpick.site.settings import Budget
from peachpick.site.store.records import Worker


class Pay(NamedTuple):
    answers: int
    visit_fee: Decimal
    bonus: Decimal
    total: Decimal


def pay_of(worker: Worker, budget: Budget) -> Pay:
    """The fee for any visit that she consented to, however it ended, and the rate for every task she answered."""
    # Parts of a penny cannot be paid, and rounding them up could pass the budget.
    fee, bonus = (
        amount.quantize(Decimal("0.01"), ROUND_DOWN)
        for amount in (budget.per_visit * worker.admitted, budget.per_answer * worker.answered)
    )
    return Pay(worker.answered, fee, bonus, fee + bonus)


def payments(workers: Iterable[Worker], budget: Budget) -> pl.DataFrame:
    rows = [
        (one.id, one.submission, one.exit or "unfinished", one.reason, *map(str, pay_of(one, budget)), budget.currency)
        for one in workers
        if one.admitted or one.exit
    ]
    columns = ["worker", "submission", "exit", "reason", *Pay._fields, "currency"]
    return pl.DataFrame(rows, dict.fromkeys(columns, pl.String), orient="row")


def bonus_file(workers: Iterable[Worker], budget: Budget) -> str:
    """Lines of `id,amount` in whole units of the currency. The visit's fee is the study's reward, so is not in it."""
    bonuses = ((worker.id, pay_of(worker, budget).bonus) for worker in workers if worker.source == "prolific")
    return "".join(f"{worker},{bonus}\n" for worker, bonus in bonuses if bonus)
