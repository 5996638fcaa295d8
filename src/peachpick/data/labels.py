"""Give every task a kind, and every answer and truth its one spelling."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl

from peachpick.data.coding import coded, rows_in
from peachpick.data.columns import listing
from peachpick.data.draft import Draft
from peachpick.data.guessing import guess_kind
from peachpick.data.kinds import KINDS, NO_PARTS, ONE_OPTION, join, split
from peachpick.data.spellings import fold, usual_spellings
from peachpick.data.values import MISSING, Unreadable, as_type, with_points
from peachpick.errors import InputError

EMPTY, OUTSIDE, MALFORMED, GAP = "empty", "outside the options", "malformed", "marked as missing"
_GAPS = set(MISSING) - {"", NO_PARTS}
_SCHEME = "__scheme__"  # tasks with the same question, kind and options share a number


def _gaps_among(counts: Mapping[str, int]) -> set[str]:
    """`NA` and its like may be options among words. Among numbers, they stand for an empty cell."""
    gaps = {label for label in counts if label.strip().lower() in _GAPS}
    others = pl.Series([label for label in counts if label not in gaps] if gaps else [], dtype=pl.String)
    return gaps if len(others) and others.str.contains(r"^\s*(-?[\d.,]+|TRUE|FALSE)?\s*$").all() else set()


def _region_speller(kind: str, counts: Mapping[str, int]) -> Callable[[str], str]:
    """Spans and boxes end in their type, which is typed in as many ways as any label."""
    parse = cache(KINDS[kind].parse)
    types: Counter[str] = Counter()
    for cell, count in counts.items():
        with suppress(ValueError):
            for region in parse(cell):
                types[region[-1]] += count
    usual = usual_spellings(types)

    def retyped(region: Any) -> Any:
        return type(region)(*region[:-1], usual[region[-1]])

    return lambda cell: KINDS[kind].format(set(map(retyped, parse(cell))))


def _speller(kind: str, options: Sequence[str], counts: Mapping[str, int]) -> Callable[[str], str]:
    """A function from a cell to its spelling. It raises KeyError outside the options, ValueError if malformed."""
    parse, spell = KINDS[kind].parse, KINDS[kind].format
    if kind == "number":
        cells = with_points(pl.Series(list(counts), dtype=pl.String).str.strip_chars())
        pointed = dict(zip(counts, cells, strict=True))
        return lambda cell: spell(parse(pointed[cell]))
    if kind in ("spans", "boxes"):
        return _region_speller(kind, counts)
    if kind not in (*ONE_OPTION, "multiple"):
        return lambda cell: spell(parse(cell))
    if kind == "multiple" and not options:
        parts: Counter[str] = Counter()
        for cell, count in counts.items():
            parts.update(dict.fromkeys(parse(cell), count))
        counts = parts
    exact = dict.fromkeys(options or usual_spellings(counts).values())
    folded: dict[str, str] = {}

    def option(cell: str) -> str:
        if cell.strip() in exact:
            return cell.strip()
        if not folded:
            folded.update((fold(known), known) for known in reversed(exact))
        return folded[fold(cell)]

    if kind == "multiple":
        return lambda cell: NO_PARTS if fold(cell) == NO_PARTS else join(sorted(set(map(option, parse(cell)))))
    return option


def _numbered(answers: pl.DataFrame, tasks: pl.DataFrame, key: list[str]) -> tuple[pl.DataFrame, ...]:
    traits = [*key[1:], "kind", "options"]
    first, places = coded(tasks.select(traits).hash_rows())
    of_answers = pl.lit(places.gather(rows_in(tasks, answers, key)) if len(first) > 1 else 0).cast(pl.Int32)
    schemes = tasks.select(traits)[first].with_row_index(_SCHEME)
    return answers.with_columns(of_answers.alias(_SCHEME)), tasks.with_columns(places.alias(_SCHEME)), schemes


def _texts_of(answers: pl.DataFrame, scheme: int) -> pl.DataFrame:
    return answers.filter(pl.col(_SCHEME) == scheme).select("task", pl.col("label").cast(pl.String))


def _tally(table: pl.DataFrame, column: str, schemes: int) -> defaultdict[int, dict[str, int]]:
    """For each scheme, how often each cell of the column is given."""
    first, places = coded(table.select(_SCHEME, column).hash_rows() if schemes > 1 else table[column])
    rows, counts = table.select(_SCHEME, column)[first], np.bincount(places.to_numpy()).tolist()
    tally: defaultdict[int, dict[str, int]] = defaultdict(dict)
    for scheme, cell, count in zip(rows[_SCHEME], rows[column].cast(pl.String), counts, strict=True):
        if cell is not None:
            tally[scheme][cell] = count
    return tally


def _respelled(table: pl.DataFrame, column: str, changes: Mapping[tuple[int, str], str | None]) -> pl.Series:
    cells = table[column].cast(pl.String)
    if not changes:
        return cells
    schema = pl.Schema({_SCHEME: pl.Int32, column: pl.String, "new": pl.String, "changed": pl.Boolean})
    lookup = pl.DataFrame([(*old, new, True) for old, new in changes.items()], schema, orient="row")
    found = table.select(_SCHEME, cells).join(lookup, on=[_SCHEME, column], how="left", maintain_order="left")
    return found["new"].zip_with(found["changed"].is_not_null(), cells).alias(column)


def settle_labels(draft: Draft, answers: pl.DataFrame, tasks: pl.DataFrame, key: list[str]) -> tuple[pl.DataFrame, ...]:
    """Answers and tasks with valid labels and truth. All the work is done on distinct values."""
    answers, tasks, schemes = _numbered(answers, tasks, key)
    given, truths = _tally(answers, "label", len(schemes)), _tally(tasks, "truth", len(schemes))
    labels: dict[tuple[int, str], str | None] = {}
    truth: dict[tuple[int, str], str | None] = {}
    refused: defaultdict[str, set[str]] = defaultdict(set)
    merged: set[str] = set()
    kinds, retyped = [], False
    for scheme, *question, declared, cell in schemes.iter_rows():
        options, counts = split(cell) if cell else [], given[scheme]
        for gap in _gaps_among(counts) if not options and declared != "text" else ():
            draft.set_aside[GAP] += counts.pop(gap)
            refused[GAP].add(gap)
            labels[scheme, gap] = None
        for gap in [x for x in truths[scheme] if x.strip().lower() in _GAPS] if counts or options else ():
            if fold(gap) not in map(fold, options or counts):  # nobody could have answered so
                truth[scheme, gap] = None
                del truths[scheme][gap]
        kind = declared or guess_kind(counts or truths[scheme], options, partial(_texts_of, answers, scheme))
        kinds.append(kind if counts or declared or kind == "multiple" else "choice")
        if not declared and kinds[-1] != "choice" and not options:
            what = f"The answers to {question[0]!r}" if question else "The answers"
            draft.notes.append(
                f"{what} were taken to be of the kind {kind!r}. If they are not, give the tasks a kind column."
            )
        try:
            spell = _speller(kinds[-1], options, dict.fromkeys(truths[scheme], 0) | counts)
        except Unreadable as error:
            raise InputError(f"{draft.name}: the answer {error}.") from error
        for label, count in counts.items():
            new, cause = _attempt(spell, label)
            if cause:
                draft.set_aside[cause] += count
                refused[cause].add(label)
            elif kind in ONE_OPTION and new != label:
                retyped = True
                merged.update([f"{label!r} as {new!r}"] if new != label.strip() else [])
            if new != label:
                labels[scheme, label] = new
        for label in truths[scheme]:
            truth[scheme, label], cause = _attempt(spell, label)
            if cause not in ("", EMPTY):
                task = tasks.filter(pl.col(_SCHEME) == scheme, pl.col("truth").cast(pl.String) == label)["task"][0]
                fault = f"is not among its options, {cell}" if cause == OUTSIDE else f"is not of the kind {kind!r}"
                if not draft.platform:
                    raise InputError(f"{draft.name}: the truth of task {task!r}, {label!r:.60}, {fault}.")
                draft.notes.append(f"The truth of task {task!r}, {label!r:.60}, {fault}, and was left out.")
    _report(draft, refused, merged, len(answers))
    tasks = tasks.with_columns(
        _respelled(tasks, "truth", {old: new for old, new in truth.items() if new != old[1]}),
        kind=pl.Series(kinds, dtype=pl.String).gather(tasks[_SCHEME]),
    )
    dtype = pl.String() if retyped else _own_type(answers["label"].dtype, tasks)
    if dtype == pl.String:
        answers = answers.with_columns(_respelled(answers, "label", labels))
    elif refused:
        answers = answers.filter(_respelled(answers, "label", labels).is_not_null())
    answers = answers.drop_nulls("label") if refused else answers
    answers = answers.with_columns(pl.col("label").cast(dtype)).drop(_SCHEME)
    tasks = tasks.with_columns(as_type(tasks["truth"], dtype)).drop(_SCHEME)
    return (_within_text(draft, answers, tasks, key) if "tags" in kinds else answers), tasks


def _attempt(spell: Callable[[str], str], cell: str) -> tuple[str | None, str]:
    """A cell's spelling, or the cause for which it has none."""
    try:
        return (spell(cell), "") if cell.strip() else (None, EMPTY)
    except KeyError:
        return None, OUTSIDE
    except ValueError:
        return None, MALFORMED


def _report(draft: Draft, refused: Mapping[str, set[str]], merged: set[str], answers: int) -> None:
    if merged:
        draft.notes.append(f"Spellings were merged: {listing(sorted(merged), 4)}.")
    for cause in sorted(set(refused) - {EMPTY}):
        examples = listing(map(repr, sorted(refused[cause])), 4)
        if draft.set_aside[cause] == answers > 0:
            hint = " Options are joined by |." if cause == OUTSIDE else " Check the tasks' kind."
            raise InputError(f"{draft.name}: every answer is {cause}: {examples}.{hint}")
        draft.notes.append(f"Answers that are {cause}: {examples}.")


def _own_type(dtype: pl.DataType, tasks: pl.DataFrame) -> pl.DataType:
    """The caller's type of label, if it can hold every option and truth."""
    kinds = set(tasks["kind"].unique()) if dtype != pl.String else {"text"}
    if kinds == {"number"} and dtype.is_numeric():
        fits = as_type(tasks["truth"], dtype).null_count() == tasks["truth"].null_count()
        return dtype if fits else pl.Float64()
    if not kinds <= set(ONE_OPTION):
        return pl.String()
    cells = pl.concat([tasks["options"].unique().str.split("|").explode(), tasks["truth"]]).drop_nulls().unique()
    return dtype if as_type(cells, dtype).cast(pl.String).equals(cells) else pl.String()


def _within_text(draft: Draft, answers: pl.DataFrame, tasks: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    """Set aside word tags that point past the end of their text."""

    def last(column: str) -> pl.Expr:
        return pl.col(column).str.extract(r"(\d+)$").cast(pl.Float64)

    words = tasks.filter(kind="tags").select(*key, "truth", words=pl.col("text").str.count_matches(r"\S+"))
    for task in words.filter(last("truth") >= pl.col("words"))["task"].head(1):
        raise InputError(f"{draft.name}: the truth of task {task!r} tags a word past the end of its text.")
    rows = answers.join(words.drop("truth"), on=key, how="left", maintain_order="left")
    return draft.drop(rows, last("label") >= pl.col("words"), MALFORMED).drop("words")
