"""From a model file to an estimator or a service, and from mail to columns."""

import json
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import gumption
from gumption import _data, _native, _no_labels
from gumption._estimator import Estimator, threads_of
from gumption._labels import read_classes
from gumption.nn import _generative, _media


def load(path: str | os.PathLike[str]) -> Any:
    """Opens a model file as the estimator that saved it, ready to predict.

    A file from the command gives an `AutoClassifier`, an `AutoRegressor`, an `AutoClusterer`, an
    `AnomalyDetector` or an estimator of `gumption.nn`. The file holds only data, so opening it
    runs no code.
    """
    os.stat(path)  # For Python's own FileNotFoundError.
    model = _native.load(path)
    if isinstance(model, _native.MediaModel):
        return _media.adopt(model)
    if isinstance(model, _native.NetModel):
        return _generative.adopt(model)
    if isinstance(model, _native.Chat):
        chat = gumption.Chat(method=model.method)
        chat._model = model
        return chat
    if isinstance(model, _native.UnlabelledModel):
        return _no_labels.adopt(model)
    if isinstance(model, _native.Hmm):
        return gumption.hmm._adopt(model)
    if isinstance(model, _native.Monitor):
        return gumption.monitor.Monitor()._adopt(model)
    spellings = model.classes
    try:
        origin = json.loads(model.origin or "{}")
        name = origin.get("estimator", "AutoClassifier" if spellings else "AutoRegressor")
        kind = getattr(gumption, name)
        if not issubclass(kind, Estimator) or kind._classifies != bool(spellings):
            raise TypeError(f"{name} does not suit its target")
        params = origin.get("params", {}).items()
        estimator = kind(**{k: dict(v["items"]) if isinstance(v, dict) else v for k, v in params})
        classes = read_classes(spellings, origin.get("dtype")) if spellings else None
    except (AttributeError, KeyError, TypeError, ValueError) as cause:
        raise ValueError(
            f"{path}: cannot rebuild the estimator: {cause}\nhelp: install a newer gumption"
        ) from None
    estimator._adopt(model, classes)
    return estimator


@contextmanager
def updating(path: str | os.PathLike[str]) -> Iterator[Any]:
    """Gives the model in a file, and saves it there if the block ends without an error.

    It takes turns with `gumption update` and with other such blocks, so that no lesson is lost.
    """
    os.stat(path)
    with closing(_native.Lock(path)):
        model = load(path)
        yield model
        model.save(path)


def read_texts(
    path: str | os.PathLike[str], n_jobs: int | None = None
) -> dict[str, list[str | None]]:
    """The columns that the command makes of mail, or of a folder of texts or mail, for a frame.

    An empty cell, such as the `class` of a document in no class's folder, is None.
    """
    os.stat(path)
    columns, notes = _native.read_texts(path, threads_of(n_jobs))
    _data.warn(notes)
    return {name: [cell or None for cell in cells] for name, cells in columns}


def serve(
    path: str | os.PathLike[str],
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    body_limit: int = 10_000_000,
    cases: str | os.PathLike[str] | None = None,
) -> None:
    """Serves a model file over HTTP, as `gumption serve` does, until Ctrl-C."""
    _native.serve(path, (host, port), body_limit, cases, partial(print, flush=True))
