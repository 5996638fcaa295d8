"""F1 of aggregated word tags on real answers, beside word-by-word majority vote and Raykar.

python -m benchmarks.word_tags FOLDER...
"""

import sys
from pathlib import Path

import numpy as np

import peachpick as pp
from benchmarks.real_data import DATA, hidden
from peachpick.data.kinds import KINDS

METHODS = {"majority": {}, "raykar": {"prior": (2.078, 1.843)}, "auto": {}}
REAL = [DATA / name for name in ("ner-rodrigues", "pico-participants")]


def f1(labels, truth):
    """F1 over all words together, and the mean of each text's own."""
    tags = KINDS["tags"]
    both = labels.join(truth, on="task").drop_nulls(["label", "truth"])
    pairs = [(tags.parse(label), tags.parse(true)) for label, true in both["label", "truth"].iter_rows()]
    pooled = 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)
    return pooled, np.mean([tags.score(a, b, ()) for a, b in pairs])


def main(folders=REAL):
    print(f"{'':20}{'method':>10}{'F1, words':>12}{'F1, texts':>12}{'confidence':>12}")
    for folder in map(Path, folders):
        if not folder.is_dir():
            print(f"{folder} is absent")
            continue
        history, truth = hidden(folder)
        for method, settings in METHODS.items():
            labels = pp.aggregate(history, method, **settings).labels
            figures = *f1(labels, truth), labels["confidence"].mean()
            print(f"{folder.name:20}{method:>10}", *(f"{figure:11.3f}" for figure in figures))


if __name__ == "__main__":
    main(sys.argv[1:] or REAL)
