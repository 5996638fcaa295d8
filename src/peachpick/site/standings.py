"""Workers and tasks as the owner sees them: the stored facts beside what the answers say."""

from typing import TYPE_CHECKING, Any

import polars as pl
from sqlalchemy import select

from peachpick.data.campaign_folder import ONLY_QUESTION
from peachpick.site.site import Site
from peachpick.site.store import schema
from peachpick.site.store.records import Worker

if TYPE_CHECKING:
    from peachpick.aggregation.result import Result


def all_workers(site: Site) -> list[Worker]:
    with site.desk.database.reading() as connection:
        rows = connection.execute(select(schema.workers).order_by(schema.workers.c.arrived_at))
        return [Worker(**row._asdict()) for row in rows]


def state_of(worker: Worker) -> str:
    if worker.standing == "blocked":
        return "blocked"
    if worker.exit:
        return {"done": "finished"}.get(worker.exit, worker.exit.replace("_", " "))
    if not worker.admitted:
        return "invited" if worker.source == "invitation" else "not started"
    return "away" if worker.reserved_until is None else "working"


def skills(result: "Result | None") -> dict[str, dict[str, Any]]:
    return {} if result is None else {row["worker"]: row for row in result.tables.workers.iter_rows(named=True)}


def worker_rows(workers: list[Worker], result: "Result | None") -> list[dict[str, Any]]:
    known = skills(result)
    return [{"worker": worker, "state": state_of(worker), "skill": known.get(worker.id, {})} for worker in workers]


def disputed(site: Site, result: "Result | None", most: int) -> tuple[int, list[dict[str, Any]]]:
    """How many questions without a truth have answers that differ, and the least certain of them."""
    if result is None:
        return 0, []
    key, (answers, tasks, _) = result.history.key, result.history.tables
    split = answers.group_by(key).agg(pl.col("label").n_unique()).filter(pl.col("label") > 1)
    table = result.tables.labels.join(split, on=key, how="semi")
    table = table.join(tasks.filter(pl.col("truth").is_null()), on=key, how="semi")
    rows = table.sort("confidence", *key, nulls_last=True).head(most).to_dicts()
    for row in rows:
        row["text"] = site.desk.tasks[row["task"]].text or ""
        row["question"] = None if row.get("question") == ONLY_QUESTION else row.get("question")
    return len(table), rows
