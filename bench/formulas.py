"""Known laws recovered from data, against Operon. Each side has one thread and the same seconds.

`--threads` is the number of equations that are run at once. Every formula and verdict is kept in
bench/work/formulas, so a run resumes; ours are made anew whenever the command is rebuilt.
"""

import csv
import json
import os
import signal
import subprocess
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
import sympy  # type: ignore[import-untyped, import-not-found, unused-ignore]
from common import RELEASE, WORK, Floats, print_table

SECONDS = int(os.environ.get("FORMULA_SECONDS", "10"))
COMMAND = Path(os.environ.get("FORMULA_COMMAND", RELEASE / "gumption"))
ROWS = 1000
SYMPY_SECONDS = 10
# Constants that agree so closely are the same one, without noise and with it.
TOLERANCES = {False: 2e-3, True: 2e-2}
SYMBOLS = "add,sub,mul,div,square,sqrt,pow,exp,log,sin,cos,tanh,asin,constant,variable"

# Problems of Uy and others (2011) and of Keijzer (2003), and laws from textbooks.
OTHERS = {
    "Nguyen-4": ("x**6 + x**5 + x**4 + x**3 + x**2 + x", "x -1 1"),
    "Nguyen-5": ("sin(x**2)*cos(x) - 1", "x -1 1"),
    "Nguyen-6": ("sin(x) + sin(x + x**2)", "x -1 1"),
    "Nguyen-7": ("log(x + 1) + log(x**2 + 1)", "x 0 2"),
    "Nguyen-9": ("sin(x) + sin(y**2)", "x 0 1, y 0 1"),
    "Nguyen-10": ("2*sin(x)*cos(y)", "x 0 1, y 0 1"),
    "Nguyen-12": ("x**4 - x**3 + y**2/2 - y", "x 0 1, y 0 1"),
    "Keijzer-3": ("0.3*x*sin(2*pi*x)", "x -3 3"),
    "Keijzer-5": ("30*x*z/((x - 10)*y**2)", "x -1 1, y 1 2, z -1 1"),
    "Keijzer-11": ("x*y + sin((x - 1)*(y - 1))", "x -3 3, y -3 3"),
    "Keijzer-14": ("8/(2 + x**2 + y**2)", "x -3 3, y -3 3"),
    "van der Waals": ("8.314*T/(v - b) - a/v**2", "T 1 5, v 2 5, b 0.1 1, a 1 9"),
    "Michaelis-Menten": ("v*s/(k*(1 + i/j) + s)", "v 1 5, s 1 9, k 1 5, i 0 3, j 1 4"),
    "Lennard-Jones": ("4*e*((s/r)**12 - (s/r)**6)", "e 1 3, s 1 1.3, r 1.2 2.5"),
    "Logistic growth": ("k/(1 + 9*exp(-r*t))", "k 1 5, r 0.5 2, t 0 5"),
    "RLC current": ("v/sqrt(r**2 + (w*l - 1/(w*c))**2)", "v 1 5, r 1 3, w 1 3, l 0.5 2, c 0.2 1"),
    "Projectile": ("x*sin(a)/cos(a) - 4.9*x**2/(v*cos(a))**2", "x 1 9, a 0.2 1.2, v 8 15"),
    "Vis-viva": ("sqrt(m*(2/r - 1/a))", "m 1 5, r 1 3, a 2 5"),
}

Row = Sequence[object]


@dataclass(frozen=True)
class Law:
    name: str
    formula: str
    ranges: dict[str, tuple[float, float]]
    file: Path | None = None
    noise: float = 0.0

    def symbols(self) -> dict[str, Any]:
        ranges = self.ranges.items()
        return {n: sympy.Symbol(n, real=True, positive=low > 0 or None) for n, (low, _) in ranges}

    def parsed(self, text: str) -> Any:
        return sympy.parse_expr(text, self.symbols() | {"arcsin": sympy.asin})

    def values(self, formula: Any, x: Floats) -> Floats:
        with np.errstate(all="ignore"):
            values = sympy.lambdify(list(self.symbols().values()), formula)(*x.T)
        return np.asarray(np.real(values) + np.zeros(len(x)))

    def points(self, seed: int, widening: float = 0) -> Floats:
        low, high = np.array(list(self.ranges.values())).T
        rng = np.random.default_rng([seed, zlib.crc32(self.name.encode())])
        return rng.uniform(low, high + widening * (high - low), (ROWS, len(low)))

    def sample(self) -> tuple[Floats, Floats]:
        if self.file:
            table = pd.read_csv(self.file)
            x, y = table[list(self.ranges)].to_numpy(), table["label"].to_numpy()
        else:
            y = self.values(self.parsed(self.formula), x := self.points(0))
        return x, y + self.noise * y.std() * np.random.default_rng(1).standard_normal(len(y))


def given(data: Path) -> Iterator[Law]:
    with (data / "feynman.csv").open(encoding="utf-8-sig") as file:
        for row in filter(lambda row: row["Filename"], csv.DictReader(file)):
            ends = [[row[f"v{at}_{own}"] for own in ("name", "low", "high")] for at in range(1, 11)]
            yield Law(
                row["Filename"], row["Formula"], {n: (float(a), float(b)) for n, a, b in ends if n}
            )
    index = pd.read_csv(data / "index.tsv", sep="\t")
    for name, answer in zip(index["file"], index["known_answer"], strict=True):
        if name.startswith("strogatz/"):
            table = pd.read_csv(data / name).drop(columns="label")
            ranges = {own: (table[own].min(), table[own].max()) for own in table}
            yield Law(Path(name).stem, answer.split("=")[1], ranges, data / name)


def others() -> Iterator[Law]:
    for name, (formula, ranges) in OTHERS.items():
        ends = [own.split() for own in ranges.split(",")]
        yield Law(name, formula, {own: (float(low), float(high)) for own, low, high in ends})


def ours(law: Law) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        (x, y), path = law.sample(), Path(folder) / "law.csv"
        pd.DataFrame(x, columns=list(law.ranges)).assign(answer=y).to_csv(path, index=False)
        command = [str(COMMAND), "formula", str(path), "--target", "answer", "--json"]
        command += ["--time", f"{SECONDS}s", "--threads", "1"]
        start = perf_counter()
        found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    front = [own["formula"] for own in found["front"]]
    return {"chosen": found["formula"], "front": front, "seconds": perf_counter() - start}


def operon(law: Law) -> dict[str, Any]:
    """Its authors' settings for SRBench, with our operators, and with time as the only limit."""
    from pyoperon.sklearn import (  # type: ignore[import-untyped, import-not-found, unused-ignore]
        SymbolicRegressor,
    )

    x, y = law.sample()
    model = SymbolicRegressor(
        allowed_symbols=SYMBOLS,
        objectives=["r2", "length"],
        optimizer_iterations=1,
        epsilon=1e-5,
        population_size=1000,
        max_length=30,
        generations=10**6,
        max_evaluations=10**12,
        max_time=SECONDS,
        # It is told the level of the noise, which its choice from the front needs.
        uncertainty=[float(max(law.noise, 1e-3) * y.std())],
        random_state=0,
    )
    start = perf_counter()
    model.fit(np.asfortranarray(x), y)
    seconds = perf_counter() - start

    def written(tree: Any) -> str:
        return str(model.get_model_string(tree, 12, list(law.ranges))).replace("^", "**")

    front = sorted(model.pareto_front_, key=lambda own: own["length"])
    texts = [written(own["tree"]) for own in front]
    return {"chosen": written(model.model_), "front": texts, "seconds": seconds}


def rounded(formula: Any, law: Law) -> Any:
    """Without negligible terms, with each sum led by 1, and with its constants rounded."""
    x, tolerance = law.sample()[0][:200], TOLERANCES[law.noise > 0]

    def led(own: Any) -> Any:
        sizes = [np.nanmedian(np.abs(law.values(term, x))) for term in own.args]
        least = tolerance * min(max(sizes), np.nanmedian(np.abs(law.values(own, x))))
        terms = [term for term, size in zip(own.args, sizes, strict=True) if not size < least]
        parts = sorted((term.as_coeff_Mul() for term in terms), key=lambda own: str(own[1]))
        return sympy.Mul(
            parts[0][0], sympy.Add(*(a / parts[0][0] * b for a, b in parts)), evaluate=False
        )

    def nearest(number: Any) -> Any:
        value = float(number)
        for unit in (1, sympy.pi, *(own**power for own in known for power in (1, -1))):
            for bottom in range(1, 11):
                top = round(value * bottom / float(unit))
                if (
                    abs(top * float(unit) / bottom - value) <= tolerance * abs(value)
                    and abs(top) <= 32
                ):
                    return sympy.Rational(top, bottom) * unit
        return sympy.Integer(0) if abs(value) < tolerance**2 else number

    known = [sympy.nsimplify(own) for own in law.parsed(law.formula).atoms(sympy.Float) if own]
    formula = formula.replace(lambda own: own.is_Add and bool(own.free_symbols), led)
    scale, rest = formula.doit().as_coeff_Mul()
    return scale, rest.xreplace({own: nearest(own) for own in rest.atoms(sympy.Float)})


def is_same(text: str, law: Law) -> bool:
    """Whether SymPy shows that the formula is the law, once its constants are rounded."""
    truth, found = sympy.nsimplify(law.parsed(law.formula), rational=True), law.parsed(text)
    x, tolerance = law.sample()[0], TOLERANCES[law.noise > 0]
    exact = law.values(truth, x)
    if not np.sqrt(np.mean((law.values(found, x) - exact) ** 2)) <= 5 * tolerance * exact.std():
        return False
    for form in (found, sympy.expand(found, power_exp=False)):
        scale, rest = rounded(form, law)
        ratios = law.values(rest, x) / exact
        # What is not the same in numbers cannot be in symbols, and would only keep SymPy busy.
        if np.nanmedian(np.abs(ratios / np.nanmedian(ratios) - 1)) < 1e-9:
            for spelled in (lambda own: own, lambda own: own.rewrite(sympy.exp).expand()):
                ratio = sympy.simplify(spelled(rest) / spelled(truth))
                if ratio.is_number:
                    return bool(abs(complex(scale * ratio) - 1) <= tolerance)
    return False


def extrapolates(text: str, law: Law) -> bool:
    """A kinder test, which needs no algebra: agreement on ranges that are twice as wide."""
    x = law.points(2, widening=1)
    exact, found = (law.values(law.parsed(own), x) for own in (law.formula, text))
    errors = np.nan_to_num(np.abs(found / exact - 1), nan=np.inf)[np.isfinite(exact)]
    return bool(np.quantile(errors, 0.9, method="lower") <= TOLERANCES[law.noise > 0] / 2)


def passes(test: Callable[[str, Law], bool], text: str, law: Law) -> bool:
    def give_up(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, SYMPY_SECONDS)
    try:
        with np.errstate(all="ignore"):
            return test(text, law)
    except (TimeoutError, ArithmeticError, KeyError, NameError, TypeError, ValueError):
        return False
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def kept(name: str, stamp: object, make: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    path = WORK / "formulas" / f"{name}.json"
    if not path.exists() or json.loads(path.read_text())["stamp"] != stamp:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".new").write_text(json.dumps(make() | {"stamp": stamp}))
        path.with_suffix(".new").replace(path)
    found: dict[str, Any] = json.loads(path.read_text())
    return found


def judged(side: Callable[[Law], dict[str, Any]], law: Law) -> dict[str, Any]:
    name = f"{side.__name__}-{law.name}-{law.noise}-{SECONDS}s"
    found = kept(name, COMMAND.stat().st_mtime if side is ours else SYMBOLS, partial(side, law))

    def verdicts() -> dict[str, Any]:
        is_chosen = passes(is_same, found["chosen"], law)
        return {
            "is_chosen": is_chosen,
            "on_front": is_chosen or any(passes(is_same, own, law) for own in found["front"]),
            "extrapolates": passes(extrapolates, found["chosen"], law),
        }

    stamp = [found["seconds"], zlib.crc32(Path(__file__).read_bytes())]
    return found | kept(f"verdict-{name}", stamp, verdicts)


def compared(laws: list[Law], threads: int) -> Iterator[Row]:
    columns = "Recovered", "Anywhere on its front", "Agrees on wider ranges", "Median seconds"
    yield f"Of {len(laws)}", *columns, "Missed"
    with ProcessPoolExecutor(threads) as pool:
        for title, side in (("gumption", ours), ("Operon", operon)):
            results = list(pool.map(partial(judged, side), laws))
            counts = [
                sum(own[key] for own in results)
                for key in ("is_chosen", "on_front", "extrapolates")
            ]
            missed = [
                law.name for law, own in zip(laws, results, strict=True) if not own["is_chosen"]
            ]
            seconds = f"{median(own['seconds'] for own in results):.2f}"
            yield title, *counts, seconds, ", ".join(missed) if len(missed) <= 8 else len(missed)


def main(data: Path, names: list[str], threads: int, repeats: int) -> None:
    """`names` are parts (laws, others, noisy) or single laws. One seed is always run."""
    laws = list(given(data))
    parts = {
        "laws": laws,
        "others": list(others()),
        "noisy": [replace(law, noise=0.01) for law in laws[1::4]],
    }
    if single := [law for law in laws + parts["others"] if law.name in names]:
        parts["chosen"], names = single, ["chosen"]
    for name in names or ["laws", "others", "noisy"]:
        if name not in parts:
            raise SystemExit(f"{name} is neither a law nor one of {', '.join(parts)}")
        print(f"\n{name}, {SECONDS} s each\n")
        rows = compared(parts[name], threads)
        print_table([str(own) for own in next(rows)], rows)
