import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from peachpick.cli.options import Json, Seed
from peachpick.cli.outputs import File
from peachpick.cli.sources import Sources
from peachpick.errors import InputError

_CONTEXTS, _RIVALS = "Contexts", "The thesis's methods"
_GROUPING = ("group_by", "vectorizer", "algorithm", "clusters")
_SETTINGS = ("method", "ignore", "folds", *_GROUPING, "regressor", "significance", "probes", "seed")


def command(
    context: typer.Context,
    sources: Sources,
    out: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Where to save the model."), File(may_replace="update")
    ] = None,
    method: Annotated[str, typer.Option(help="auto, blind, caws, probing, screening, approval or random.")] = "auto",
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="A profile column to leave out. May be repeated.")
    ] = None,
    update: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Add SOURCE to what this model knows, with its settings.")
    ] = None,
    folds: Annotated[int, typer.Option(help="Folds of the cross-validation; 0 skips it.")] = 4,
    group_by: Annotated[str, typer.Option(help="auto, job, text or none.", rich_help_panel=_CONTEXTS)] = "auto",
    vectorizer: Annotated[
        str, typer.Option(help="tfidf, reduced, doc2vec or sentences.", rich_help_panel=_CONTEXTS)
    ] = "tfidf",
    algorithm: Annotated[
        str, typer.Option(help="A clustering algorithm, as in `peachpick cluster`.", rich_help_panel=_CONTEXTS)
    ] = "auto",
    clusters: Annotated[
        int | None, typer.Option(help="How many clusters; chosen if not given.", rich_help_panel=_CONTEXTS)
    ] = None,
    regressor: Annotated[
        str, typer.Option(help="linear or forest, for caws and probing.", rich_help_panel=_RIVALS)
    ] = "linear",
    significance: Annotated[
        float, typer.Option(help="caws and probing keep the columns whose p-value is lower.", rich_help_panel=_RIVALS)
    ] = 0.1,
    probes: Annotated[
        int, typer.Option(help="Gold tasks of each job, for probing and screening.", rich_help_panel=_RIVALS)
    ] = 5,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Learn from past jobs who is good at what.

    Example: peachpick learn past/ --out crowd.model
    """
    from peachpick.cli.terminal import note, say, show_json, show_table, working
    from peachpick.selection.learn import learn
    from peachpick.selection.model import Model

    settings: dict[str, Any] = {name: context.params[name] for name in _SETTINGS} | {"ignore": ignore or []}
    typed = [name for name in _SETTINGS if getattr(context.get_parameter_source(name), "name", "") == "COMMANDLINE"]
    if update and typed:
        raise InputError(f"An update keeps the model's settings, so it takes no --{typed[0].replace('_', '-')}.")
    if update and not out:
        raise InputError("Say with --out where to save the updated model. It may be the same file.")
    earlier = Model.load(update) if update else None
    history = sources.read()
    with working("Learning") as progress:
        model = earlier.update(history, progress=progress) if earlier else learn(history, **settings, progress=progress)
    if out:
        model.save(out)
    tables = model.tables
    if as_json:
        names = ("lift", "contexts", "columns", "ideal_profiles", "task_features")
        show_json(method=model.method, model=out, notes=model.notes, **{name: getattr(tables, name) for name in names})
        return
    ideal = tables.ideal_profiles.group_by("context", maintain_order=True).head(3)
    ideal = ideal.with_columns(ideal_profile=ideal["column"] + ": " + ideal["value"])
    ideal = ideal.group_by("context", maintain_order=True).agg("ideal_profile")
    for title, table in {
        "Contexts": tables.contexts.select(column for column in tables.contexts.drop("keywords") if column.count()),
        "Profile columns": tables.columns,
        "Ideal profiles": ideal.with_columns(ideal["ideal_profile"].list.join("; ")),
        "What makes contexts alike": tables.task_features.filter(tables.task_features["weight"] >= 0.001),
        "Cross-validated lift": tables.lift,
    }.items():
        if len(table):
            show_table(table, title)
    if len(tables.lift):
        say("The lift is the accuracy of the best tenth of a pool, less that of the whole pool.")
    for sentence in model.notes:
        note(sentence)
    if out:
        say(f"Wrote {out}. To pick workers with it: peachpick select {shlex.quote(str(out))} --tasks FILE --top N")
    else:
        note("Add --out crowd.model to save the model.")
