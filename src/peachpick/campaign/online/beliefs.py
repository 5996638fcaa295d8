"""What the answers so far say of each question and worker: a cache of the ledger, which catches up when asked."""

import math
from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from peachpick.campaign.catalog import Form
from peachpick.campaign.ledger import Ledger, Worker
from peachpick.campaign.online import layout, worth
from peachpick.campaign.online.layout import HARD_REACH, LEAST_SCORE, MOST_OPTIONS, NONE, PEERS, SKILLS, USUAL_HARD
from peachpick.campaign.online.sweep import learn_crowd, sweep, take_in
from peachpick.campaign.online.workers import begin
from peachpick.campaign.priors import Priors
from peachpick.data.arrays import Floats, Ints
from peachpick.data.kinds import ONE_OPTION

if TYPE_CHECKING:
    from peachpick.selection.model import Model

SWEEP_ROWS = 40.0  # revisited for each new answer
MOST_RECORD = 100  # a past job counts for at most so many answers, since this one is another
GRADED_STEEPNESS = 3.0  # a graded gain rises faster with skill, since the best answer all but replaces the others
SHARED_QUESTIONS = 20  # an option set that so many share shows each worker's habits
MOST_COLUMNS = 128
BULK = 20  # more new rows than this are fitted together
FIT_ROWS, FIT_SWEEPS = 2_000_000, (3, 20)
NO_TASKS = np.zeros(0, np.int64)
SET_ASIDE_LAPSE = 0.8


class Offer(NamedTuple):
    task: int  # NONE if she may take none
    worth: float
    rank: float  # by which offers are compared
    usual: float  # the task's gain from the usual worker


def _options(form: Form) -> int:
    return len(form.options) if form.kind in ONE_OPTION and len(form.options) <= MOST_OPTIONS else 0


def _grown(array: np.ndarray, size: int) -> np.ndarray:
    if size <= len(array):
        return array
    larger = np.zeros((max(size, len(array) * 3 // 2), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


class Beliefs:
    def __init__(self, ledger: Ledger, model: "Model | None") -> None:
        self._ledger = ledger
        self._priors = None if model is None else Priors(ledger, model)
        self._start()

    def _start(self) -> None:
        catalog = self._ledger.catalog
        self._truth = catalog.truth
        shared = {form: n for form, n in Counter(catalog.forms).most_common() if n >= SHARED_QUESTIONS}
        starts: dict[Form, int] = {}
        columns: list[tuple[int, ...]] = []
        for form in shared:
            if 0 < _options(form) <= MOST_COLUMNS - len(columns):
                starts[form] = len(columns)
                columns += [(len(columns), _options(form), 0, 0, 0, 0, 0)] * _options(form)
        self.columns = np.array(columns, layout.COLUMN)
        sizes = {form: _options(form) for form in catalog.known_forms.values()}
        self._graded = {form for form, size in sizes.items() if not size}
        self.questions = np.zeros(len(catalog.forms), layout.QUESTION)
        self.questions["options"] = [sizes[form] for form in catalog.forms]
        self.questions["column"] = [starts.get(form, NONE) for form in catalog.forms]
        self.questions["truth"] = [
            NONE if truth is None else form.codes.get(truth, 0)
            for form, truth in zip(catalog.forms, catalog.truth, strict=True)
        ]
        self.questions["last"] = NONE
        self.unanswered = {at for at, truth in enumerate(catalog.truth) if truth is None}
        self.n_open = len(self.unanswered)
        self.chances = np.zeros((len(self.questions), 2, max(sizes.values())))
        self.first = np.array(catalog.first)
        self.rows, self.workers = np.zeros(64, layout.ROW), np.zeros(16, layout.WORKER)
        self.habits = np.zeros((len(self.workers), len(columns)))  # her guesses at each column's option
        self.crowds = np.zeros(1, layout.CROWD)
        self._n_rows = self._n_workers = 0
        self._latest: dict[int, list[int]] = {}  # a graded question's newest rows
        options = self.questions["options"]
        self._luck = float(np.where(options > 0, 1 / np.maximum(options, 1), LEAST_SCORE).mean())
        self._choices = float((options > 0).mean())
        learn_crowd(self.crowds, self.columns)
        sweep(*self.arrays, math.inf)

    @property
    def arrays(self) -> tuple[np.ndarray, ...]:
        return self.rows, self.questions, self.chances, self.workers, self.habits, self.columns, self.crowds

    def catch_up(self) -> None:
        ledger = self._ledger
        if self._truth is not ledger.catalog.truth:
            self._start()
        if self._n_workers < len(ledger.workers) or self._priors is not None:
            self._meet_workers()
        start, end = self._n_rows, len(ledger.row_label)
        if start == end:
            return
        self._write_rows(start, end)
        bulk = end - start > max(BULK, start)
        take_in(*self.arrays, end, bulk)
        if not bulk:
            sweep(*self.arrays, SWEEP_ROWS * (end - start))
            return
        for _ in range(int(np.clip(FIT_ROWS / end, *FIT_SWEEPS))):
            sweep(*self.arrays, math.inf)

    def _meet_workers(self) -> None:
        changed = [] if self._priors is None else self._priors.update()
        start, end = self._n_workers, len(self._ledger.workers)
        if start == end and not changed:
            return
        self.workers, self.habits = _grown(self.workers, end + 1), _grown(self.habits, end + 1)
        # The row after the last stands for a new recruit.
        self.workers["last"][start : end + 1], self.workers["known"][start : end + 1] = NONE, 1
        self._n_workers = self.crowds["workers"][0] = end
        for number in {*range(start, end), *changed}:
            if self._priors is not None:
                self.workers["known"][number] = self._known(
                    self._priors.accuracy[number], self._priors.strength[number]
                )
            if not self.workers["rows"][number]:
                begin(self.workers, number, self.crowds)

    def _known(self, accuracy: float, strength: float) -> np.ndarray:
        """The likelihood of each skill, from a record of so many answers."""
        hard = USUAL_HARD * self._choices
        right = self._luck + (1 - self._luck) * ((1 - hard) * SKILLS + hard * HARD_REACH * SKILLS**2)
        right = right.clip(0.01, 0.99)
        strength = 1 / (1 / max(strength, 1e-9) + 1 / MOST_RECORD)
        log = strength * (accuracy * np.log(right) + (1 - accuracy) * np.log(1 - right))
        return np.exp(log - log.max()) + 1e-4

    def _write_rows(self, start: int, end: int) -> None:
        ledger, forms = self._ledger, self._ledger.catalog.forms
        self.rows, self._n_rows = _grown(self.rows, end), end
        rows, questions, labels = self.rows[start:end], ledger.row_question[start:end], ledger.row_label[start:end]
        self.unanswered.difference_update(questions)
        rows["question"], rows["worker"] = questions, ledger.row_worker[start:end]
        rows["label"] = [forms[at].codes.get(label, 0) for at, label in zip(questions, labels, strict=True)]
        rows["log_seconds"] = np.log(np.add(ledger.row_seconds[start:end], 0.1))
        for row, (at, label) in enumerate(zip(questions, labels, strict=True) if self._graded else (), start):
            if forms[at] in self._graded:
                truth, latest = self._truth[at], self._latest.get(at, [])
                others = [ledger.row_label[other] for other in latest] if truth is None else [truth]
                self.rows["peer_scores"][row, : len(others)] = [forms[at].score(label, other) for other in others]
                self._latest[at] = [row, *latest][:PEERS]

    def expected_accuracy(self) -> float:
        self.catch_up()
        return min(float(self.crowds["accuracy"][0]) / self.n_open, 1.0) if self.n_open else 1.0

    def reached(self, target: float) -> bool:
        """Whether the expected accuracy meets the target, and every question has a label."""
        return self.expected_accuracy() >= target and not self.unanswered

    def gains(self, tasks: Ints) -> Floats:
        """The gain of each task from the usual worker."""
        self.catch_up()
        return worth.gains(self.questions, self.chances, self.columns, self.crowds, self.first, tasks)

    def offer(
        self,
        worker: Worker | None,
        tasks: Ints,
        stake: float,
        others_stake: float,
        last_gain: float,
        cover: float,
        cover_first: bool,
    ) -> Offer:
        """The worthiest of these tasks from her, or with None from a new recruit. See `worth.best_task`."""
        number, barred = self._n_workers if worker is None else worker.number, NO_TASKS
        if worker is None:
            begin(self.workers, number, self.crowds)
        elif worker.holds or worker.gave_back:
            barred = np.array([*worker.holds, *worker.gave_back], np.int64)
        steepness = GRADED_STEEPNESS + (1 - GRADED_STEEPNESS) * self._choices
        terms = steepness * stake, float(others_stake), last_gain, cover, cover_first
        return Offer(*worth.best_task(*self.arrays, self.first, self._ledger.holds, number, tasks, barred, *terms))

    def chances_of_guessing(self, worker: int) -> tuple[float, float]:
        """The chance that she has lapsed, and that she never had a third of the usual skill."""
        return worth.chances_of_guessing(self.workers, worker, self.crowds)

    def lapses(self) -> list[tuple[Worker, int]]:
        """The answers that were very likely given in a lapse, where the question has another that was not."""
        rows = self.rows[: self._n_rows]
        lapsed = rows["lapsed"] > SET_ASIDE_LAPSE
        sound = np.bincount(rows["question"][~lapsed], minlength=len(self.questions)) > 0
        rows = rows[lapsed & sound[rows["question"]]]
        tasks = self.first.searchsorted(rows["question"], side="right") - 1
        pairs = dict.fromkeys(zip(rows["worker"].tolist(), tasks.tolist(), strict=True))
        return [(self._ledger.workers[worker], task) for worker, task in pairs]
