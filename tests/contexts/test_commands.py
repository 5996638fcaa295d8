import json

import polars as pl
import pytest

import peachpick as pp
from peachpick.report.cluster_map import map_html


@pytest.fixture
def source(tasks, tmp_path):
    tasks.write_csv(tmp_path / "tasks.csv")
    return tmp_path / "tasks.csv"


def test_cluster_then_sample(run, source, tmp_path):
    out = tmp_path / "clusters"
    done = run("cluster", source, "--clusters", "2,3", "--clusters", "4", "--out", out)
    assert done.code == 0
    assert "The clusters of tfidf auto clusters=3" in done.out
    assert sorted(file.name for file in out.iterdir()) == ["assignments.csv", "clusters.csv", "map.html", "ranking.csv"]
    assert len(pl.read_csv(out / "clusters.csv")) == 9

    done = run(
        "sample", source, "--size", 24, "--least", 3, "--clusterings", out, "--out", tmp_path / "s.csv", "--json"
    )
    printed = json.loads(done.out)
    assert pl.read_csv(tmp_path / "s.csv", infer_schema=False)["task"].to_list() == printed["tasks"]
    assert len(printed["tasks"]) == 24
    assert len(printed["coverage"]) == 9
    assert min(row["sampled"] for row in printed["coverage"]) >= 3


@pytest.mark.parametrize(("vectorizer", "file"), [("reduced", "vectors.npy"), ("tfidf", "vectors.npz")])
def test_kept_vectors_give_the_same_clusters(run, source, tmp_path, vectorizer, file):
    common = ["cluster", source, "--clusters", 5, "--json"]
    first = run(*common, "--vectorizer", vectorizer, "--keep-vectors", "--out", tmp_path / "out")
    again = run(*common, "--vectors", tmp_path / "out" / file, "--out", tmp_path / "out")
    assert json.loads(first.out)["clusters"] == json.loads(again.out)["clusters"]
    assert (tmp_path / "out" / file).exists()


@pytest.mark.parametrize("answered", [False, True])
def test_columns_may_be_named(run, tasks, tmp_path, answered):
    odd, options = tasks.select(key="task", body_en="text"), ["--task", "key", "--text", "body_en"]
    if answered:
        odd = pl.concat(odd.with_columns(p=pl.lit(name), q=pl.lit("yes")) for name in ("ann", "bob"))
        options += ["--worker", "p", "--label", "q"]
    odd.write_csv(tmp_path / "odd.csv")
    printed = json.loads(run("cluster", tmp_path / "odd.csv", *options, "--json").out)
    assert [row["tasks"] for row in printed["clusters"]] == [60, 40, 20]
    assert "Picked 9 tasks" in run("sample", tmp_path / "odd.csv", *options, "--size", 9).out
    assert "no column 'title'" in run("cluster", tmp_path / "odd.csv", *options, "--text", "title").err


def test_a_folder_may_hold_tasks_alone(run, source):
    assert "Picked 9 tasks" in run("sample", source.parent, "--size", 9, "--clusters", 3).out


def test_a_refusal_leaves_earlier_output_whole(run, source, tmp_path):
    (tmp_path / "sample.csv").write_text("earlier")
    done = run("sample", source, "--size", 10, "--least", 4, "--clusters", 3, "--out", tmp_path / "sample.csv")
    assert (done.code, (tmp_path / "sample.csv").read_text()) == (2, "earlier")
    assert "That takes at least 12" in done.err


def test_a_sample_does_not_replace_its_source(run, source):
    before = source.read_text()
    for given in source, source.parent:
        assert run("sample", given, "--size", 9, "--clusters", 3, "--out", source).code == 2
    assert source.read_text() == before


@pytest.mark.parametrize("texts", [["alone"], ["same"] * 4, ["a b", "c d", "e f"]])
@pytest.mark.parametrize("algorithm", ["auto", "dbscan"])
def test_a_map_is_drawn_of_the_smallest_sets(texts, algorithm):
    found = pp.cluster(pl.DataFrame({"task": range(len(texts)), "text": texts}), algorithm=algorithm)
    assert texts[0] in map_html(found)


def test_the_map_shows_each_task_as_text(tasks, browser, tmp_path):
    odd = "&lt;img src=x onerror=\"document.title='changed'\"&gt; &lt;/script&gt;"
    found = pp.cluster(tasks.with_columns(text=odd + pl.col("text")), clusters=[2, 3])
    (tmp_path / "map.html").write_text(map_html(found), encoding="utf-8")
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((tmp_path / "map.html").as_uri())
    dots = page.locator(".mark-symbol.role-mark path")
    dots.last.hover(force=True)
    assert "<img src=x" in page.locator("#vg-tooltip-element").inner_text()
    assert dots.count() == 120
    assert (errors, page.title() == "changed") == ([], False)
