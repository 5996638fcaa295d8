"""How far the money will go: which gain the last answer that it can buy will have."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from peachpick.campaign.ledger import Ledger
from peachpick.campaign.recruiting import USUAL_VISIT
from peachpick.data.arrays import Ints

if TYPE_CHECKING:
    from peachpick.campaign.online.beliefs import Beliefs

LEAST_GAIN = 0.0005  # an answer that adds less to its task's chance of being right is not bought at any budget
DECAY = 0.6  # of the gain, from one answer to a task to the next
STEPS = 8
ERROR_LEFT = 0.75  # after one more answer to every task
SAMPLE = 1024


@dataclass(frozen=True)
class Outlook:
    wanted: float  # answers that are worth buying, if the budget were no limit
    coming: float  # those that it allows
    unanswered: int  # tasks with no answer and no hold
    last_gain: float  # of the last of them, from the usual worker
    mean_gain: float
    visit: float  # tasks


def look_ahead(ledger: Ledger, beliefs: "Beliefs", order: Ints, gold: np.ndarray, target: float | None) -> Outlook:
    """Rank the next few answers to each task of a sample. `order` is the tasks, shuffled."""
    gains = beliefs.gains(order[:SAMPLE])
    if gains.max(initial=0) <= LEAST_GAIN:
        gains = beliefs.gains(order)
    ladder = (gains[gains > LEAST_GAIN, None] * DECAY ** np.arange(STEPS)).ravel()
    ladder = np.sort(ladder[ladder > LEAST_GAIN])[::-1]
    scale = len(order) / max(len(gains), 1)
    wanted = len(ladder) * scale
    empty = (ledger.answers == 0) & ~gold
    if target is not None and target < 1:
        excess = max((1 - beliefs.expected_accuracy()) / (1 - target), 1)
        wanted = min(wanted, 1 + beliefs.n_open * math.log(excess) / -math.log(ERROR_LEFT))
    wanted = max(wanted, int(empty.sum()))
    visit = (ledger.n_answers + USUAL_VISIT) / (ledger.n_visits + 1)
    coming = max(min(wanted, ledger.free / (1 + ledger.visit_fee / visit)), 0)
    bought = ladder[: math.ceil(coming / max(scale, 1))]
    return Outlook(
        wanted=wanted,
        coming=coming,
        unanswered=int((empty & (ledger.holds == 0)).sum()),
        last_gain=float(bought[-1]) if len(bought) else LEAST_GAIN,
        mean_gain=float(bought.mean()) if len(bought) else 0.0,
        visit=visit,
    )
