"""A hidden Markov model of the true states of a text's words, with a model of each worker's marking.

What a worker says of a word depends on its true state and on whether she marked the word before (after Simpson and
Gurevych 2019, "A Bayesian approach for sequence tagging with crowds"). So one long passage counts as a few decisions
and not as one for each word. How the same word is tagged in other places is one more witness.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from peachpick.aggregation import raykar
from peachpick.aggregation.coded import UNKNOWN, Coded
from peachpick.data.arrays import Floats, Ints

ROUNDS = 15
CROWD_STRENGTH = 3.0  # in words' worth: how far a worker's habits are drawn toward the crowd's
WORD_STRENGTHS = (2.0, 8.0, 32.0, 1000.0)  # how far a spelling's tags are drawn toward those of all words
LONGEST = 1000  # a longer text is cut here, since all texts are swept together one word at a time


@dataclass(frozen=True)
class Chain:
    belief: Floats  # (words, states)
    evidence: Floats  # (words, states) log-likelihood
    said: Floats  # (habits, states) log-likelihood of one worker's word
    habit: Ints  # (answers,)
    first: Floats  # (states,) at the start of a text
    moves: Floats  # (states, states)

    def without_each(self, coded: Coded, place: Ints) -> Floats:
        """(answers, states) the belief in each word when the worker who marked it is left out."""
        return sweep(self.evidence[coded.task] - self.said[self.habit], place, self.first, self.moves)[0]


def fit(coded: Coded, place: Ints, word: Ints, iterations: int = ROUNDS) -> Chain:
    """The coded tasks are words, and a worker's answers to a text are consecutive. State 0 is unmarked.

    `place` is each word's position in its text, and `word` the number of its spelling, or UNKNOWN.
    """
    states, n = coded.width, coded.n_tasks
    after_mark = (np.roll(coded.label, 1) > 0) & (place[coded.task] > 0)
    habit = (coded.worker.astype(np.int64) * 2 + after_mark) * states + coded.label
    links = csr_array((np.ones(len(habit)), (coded.task, habit)), shape=(n, coded.n_workers * 2 * states))
    belief = raykar.fit(coded, iterations=30).posterior.astype(float)
    gold = np.flatnonzero(coded.truth != UNKNOWN)
    # Learned once, word by word: refitted in the loop, it would feed on itself and drift toward the texts' topics.
    spelling = _by_spelling(belief, word)
    inner = np.flatnonzero(place > 0)
    moves = belief[inner - 1].T @ belief[inner]

    for _ in range(iterations):
        counts = (links.T @ belief).reshape(coded.n_workers, 2, states, states)  # worker, after a mark, said, truth
        crowd = counts.sum(axis=0) + (1 + 4 * states * np.eye(states)) / states
        counts += CROWD_STRENGTH * crowd / crowd.sum(axis=1, keepdims=True)
        said = np.log(counts / counts.sum(axis=2, keepdims=True)).reshape(-1, states)
        evidence = links @ said + spelling
        evidence[gold] = np.where(np.eye(states)[coded.truth[gold]], 0, -200)
        chances = (moves + 1) / (moves + 1).sum(axis=1, keepdims=True)
        first = (belief[place == 0].sum(axis=0) + 1) / ((place == 0).sum() + states)
        belief, moves = sweep(evidence, place, first, chances)
    return Chain(belief, evidence, said, habit, first, chances)


def _by_spelling(belief: Floats, word: Ints) -> Floats:
    """(words, states) the evidence of each word's tags in other places, trusted as far as they foretell its own."""
    usual = (belief.sum(axis=0) + 1) / (len(belief) + belief.shape[1])
    totals = np.stack([np.bincount(word - UNKNOWN, state) for state in belief.T], axis=1)
    elsewhere = (totals[word - UNKNOWN] - belief).clip(0) * (word != UNKNOWN)[:, None]
    seen = elsewhere.sum(axis=1, keepdims=True)
    ratios = (np.log((elsewhere / usual + strength) / (seen + strength)) for strength in WORD_STRENGTHS)
    return max(ratios, key=lambda ratio: (belief * ratio).sum().round(6))


def sweep(evidence: Floats, place: Ints, first: Floats, moves: Floats) -> tuple[Floats, Floats]:
    """Forward-backward over all texts at once: each word's belief, and the expected count of each move."""
    place = place % LONGEST
    order = np.argsort(place, kind="stable")
    steps = np.split(order, np.bincount(place, minlength=1).cumsum()[:-1])
    likely = np.exp(evidence - evidence.max(axis=1, keepdims=True)) + 1e-100
    forward, backward = likely.copy(), np.ones_like(likely)
    forward[steps[0]] *= first
    forward[steps[0]] /= forward[steps[0]].sum(axis=1, keepdims=True)
    for at in steps[1:]:
        reached = forward[at - 1] @ moves * likely[at]
        total = reached.sum(axis=1, keepdims=True)
        forward[at] = reached / total
        likely[at] /= total
    for at in steps[:0:-1]:
        backward[at - 1] = (likely[at] * backward[at]) @ moves.T
    inner = order[len(steps[0]) :]
    return forward * backward, moves * (forward[inner - 1].T @ (likely * backward)[inner])
