"""Every container of the same table gives the same model."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import gumption
from conftest import ESTIMATORS

ROWS = 300


def untidy():
    rng = np.random.default_rng(0)
    days = rng.integers(0, 700, ROWS)
    frame = pd.DataFrame(
        {
            "size": rng.normal(size=ROWS),
            "count": pd.array(rng.integers(0, 9, ROWS), "Int32"),
            "town": rng.choice(["Gent", "Liège", "Mons"], ROWS),
            "grade": pd.Categorical(rng.choice([10, 20, 30], ROWS)),
            "paid": pd.array(rng.random(ROWS) < 0.5, "boolean"),
            "price": [f"${price:,.2f}" for price in rng.uniform(0, 3000, ROWS)],
            "day": pd.Timestamp("2023-01-01", tz="Europe/Brussels") + pd.to_timedelta(days, "D"),
            "wait": pd.to_timedelta(rng.integers(0, 99, ROWS), "s"),
        }
    )
    y = frame["size"] + 2 * (frame["town"] == "Mons") + days / 200 + 2 * (frame["grade"] == 20)
    y += frame["paid"].astype(float) + frame["price"].str.len()
    return frame.mask(rng.random(frame.shape) < 0.03), y.rename("y")


CONTAINERS = {
    "arrow": lambda frame: pa.Table.from_pandas(frame),
    "chunks": lambda frame: pa.Table.from_batches(pa.Table.from_pandas(frame).to_batches(70)),
    "polars": lambda frame: pl.from_pandas(frame.astype({"grade": "str", "town": "category"})),
    "arrow-backed": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda frame: frame.astype({"town": object, "paid": object, "count": object}),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("model", [gumption.AutoRegressor(trials=2), gumption.Ridge()])
def test_frames_agree(model, container):
    (x, y), convert = untidy(), CONTAINERS[container]
    model.set_params(**({"kinds": {"grade": "category"}} if "kinds" in model.get_params() else {}))
    expected = model.fit(x, y).predict(x)
    assert model.score(x, y) > 0.8
    np.testing.assert_allclose(model.predict(convert(x)), expected, atol=1e-9)
    if container != "polars" or "kinds" in model.get_params():
        np.testing.assert_allclose(model.fit(convert(x), y).predict(x), expected, atol=1e-9)


@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_every_estimator_takes_a_real_frame(kind, penguins):
    x, y = penguins
    model = kind(trials=2) if kind.__name__.startswith("Auto") else kind()
    if kind is gumption.CategoricalNB:
        x = x.round(-1)
    if "alpha" in model.get_params():
        model.alpha = 0.01
    if not hasattr(model, "predict_proba"):
        y = (y == "Gentoo") * 1.0
    model.fit(x, y)
    assert model.score(x, y) > 0.55
    assert model.feature_names_in_.tolist() == x.columns.tolist()


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
@pytest.mark.parametrize("columns", [["size", "count"], ["size", "town"]])
def test_columns_are_bound_by_name(convert, columns):
    x, y = untidy()
    model = gumption.RandomForestRegressor(5).fit(x[columns], y)
    shuffled = x[columns[::-1]].assign(extra=[[1]] * ROWS)
    assert (model.predict(convert(shuffled)) == model.predict(x[columns])).all()
    with pytest.raises(ValueError, match="needs a column named `size`"):
        model.predict(convert(x[columns].rename(columns={"size": "Size"})))


@pytest.mark.parametrize("model", [gumption.AutoRegressor(trials=2), gumption.Ridge(tol=1e-12)])
def test_layouts_agree(model):
    rng = np.random.default_rng(0)
    x = rng.poisson(0.7, (2500, 4)).astype(float)
    y = x @ [1, 2, 3, 4] + rng.normal(size=len(x))
    expected = model.fit(x, y).predict(x)
    odd = np.frombuffer(b"." + x.tobytes(), offset=1).reshape(x.shape)
    strided, swapped = np.repeat(x, 2, axis=1)[:, ::2], x.astype(">f8")
    for same in [np.asfortranarray(x), x.astype("f4"), x.astype("u1"), x.astype(object), odd]:
        np.testing.assert_allclose(model.predict(same), expected, atol=1e-6)
        np.testing.assert_allclose(model.predict(same[:3]), expected[:3], atol=1e-6)
    for same in [
        strided,
        swapped,
        x.tolist(),
        sparse.csc_array(x),
        pd.DataFrame(x),
        pl.DataFrame(x),
    ]:
        np.testing.assert_allclose(model.predict(same), expected, atol=1e-6)
    assert model.predict(x[:0]).shape == (0,)


def test_a_masked_cell_is_missing():
    x, y = np.arange(40.0)[:, None], np.arange(40) % 2
    model = gumption.DecisionTreeClassifier(max_depth=1).fit(np.ma.array(x, mask=y), y)
    assert model.predict([[np.nan], [7.0]]).tolist() == [1, 0]


@pytest.mark.parametrize(
    "labels",
    [[7, -3], [2.0, 10.0], [True, False], ["10", "2"], ["yes", "No"], ["", "NA"], np.uint8([3, 1])],
)
@pytest.mark.parametrize("model", [gumption.AutoClassifier(trials=1), gumption.GaussianNB()])
@pytest.mark.filterwarnings("ignore::gumption.DataWarning")
def test_labels_keep_their_type(model, labels, tmp_path):
    y = np.repeat(labels, 30)
    x = np.repeat([[0.0], [9.0]], 30, axis=0) + np.random.default_rng(0).normal(size=(60, 1))
    model.fit(x, y).save(tmp_path / "m.gum")
    for again in (model, pickle.loads(pickle.dumps(model)), gumption.load(tmp_path / "m.gum")):
        assert repr(again.predict(x).tolist()) == repr(y.tolist())
        assert (again.classes_[again.predict_proba(x).argmax(1)] == y).all()


def test_a_number_that_spells_a_date_is_read_alike_later():
    days = [datetime.date(2020, 1, 1) + datetime.timedelta(day) for day in range(0, 900, 3)]
    x = pd.DataFrame({"date": [int(f"{day:%Y%m%d}") for day in days]}).sample(
        frac=1, random_state=0
    )
    with pytest.warns(gumption.DataWarning):
        model = gumption.AutoRegressor(trials=1).fit(x, x.index)
    assert model.score(x, x.index) > 0.99


def test_what_cannot_be_used_is_named():
    x, y = untidy()
    model = gumption.RandomForestRegressor(3).fit(x, y)
    with pytest.warns(gumption.DataWarning, match='`town` has labels .* "Paris"'):
        model.predict(x.assign(town="Paris"))
    with pytest.raises(ValueError, match="`size` holds dates"):
        model.predict(x.assign(size=x["day"]))
    with pytest.warns(gumption.DataWarning, match="`key` is not used: it is an identifier"):
        model.fit(x.assign(key=[f"k{row}x" for row in range(ROWS)]), y)
    with pytest.raises(TypeError, match="`bag`"):
        model.fit(x.assign(bag=[[1]] * ROWS), y)
    with pytest.raises(ValueError, match="`bag` has the type"):
        model.fit(pa.table({"bag": [[1]] * ROWS}), y)
    with pytest.raises(ValueError, match="`column 2` holds inf"):
        model.fit([[1, np.inf], [2, 3]], [0, 1])
    with pytest.raises(ValueError, match="is a label missing"):
        gumption.GaussianNB().fit([[1], [2], [3]], ["a", None, "b"])


@pytest.mark.parametrize("rows", [1, 3000])
def test_a_model_that_cannot_fill_a_cell_says_so(rows):
    model = gumption.Ridge().fit([[1.0], [2.0], [3.0]], [1, 2, 3])
    with pytest.raises(ValueError, match="`column 1` has a missing cell"):
        model.predict(np.full((rows, 1), np.nan))


def test_one_row_of_a_frame_gets_the_answer_that_it_gets_among_many():
    rng = np.random.default_rng(0)
    word, count = rng.choice(["a", "b", "c", None], 200), rng.integers(0, 9, 200)
    frame = pd.DataFrame(
        {
            "single": rng.normal(size=200).astype(np.float32),
            "whole": count,
            "nullable": pd.array(np.where(count > 6, None, rng.permutation(count)), "Int64"),
            "object": pd.Series(word, dtype=object),
            "string": pd.array(rng.permutation(word), "string"),
            "category": pd.Categorical(rng.permutation(word)),
            "coded": pd.Categorical(rng.permutation(count)),
            "flag": rng.random(200) < 0.5,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 99, 200), "D"),
        }
    )
    model = gumption.HistGradientBoostingRegressor(min_samples_leaf=2, max_iter=21)
    together = model.fit(frame, rng.normal(size=200)).predict(frame)
    alone = [model.predict(frame.iloc[[at]])[0] for at in range(200)]
    np.testing.assert_array_equal(alone, together)
