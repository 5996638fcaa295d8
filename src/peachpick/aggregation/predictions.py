"""A classifier's or a language model's predictions, checked and matched to the tasks."""

from dataclasses import replace

import numpy as np
import polars as pl

from peachpick.aggregation.batch import Batch
from peachpick.aggregation.crowd.fit import WorkerPrior
from peachpick.data.coding import ABSENT, rows_in
from peachpick.data.frames import Table, to_polars
from peachpick.data.history import History
from peachpick.data.kinds import KINDS
from peachpick.errors import InputError


def read_predictions(source: Table, history: History) -> pl.DataFrame:
    """Return row (of the tasks), label and confidence. A task may have a row for each of its options."""
    table, key, tasks = to_polars(source, "predictions"), history.key, history.tables.tasks
    for column in [*key, "label"]:
        if column not in table.columns:
            raise InputError(f"The predictions have no column {column!r}. They need: {', '.join(key)}, label.")
    stated = pl.col("confidence") if "confidence" in table.columns else pl.lit(None, pl.Float64)
    whole = table["label"].dtype.is_float() and history.tables.answers["label"].dtype.is_integer()
    label = pl.col("label").cast(pl.Int64, strict=False) if whole else pl.col("label")  # pandas pads ints with NaN
    table = table.select(
        pl.col(key).cast(pl.String),
        label.cast(pl.String).str.strip_chars().replace("", None),
        confidence=pl.when(stated.is_null()).then(1.0).otherwise(stated.cast(pl.Float64, strict=False)),
    ).drop_nulls("label")
    for task in table.filter(~pl.col("confidence").is_between(0, 1).fill_null(False))["task"].head(1):
        raise InputError(f"The prediction for task {task!r} has a confidence that is not a number from 0 to 1.")
    table = table.with_columns(row=rows_in(tasks.select(pl.col(key).cast(pl.String)), table, key))
    table = table.filter(pl.col("row") != ABSENT)
    if table.is_empty():
        raise InputError("None of the predictions is for one of these tasks. Check their task column.")
    table = table.with_columns(kind=tasks["kind"].gather(table["row"]))
    for task, kind, cell in table.unique(["kind", "label"], maintain_order=True)["task", "kind", "label"].iter_rows():
        try:
            KINDS[kind].parse(cell)
        except ValueError as error:
            raise InputError(f"The prediction for task {task!r} cannot be read: {error}.") from error
    return table.group_by("row", "label").agg(pl.col("confidence").max()).sort("row", "confidence", "label")


def with_predictions(batch: Batch, predicted: pl.DataFrame) -> Batch:
    """Add the predictions as the answers of one more worker, of whom nothing is known."""
    predicted = predicted.filter(np.isin(predicted["row"], batch.task_rows))
    if batch.name != "choice" or batch.method != "auto":  # only the default model takes a whole distribution
        predicted = predicted.unique("row", keep="last", maintain_order=True)
    prior = batch.prior and WorkerPrior(np.r_[batch.prior.accuracy, 0.5], np.r_[batch.prior.strength, 0.0])
    return replace(
        batch,
        task=np.r_[batch.task, np.searchsorted(batch.task_rows, predicted["row"]).astype(np.int32)],
        worker=np.r_[batch.worker, np.full(len(predicted), batch.n_workers, np.int32)],
        label=pl.concat([batch.label, predicted["label"]]),
        n_workers=batch.n_workers + 1,
        sureness=predicted["confidence"].to_numpy(),
        prior=prior,
    )
