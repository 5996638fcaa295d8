"""Sorting a history's tasks into contexts, and a later history's tasks into those or into new ones."""

from typing import NamedTuple

import numpy as np
import polars as pl

from peachpick.contexts.arrays import dense
from peachpick.contexts.contexts import Contexts, find_contexts
from peachpick.data.arrays import Floats, Ints
from peachpick.errors import InputError
from peachpick.selection.arrays import grown, places, ratio
from peachpick.selection.atlas import Atlas
from peachpick.selection.matcher import Matcher
from peachpick.selection.record import Record, likeness
from peachpick.selection.settings import MOST_TOPICS, Settings
from peachpick.selection.traits import FACETS, Trait, traits_of

_NO_ATLAS = Atlas("", [], np.zeros((0, 0)), [], np.zeros(0, int), [], np.zeros(0), [], np.zeros((0, 0)), [])
_OTHER_JOBS = "(other jobs)"


class Groups(NamedTuple):
    by: str
    group: Ints  # (tasks,)
    names: list[str]
    found: Contexts | None = None


def _whole(tasks: pl.DataFrame, settings: Settings) -> Groups:
    return Groups("none", np.zeros(len(tasks), int), ["all tasks"])


def _by_job(tasks: pl.DataFrame, settings: Settings) -> Groups:
    jobs = tasks["job"].cast(pl.String).fill_null(_OTHER_JOBS)
    largest = jobs.value_counts().sort("count", "job", descending=[True, False])["job"]
    if len(largest) > MOST_TOPICS:
        largest = pl.concat([largest.head(MOST_TOPICS - 1), pl.Series([_OTHER_JOBS])]).unique(maintain_order=True)
    group = places(jobs, largest)
    return Groups("job", np.where(group < 0, largest.index_of(_OTHER_JOBS) or 0, group), largest.to_list())


def _by_text(tasks: pl.DataFrame, settings: Settings) -> Groups:
    found = find_contexts(
        tasks["text"],
        vectorizer=settings.vectorizer,
        algorithm=settings.algorithm,
        clusters=settings.clusters,
        seed=settings.seed,
    )
    if len(found) > MOST_TOPICS:
        raise InputError(f"{settings.algorithm} found {len(found)} clusters, and a model holds at most {MOST_TOPICS}.")
    return Groups("text", found.assignment, [" ".join(words[:3]) or "no text" for words in found.keywords], found)


_GROUPINGS = {"none": _whole, "job": _by_job, "text": _by_text}


def _first_groups(tasks: pl.DataFrame, record: Record, settings: Settings, ways: tuple[str, ...]) -> Groups:
    """Of the ways that the tasks allow, take the one along which workers' skill differs most clearly."""
    if settings.group_by != "auto":
        if settings.group_by != "none" and not tasks[settings.group_by].count():
            raise InputError(f"The tasks cannot be grouped by {settings.group_by}: none of them has one.")
        return _GROUPINGS[settings.group_by](tasks, settings)
    if "text" in ways and tasks["text"].count() and (settings.clusters or settings.algorithm != "auto"):
        return _by_text(tasks, settings)
    possible = [way for way in ways if tasks[way].n_unique() > 1]
    if settings.method != "auto":
        possible = possible[:1]
    groupings = [_GROUPINGS[way](tasks, settings) for way in possible or ["none"]]
    if len(groupings) == 1:
        return groupings[0]
    residual = record.by_support().above_others()
    residual -= ratio(np.bincount(record.worker, residual), np.bincount(record.worker))[record.worker]
    job, text = (likeness(record.worker * MOST_TOPICS + each.group[record.task], residual) for each in groupings)
    # The requester's own jobs stand unless the texts do better by more than chance would.
    return groupings[int(text > max(job, 0) + 2)]


def _later_topics(tasks: pl.DataFrame, groups: Groups, earlier: Atlas) -> tuple[Ints, Floats]:
    """Each task's earlier topic, or -1 where its group is new; and the tasks' cosines with the earlier topics."""
    cosine, unfamiliar = earlier.cosines(tasks["text"])
    nearest = earlier.topic[earlier.place(tasks).membership.argmax(axis=1)]
    if groups.by == "job":
        named = places(pl.Series(groups.names), pl.Series(earlier.topics))
        is_new, nearest = named < 0, np.where(named[groups.group] < 0, nearest, named[groups.group])
    else:
        is_new = np.bincount(groups.group, unfamiliar) > np.bincount(groups.group) / 2
    # Groups come largest first. Past twice the usual limit, the small ones join their nearest topic.
    is_new &= is_new.cumsum() <= 2 * MOST_TOPICS - len(earlier.topics)
    return np.where(is_new[groups.group], -1, nearest), cosine


def chart(
    tasks: pl.DataFrame, record: Record, settings: Settings, ways: tuple[str, ...], earlier: Atlas | None
) -> tuple[Atlas, Ints]:
    """Return the atlas and each task's context. Earlier contexts keep their numbers."""
    if earlier is None:
        earlier, groups = _NO_ATLAS, _first_groups(tasks, record, settings, ways)
        topic, cosine = np.full(len(tasks), -1), np.zeros((len(tasks), 0))
    else:
        # A history of one job had nothing to group by, but the next job may differ from it.
        open_ways = ways if earlier.group_by == "none" and settings.group_by == "auto" else ()
        way = next(
            (way for way in (*reversed(open_ways), earlier.group_by) if way != "none" and tasks[way].count()), "none"
        )
        groups = _GROUPINGS[way](tasks, settings)
        topic, cosine = _later_topics(tasks, groups, earlier)
    new = topic < 0
    added, number = np.unique(groups.group[new], return_inverse=True)
    topic[new] = len(earlier.topics) + number
    topics = list(earlier.topics)
    for name in (groups.names[group] for group in added):
        topics.append(name if name not in topics else f"{name} {len(topics) + 1}")
    matchers, content = list(earlier.matchers), grown(earlier.content, (len(topics),) * 2)
    texts = tasks["text"].filter(new)
    if texts.count() and (ways or groups.by != "none"):
        found = groups.found if new.all() else None
        matchers.append(matcher := Matcher.learn(texts, topic[new], settings.vectorizer, settings.seed, found))
        centres, old = matcher.centres.centres, len(earlier.topics)
        content[np.ix_(matcher.topic, matcher.topic)] = dense(centres @ centres.T)
        for each in matcher.topic:
            content[each, :old] = content[:old, each] = cosine[topic == each].mean(axis=0)
    np.fill_diagonal(content, 1)

    traits = traits_of(tasks)
    pairs = pl.DataFrame({"topic": topic, "form": traits["form"]})
    # The rivals know nothing of forms, and hundreds of questions would make as many thin contexts.
    if settings.method != "auto" or settings.group_by == "none" or pairs.n_unique() > 2 * MOST_TOPICS:
        pairs = pairs.with_columns(form=pl.lit("any form"))
    known = pl.DataFrame({"topic": earlier.topic, "form": earlier.forms}, pairs.schema)
    contexts = pl.concat([known, pairs.unique().sort("topic", "form")]).unique(maintain_order=True)
    context = pairs.join(contexts.with_row_index(), on=["topic", "form"], maintain_order="left")["index"].to_numpy()

    job_names = tasks["job"].cast(pl.String)
    jobs = pl.concat([pl.Series(earlier.jobs, dtype=pl.String), job_names.drop_nulls().unique().sort()])
    jobs = jobs.unique(maintain_order=True)
    job, job_tasks = places(job_names, jobs), grown(earlier.job_tasks, (len(jobs), len(contexts)))
    np.add.at(job_tasks, (job[job >= 0], context[job >= 0]), 1)
    counted = {trait.name: trait for trait in earlier.traits}
    atlas = Atlas(
        groups.by if len(added) else earlier.group_by,
        topics,
        content,
        matchers,
        contexts["topic"].to_numpy(),
        contexts["form"].to_list(),
        grown(earlier.tasks, (len(contexts),)) + np.bincount(context, minlength=len(contexts)),
        jobs.to_list(),
        job_tasks,
        [
            Trait.count(traits[name], context, len(contexts), counted.get(name))
            for names in FACETS.values()
            for name in names
        ],
    )
    return atlas, context.astype(int)
