"""Rule lists against wittgenstein, the additive model against interpret, TreeSHAP against LightGBM.

Both sides get the same frame through Python, with their default settings unless one is named.
"""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import wittgenstein
from common import generated, geometric_mean, held_out, print_table
from estimators import seconds
from interpret import glassbox
from tables import Table, tables_in

import gumption

# wittgenstein takes minutes on more.
RULE_ROWS = 10_000
PAIRS = 10

Line = tuple[str, list[float], list[str]]


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def rules(table: Table, repeats: int) -> Line:
    """wittgenstein runs on one thread, and so does a rule list."""
    x, labels = table.rival_features, table.cells[table.target]
    y, test = (labels == labels.value_counts().idxmin()).to_numpy(), held_out(len(x))
    train = np.random.default_rng(0).permutation(np.flatnonzero(~test))[:RULE_ROWS]
    plain = x.astype(dict.fromkeys(x.select_dtypes("category"), object))
    ours, theirs = gumption.RuleListClassifier(n_jobs=1), wittgenstein.RIPPER(random_state=0)
    own_time = seconds(partial(ours.fit, x.iloc[train], y[train]), repeats)
    their_time = timed(partial(theirs.fit, plain.iloc[train], y[train], pos_class=True))
    scores = [ours.score(x[test], y[test]), np.mean(theirs.predict(plain[test]) == y[test])]
    counts = [len(ours.readout()["lines"]) - 1, len(theirs.ruleset_.rules)]
    cells = [f"{1e3 * own_time:.1f}", f"{their_time / own_time:.0f}×"]
    cells += [f"{score:.3f}" for score in scores] + [str(count) for count in counts]
    return table.name, [their_time / own_time, scores[0] / scores[1]], cells


def additive(table: Table, threads: int) -> Line:
    x, test = table.rival_features, held_out(len(table.frame))
    y = (table.frame if table.regression else table.cells)[table.target]
    name = f"ExplainableBoosting{'Regressor' if table.regression else 'Classifier'}"
    pairs = PAIRS if table.regression or y.nunique() == 2 else 0

    def measure(library: Any) -> tuple[float, float]:
        model = getattr(library, name)(interactions=pairs, n_jobs=threads)
        taken = timed(partial(model.fit, x[~test], y[~test]))
        if table.regression:
            return taken, table.loss(test, model.predict(x[test]), [])
        return taken, table.loss(test, model.predict_proba(x[test]), list(model.classes_))

    ours, theirs = measure(gumption), measure(glassbox)
    ratios = [theirs[0] / ours[0], ours[1] / theirs[1]]
    return table.name, ratios, [f"{ours[0]:.2f}", f"{ratios[0]:.0f}×", f"{ratios[1]:.3f}"]


def summed_up(lines: Iterator[Line], last: Callable[[float, float], list[str]]) -> Iterator[Any]:
    ratios = []
    for name, own, cells in lines:
        ratios.append(own)
        yield [name, *cells]
    yield ["geometric mean", *last(*map(geometric_mean, zip(*ratios, strict=True)))]


def contributions(threads: int, repeats: int) -> Iterator[list[str]]:
    x, y = generated(30_000)
    for trees, leaves in [(100, 31), (300, 127)]:
        ours = gumption.HistGradientBoostingClassifier(
            max_iter=trees, max_leaf_nodes=leaves, early_stopping=False, n_jobs=threads
        ).fit(x, y)
        theirs = lightgbm.LGBMClassifier(n_estimators=trees, num_leaves=leaves, verbose=-1)
        explain = partial(theirs.fit(x, y).booster_.predict, pred_contrib=True, num_threads=threads)
        for rows in (x[:1], x[:100], x[:2000]):
            time.sleep(0.2)
            own = seconds(partial(ours.contributions, rows, raw=True), repeats)
            ratio = seconds(partial(explain, rows), repeats) / own
            yield [f"{trees} × {leaves}", f"{len(rows):,}", f"{1e3 * own:.2f}", f"{ratio:.1f}×"]


def main(job: str, data: Path, names: Sequence[str], threads: int, repeats: int) -> None:
    warnings.simplefilter("ignore")
    if job == "shap":
        header = ["Trees × leaves", "Rows", "Ours, ms", "Faster"]
        print_table(header, contributions(threads, repeats))
    elif job == "rules":
        binary = (own for own in tables_in(data, names) if own.cells[own.target].nunique() == 2)
        lines = summed_up(
            (rules(table, repeats) for table in binary),
            lambda speed, score: ["", f"{speed:.0f}×", f"{score:.3f} of the rival's", "", "", ""],
        )
        header = ["Table", "Fit, ms", "Faster", "Accuracy", "Rival's", "Rules", "Rival's"]
        print_table(header, lines)
    else:
        lines = summed_up(
            (additive(table, threads) for table in tables_in(data, names)),
            lambda speed, loss: ["", f"{speed:.0f}×", f"{loss:.3f}"],
        )
        print_table(["Table", "Fit, s", "Faster", "Test loss over the rival's"], lines)
