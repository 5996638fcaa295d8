"""Label Studio's JSON, JSON-MIN and CSV."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import polars as pl

from peachpick.data.coding import distinct_of
from peachpick.data.columns import ROW, left_open, listing, named, squeeze
from peachpick.data.draft import Chosen, Draft
from peachpick.data.grid import UNNAMED
from peachpick.data.guessing import FEW
from peachpick.data.kinds import NO_PARTS
from peachpick.data.platforms.export import Export, varying
from peachpick.data.records import Record, as_text, objects, text_column, text_table

OUR_ID = "peachpick_task"  # a field of the tasks that we write, by which they are known when they come back
_OWN = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement", "history")
_RESULT = r"""^\s*(\[\s*)?\{.*["'](\w*labels|choices|rating|taxonomy|number|selected|original_width)["']\s*:"""
_ANSWER_NAME = re.compile(r"(.*(label|sentiment|choice|categor|class|intent|answer|emotion|topic|transcription).*)")


def holds_tasks(records: Sequence[Record]) -> bool:
    tasks = map(_as_task, records[:100])
    return any("data" in task and ("annotations" in task or "completions" in task) for task in tasks)


def _as_task(record: Record) -> Record:
    """Label Studio's cloud storage holds annotations, each with its task inside."""
    inside = "result" in record and isinstance(record.get("task"), dict)
    return record["task"] | {"annotations": [record]} if inside else record


def read_tasks(name: str, records: Sequence[Record], chosen: Chosen) -> Draft:
    """The full JSON: tasks that hold annotations, which hold results. Drafts and predictions are left alone."""
    records = list(map(_as_task, records))
    results: defaultdict[str, dict[int, list[Any]]] = defaultdict(dict)
    controls: dict[str, Record] = {}
    annotations: list[Record] = []
    numbers: list[int] = []
    drafts = 0
    for number, task in enumerate(records, 1):
        where = f"{name}, task {number}"
        drafts += len(objects(where, task, "drafts"))
        for annotation in objects(where, task, "annotations") or objects(where, task, "completions") or [{}]:
            for result in objects(where, annotation, "result") if not _is_cancelled(annotation) else ():
                title = unicodedata.normalize("NFC", str(result.get("from_name") or f"{result.get('type')}s").strip())
                results[title].setdefault(len(numbers), []).append(result.get("value", result))
                controls[title] = result
            numbers.append(number)
            annotations.append(annotation)
    table = pl.DataFrame(
        {
            ROW: pl.Series(numbers, dtype=pl.UInt32),
            "id": text_column([task.get("id", number) for number, task in enumerate(records, 1)]).gather(
                pl.Series(numbers) - 1
            ),
            "annotator": text_column(list(map(_author, annotations))),
        }
        | {field: text_column([one.get(field) for one in annotations]) for field in ("created_at", "lead_time")}
    )
    export = Export("Label Studio", name, table, chosen)
    data = text_table(name, [task["data"] if isinstance(task.get("data"), dict) else {} for task in records])
    export.inputs = {cells.name: cells.gather(table[ROW] - 1) for cells in data.drop(ROW)}
    for title, given in results.items():
        values = list(map(given.get, range(len(table))))
        spellings = pl.Series(list(map(repr, values)), dtype=pl.String)  # so that each distinct answer is read once
        distinct = [values[place] for place in spellings.arg_unique()]
        if question := export.ask_values(title, distinct, distinct_of(spellings)[1]):
            target, control = (as_text(controls[title].get(field)) for field in ("to_name", "type"))
            question.traits |= {"from_name": title, "to_name": target, "control": control}
    export.draft.set_aside["draft"] += drafts
    if not results:
        export.ask("label", export.blank())
    gold = pl.Series([one.get("ground_truth") is True for one in annotations])
    return _finish(export, pl.Series(list(map(_is_cancelled, annotations))), gold)


def _is_cancelled(annotation: Record) -> bool:
    return bool(annotation.get("was_cancelled") or annotation.get("skipped"))


def _author(annotation: Record) -> Any:
    who = annotation.get("completed_by")
    if isinstance(who, dict):
        who = who.get("email") or who.get("id")
    return who if who is not None or not annotation else 1


def recognises(columns: Sequence[str]) -> bool:
    return bool(named("annotator", columns) and named("annotation_id", columns) and named("id", columns)) or (
        {"annotator", "lead_time", "id"} <= set(columns)
    )


def read(name: str, table: pl.DataFrame, chosen: Chosen) -> Draft:
    """JSON-MIN and CSV: one flat row an annotation, with nothing to tell its inputs from its answers."""
    export = Export("Label Studio", name, table, chosen)
    own = {named(column, export.columns) for column in _OWN}
    free = [column for column in export.columns if column not in own and not column.startswith(UNNAMED)]
    questions = _answer_columns(export, free)
    for column in questions:
        if question := export.ask(column, export.text(column)):
            question.traits["from_name"] = column
            if export.text(column).str.contains("""["']taxonomy["']""").any():  # several paths look like ticks
                question.traits["control"] = "taxonomy"
    export.inputs = {column: export.text(column) for column in free if column not in questions}
    nothing = export.blank().is_not_null()
    return _finish(export, nothing, nothing)


def _answer_columns(export: Export, free: Sequence[str]) -> list[str]:
    columns = export.columns
    if "id" in columns and "annotator" in columns:
        # Untouched JSON-MIN has the inputs, the id, the answers, and then these three.
        end = columns.index("annotator")
        between = [column for column in columns[columns.index("id") : end] if column in free]
        if between and columns.index("id") and columns[end : end + 3] == list(_OWN[1:4]):
            late = [column for column in columns[end:] if column in free]  # answers that the first row lacks
            return between + late
    sure = [column for column in free if export.text(column).str.contains(f"(?s){_RESULT}").any()]
    shares = varying(export.table, export.text("id"), [column for column in free if column not in sure])
    sure += [column for column, share in shares.items() if share]
    if export.chosen.labels:
        return sure + [column for label in export.chosen.labels if (column := named(label, free)) not in (None, *sure)]  # type: ignore[misc]
    unanswered = export.text("annotator").is_null()
    open_columns = [x for x in free if x not in sure and x != OUR_ID and not export.text(x).filter(unanswered).count()]
    overlap = export.text("id").is_duplicated().sum()
    if sure and overlap >= 2 * FEW:
        return sorted(sure)  # with so many tasks done twice, any other question would have shown a disagreement
    possible = sorted(column for column in open_columns if _could_be_choices(export.text(column)))
    likely = [column for column in possible if _ANSWER_NAME.fullmatch(squeeze(column))]
    guess = likely if len(likely) == 1 else [] if sure else possible
    if not sure and len(guess) != 1:
        guess = [x for x in open_columns if _ANSWER_NAME.fullmatch(squeeze(x))] if not possible else []
        if len(guess) != 1:
            raise left_open(export.name, "label", possible or sorted(open_columns))
    if others := [column for column in possible if column not in guess]:
        export.draft.notes.append(
            f"{export.name} does not say which columns are answers. Took {listing(sorted(sure + guess))}; "
            f"the other candidates are {listing(others)}. Choose with --label."
        )
    return sorted(sure + guess)


def _could_be_choices(cells: pl.Series) -> bool:
    """Choices are a few short words, and few annotations lack them."""
    values = cells.drop_nulls().unique()
    few = 0 < len(values) <= max(2.5 * FEW, len(cells) / 20) and cells.count() >= len(cells) / 4
    if not few or values.str.contains(r"^.{80}|://|^/data/|^[\d\s/:.-]{8,}$").any():
        return False
    return len(values) < cells.count() or not values.str.contains(r"\s.*\s|\.\w+$").any()


def _finish(export: Export, cancelled: pl.Series, gold: pl.Series) -> Draft:
    worker = export.find("annotator")
    assert worker is not None
    for question in export.questions.values():
        if question.kind in ("spans", "boxes"):  # to mark nothing is an answer, and leaves no result
            question.labels = question.labels.set(question.labels.is_null() & worker.is_not_null(), NO_PARTS)
    if gold.any() and not (worker.is_not_null() & ~gold & ~cancelled).any():
        export.draft.notes.append(f"{export.name} marks every annotation as ground truth, so all were read as answers.")
        gold = gold & False
    task = export.find("id")
    if OUR_ID in export.inputs and task is not None:
        task = export.inputs.pop(OUR_ID).fill_null(task.cast(pl.String))
    draft = export.finish(
        task,
        worker,
        skipped={"skipped": cancelled},
        gold=gold,
        seconds=export.find("lead_time"),
        submitted_at=export.time(export.text("created_at")),
    )
    draft.local_workers = True
    return draft
