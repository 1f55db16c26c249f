"""Gaussian mixtures."""

from __future__ import annotations

from dataclasses import field
from typing import Any, ClassVar, Literal, Self

import numpy as np

from gumption import _data, _native, _scikit
from gumption._data import Floats
from gumption._estimator import Seed, choose, seed_of, to_json
from gumption._points import Integers, Unlabelled, numbers, whole


class GaussianMixture(Unlabelled):
    """Gaussians fitted by EM, from a start by k-means or at `means_init`."""

    n_components: int = field(default=1, kw_only=False)
    covariance_type: Literal["full", "tied", "diag", "spherical"] = "full"
    tol: float = 1e-3
    reg_covar: float = 1e-6
    max_iter: int = 100
    n_init: int = 1
    init_params: Literal["kmeans"] = "kmeans"
    means_init: Floats | None = None
    random_state: Seed = None
    n_jobs: int | None = None

    _kind: ClassVar[str] = "density_estimator"
    _takes_sparse: ClassVar[bool] = False

    def fit(self, X: Any, y: Any = None) -> Self:
        """Finds `weights_`, `means_` and `covariances_`."""
        if hasattr(X, "toarray"):
            raise TypeError("a mixture does not suit sparse rows; give it X.toarray()")
        x, k, kind = numbers(X), whole("n_components", self.n_components), self.covariance_type
        d = x.shape[1]
        # The engine repeats what components share: its shape, and where scikit-learn's part is.
        layouts = {
            "full": ((k, d, d), ...),
            "tied": ((k, d, d), 0),
            "diag": ((k, d), ...),
            "spherical": ((k, d), np.s_[:, 0]),
        }
        shape, part = choose("covariance_type", kind, layouts)
        choose("init_params", self.init_params, {"kmeans": None})
        settings = {
            "components": k,
            "covariance": kind,
            "floor": self.reg_covar,
            "tolerance": self.tol,
            "passes": whole("max_iter", self.max_iter),
            "tries": whole("n_init", self.n_init),
            "means": None if self.means_init is None else numbers(self.means_init).ravel(),
        }
        found = self._cloud(x).mixture(to_json(settings))
        (self.weights_, means, spreads), self.lower_bound_, self.n_iter_, self.converged_ = found
        self.means_, self.covariances_ = means.reshape(k, d), spreads.reshape(shape)[part]
        self._layout = kind, shape
        if not self.converged_:
            advice = "GaussianMixture did not converge; raise max_iter or tol"
            _data.warn([advice], _scikit.warning("ConvergenceWarning"))
        return self._remember(X, x)

    def _gaussians(self) -> tuple[str, Floats, Floats, Floats]:
        kind, shape = self._layout
        spreads = self.covariances_[:, None] if kind == "spherical" else self.covariances_
        spreads = np.broadcast_to(spreads, shape).ravel()
        return to_json(kind), self.weights_, self.means_.ravel(), spreads

    def _posterior(self, X: Any, shares: bool = False) -> tuple[Floats, Integers, Floats, int]:
        return self._cloud(self._new(X)).posterior(self._gaussians(), shares)

    @property
    def precisions_(self) -> Floats:
        """The inverses of `covariances_`."""
        is_matrix = self._layout[0] in ("full", "tied")
        inverses: Floats = np.linalg.inv(self.covariances_) if is_matrix else 1 / self.covariances_
        return inverses

    def predict(self, X: Any) -> Integers:
        """Each row's likeliest component."""
        return self._posterior(X)[1]

    def fit_predict(self, X: Any, y: Any = None) -> Integers:
        """Fits, and returns each row's likeliest component."""
        return self.fit(X).predict(X)

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability for each component."""
        return self._posterior(X, True)[2].reshape(-1, len(self.weights_))

    def score_samples(self, X: Any) -> Floats:
        """The logarithm of the density at each row."""
        return self._posterior(X)[0]

    def score(self, X: Any, y: Any = None) -> float:
        """The mean of `score_samples`."""
        return float(self.score_samples(X).mean())

    def bic(self, X: Any) -> float:
        """The Bayesian information criterion; lower is better."""
        densities, *_, parameters = self._posterior(X)
        return float(parameters * np.log(len(densities)) - 2 * densities.sum())

    def aic(self, X: Any) -> float:
        """Akaike's information criterion; lower is better."""
        densities, *_, parameters = self._posterior(X)
        return float(2 * parameters - 2 * densities.sum())

    def sample(self, n_samples: int = 1) -> tuple[Floats, Integers]:
        """Random rows, and the component of each."""
        self._require_fit()
        count, seed = whole("n_samples", n_samples), seed_of(self.random_state)
        cells, labels = _native.mixture_sample(self._gaussians(), count, seed)
        return cells.reshape(count, -1), labels
