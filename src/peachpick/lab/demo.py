"""The main job on the synthetic example: learn from the past, pick workers, and compare with picking at random."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from peachpick.aggregation.aggregate import aggregate
from peachpick.data.reading import read
from peachpick.lab.example import Example
from peachpick.selection.learn import learn
from peachpick.selection.model import Model

PICKED = 3
RANDOM_SIZES, RANDOM_DRAWS = (3, 6, 12), 20


@dataclass(frozen=True)
class Demo:
    model: Model
    picked: pl.DataFrame
    labels: pl.DataFrame  # text, label, confidence
    comparison: pl.DataFrame  # workers, answers_bought, accuracy


def demo(made: Example, seed: int = 0) -> Demo:
    on_offer = read(made.new_answers)

    def labels_by(workers: pl.Series) -> pl.DataFrame:
        bought = on_offer.tables.answers.filter(pl.col("worker").is_in(workers.implode()))
        return aggregate(on_offer.with_tables(answers=bought, workers=workers.to_frame()), seed=seed).tables.labels

    def accuracy(labels: pl.DataFrame) -> float:
        return float(labels.join(made.new_truth, on="task").select((pl.col("label") == pl.col("truth")).mean()).item())

    model = learn(made.past, seed=seed)
    picked = model.select(made.new_tasks, made.workers, k=PICKED)
    labels, tasks = labels_by(picked["worker"]), len(made.new_tasks)
    rows = [(f"{PICKED} picked by Peachpick", PICKED * tasks, accuracy(labels))]
    for size in RANDOM_SIZES:
        draws = (made.workers["worker"].sample(size, seed=seed + draw) for draw in range(RANDOM_DRAWS))
        rows.append((f"{size} at random", size * tasks, float(np.mean([accuracy(labels_by(x)) for x in draws]))))
    return Demo(
        model,
        picked,
        made.new_tasks.join(labels, on="task", maintain_order="left").select("text", "label", "confidence"),
        pl.DataFrame(rows, ["workers", "answers_bought", "accuracy"], orient="row"),
    )
