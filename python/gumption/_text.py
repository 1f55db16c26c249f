"""Texts to sparse matrices, with scikit-learn's parameters and results."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import field
from importlib import import_module
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, Self, dataclass_transform

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gumption import _scikit
from gumption._data import Floats, is_missing
from gumption._estimator import Parameters, choose, threads_of, to_json
from gumption._native import Counts, Vocabulary

TWO_LETTERS = r"(?u)\b\w\w+\b"
SHORTEST_WORD = {TWO_LETTERS: 2, r"\b\w\w+\b": 2, r"(?u)\b\w+\b": 1, r"\b\w+\b": 1, r"\w+": 1}
"""The token patterns that the engine has. Any other runs in Python."""

Documents = list[str] | list[list[str]]


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
class Transformer(Parameters):
    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_vocabulary")

    def __sklearn_tags__(self) -> Any:
        return _scikit.text_tags()


class CountVectorizer(Transformer):
    """How often each term occurs in each text, as a SciPy sparse matrix.

    A callable, or a `token_pattern` other than a run of word characters, runs at Python's speed.
    `stop_words="english"` is scikit-learn's list, and needs that package.
    """

    input: Literal["content", "filename", "file"] = "content"
    encoding: str = "utf-8"
    decode_error: Literal["strict", "ignore", "replace"] = "strict"
    strip_accents: Literal["ascii", "unicode"] | Callable[[str], str] | None = None
    lowercase: bool = True
    preprocessor: Callable[[str], str] | None = None
    tokenizer: Callable[[str], Iterable[str]] | None = None
    stop_words: Literal["english"] | Collection[str] | None = None
    token_pattern: str | None = TWO_LETTERS
    ngram_range: tuple[int, int] = (1, 1)
    analyzer: Literal["word", "char", "char_wb"] | Callable[[Any], Iterable[str]] = "word"
    max_df: float = 1.0
    min_df: float = 1
    max_features: int | None = None
    vocabulary: Mapping[str, int] | Iterable[str] | None = None
    binary: bool = False
    dtype: DTypeLike = np.int64
    n_jobs: int | None = None

    def _decoded(self, document: Any) -> Any:
        if self.input != "content":
            document = Path(document).read_bytes() if self.input == "filename" else document.read()
        if isinstance(document, bytes):
            return document.decode(self.encoding, self.decode_error)
        if is_missing(document):
            raise ValueError(f"{document} is an invalid document; use an empty string for none")
        return document

    def _cleaned(self, text: str) -> str:
        if self.preprocessor is not None:
            return self.preprocessor(text)
        text = text.lower() if self.lowercase else text
        if callable(self.strip_accents):
            return self.strip_accents(text)
        if self.strip_accents is None or text.isascii():
            return text
        parts = unicodedata.normalize("NFKD", text)
        if self.strip_accents == "ascii":
            return "".join(filter(str.isascii, parts))
        return "".join(part for part in parts if not unicodedata.combining(part))

    def _cutter(self) -> Callable[[str], Iterable[str]] | None:
        """What cuts a text into words, if the engine cannot."""
        if self.analyzer != "word" or self.tokenizer is not None:
            return self.tokenizer if self.analyzer == "word" else None
        if self.token_pattern in SHORTEST_WORD:
            return None
        if self.token_pattern is None or (pattern := re.compile(self.token_pattern)).groups > 1:
            raise ValueError("token_pattern must be a pattern with at most one capturing group")
        return pattern.findall

    def get_stop_words(self) -> frozenset[str] | None:
        """The words that are dropped."""
        if self.stop_words == "english":
            return frozenset(import_module("sklearn.feature_extraction.text").ENGLISH_STOP_WORDS)
        if isinstance(self.stop_words, str):
            raise ValueError(f'stop_words must be "english" or a list, not {self.stop_words!r}')
        return None if self.stop_words is None else frozenset(self.stop_words)

    def _prepared(self, raw: Iterable[Any]) -> tuple[Documents, str]:
        """The documents, and what is left for the engine to do to them."""
        if isinstance(raw, str | bytes):
            raise ValueError("Iterable over raw text documents expected, string object received.")
        if len(getattr(raw, "shape", ())) > 1:
            raise ValueError("this takes one column of texts, and was given a table")
        choose("input", self.input, dict.fromkeys(("content", "filename", "file")))
        texts = raw.tolist() if hasattr(raw, "tolist") else list(raw)
        if self.input != "content" or set(map(type, texts)) != {str}:
            texts = list(map(self._decoded, texts))
        if callable(self.analyzer):
            return [list(self.analyzer(text)) for text in texts], "{}"
        shortest, longest = self.ngram_range
        if not 1 <= shortest <= longest:
            raise ValueError(f"ngram_range must ascend from 1 or more, not {self.ngram_range}")
        units = {unit: unit for unit in ("word", "char", "char_wb")}
        analyzer = {"unit": choose("analyzer", self.analyzer, units), "sizes": [shortest, longest]}
        if self.analyzer == "word":
            analyzer["stop_words"] = list(self.get_stop_words() or ())
            analyzer["words"] = {"runs": SHORTEST_WORD.get(self.token_pattern or "", 1)}
        foldings = {None: "off", "unicode": "accents", "ascii": "ascii"}
        is_own = callable(self.strip_accents)
        folding = "off" if is_own else choose("strip_accents", self.strip_accents, foldings)
        cut = self._cutter()
        if cut is None and self.preprocessor is None and not is_own:
            return texts, to_json(analyzer | {"lowercase": self.lowercase, "folding": folding})
        cleaned = list(map(self._cleaned, texts))
        documents = cleaned if cut is None else [list(cut(text)) for text in cleaned]
        return documents, to_json(analyzer | {"lowercase": False})

    def _given_terms(self, given: Mapping[str, int] | Iterable[str]) -> list[str]:
        terms = sorted(given) if isinstance(given, set | frozenset) else list(given)
        if isinstance(given, Mapping):
            terms.sort(key=given.__getitem__)
            if [given[term] for term in terms] != list(range(len(terms))):
                raise ValueError("the indices of vocabulary must run from 0, with no gap or repeat")
        if not terms or len(set(terms)) < len(terms):
            raise ValueError("vocabulary must hold some terms, each once")
        return terms

    def _between(self, documents: int) -> tuple[int, int]:
        def count(name: str, limit: float) -> float:
            if limit < 0 or (limit > 1 and not isinstance(limit, Integral)):
                raise ValueError(f"{name} must be a count, or a share from 0 to 1, not {limit!r}")
            return limit if isinstance(limit, Integral) else limit * documents

        fewest, most = count("min_df", self.min_df), count("max_df", self.max_df)
        if most < fewest and documents:
            raise ValueError("max_df corresponds to < documents than min_df")
        return math.ceil(fewest), math.floor(most)

    def _learn(self, raw: Iterable[Any]) -> Counts:
        (documents, analyzer), threads = self._prepared(raw), threads_of(self.n_jobs)
        if self.max_features is not None and self.max_features < 1:
            raise ValueError(f"max_features must be 1 or more, not {self.max_features!r}")
        if self.vocabulary is not None:
            found = Vocabulary(self._given_terms(self.vocabulary))
            counts = found.count(documents, analyzer, threads)
        else:
            found, counts = Vocabulary.learn(
                documents, analyzer, self._between(len(documents)), threads
            )
            if not found:
                raise ValueError("empty vocabulary: stop words, min_df and max_df leave no terms")
            if self.max_features is not None and self.max_features < len(found):
                cells, columns, _ = self._weighted(counts, False, None, np.empty(0))
                # NumPy's own sort, on the same type, breaks ties as it does for scikit-learn.
                totals, terms = np.bincount(columns, cells).astype(self.dtype), found.terms()
                kept = np.sort(np.argsort(-totals)[: self.max_features])
                found = Vocabulary([terms[at] for at in kept])
                counts = found.count(documents, analyzer, threads)
        self._vocabulary, self.fixed_vocabulary_ = found, self.vocabulary is not None
        vars(self).pop("_places", None)
        return counts

    def _fitted(self) -> Vocabulary:
        if not hasattr(self, "_vocabulary"):
            if self.vocabulary is None:
                raise _scikit.not_fitted(self)
            return Vocabulary(self._given_terms(self.vocabulary))
        return self._vocabulary

    def _weighted(
        self, counts: Counts, sublinear: bool, norm: str | None, factors: Floats
    ) -> tuple[Floats, NDArray[np.uint32], NDArray[np.uintp]]:
        weighting = to_json({"binary": self.binary, "sublinear": sublinear, "norm": norm})
        return counts.weighted(weighting, factors, threads_of(self.n_jobs))

    def _weighting(self) -> tuple[bool, str | None, Floats]:
        return False, None, np.empty(0)

    def _type(self) -> DTypeLike:
        return self.dtype

    def _matrix(self, counts: Counts) -> Any:
        cells, columns, starts = self._weighted(counts, *self._weighting())
        parts = (
            cells.astype(self._type(), copy=False),
            columns.view(np.int32),
            starts.view(np.intp),
        )
        shape = (len(starts) - 1, len(self._fitted()))
        matrix = import_module("scipy.sparse").csr_matrix(parts, shape)
        matrix.has_canonical_format = True
        return matrix

    def fit(self, raw_documents: Iterable[Any], y: object = None) -> Self:
        """Learns the terms of some texts."""
        self._learn(raw_documents)
        return self

    def fit_transform(self, raw_documents: Iterable[Any], y: object = None) -> Any:
        """Learns the terms of some texts, and gives their matrix in the same pass."""
        return self._matrix(self._learn(raw_documents))

    def transform(self, raw_documents: Iterable[Any]) -> Any:
        """A row for each text, and a column for each known term."""
        known = self._fitted()
        return self._matrix(known.count(*self._prepared(raw_documents), threads_of(self.n_jobs)))

    def inverse_transform(self, X: Any) -> list[NDArray[Any]]:
        """The terms of each row."""
        terms, rows = self.get_feature_names_out(), import_module("scipy.sparse").csr_matrix(X)
        return [terms[row.nonzero()[1]] for row in rows]

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        """The term of each column."""
        return np.array(self._fitted().terms(), dtype=object)

    @property
    def vocabulary_(self) -> dict[str, int]:
        """The column of each term. It is built at its first use, which can cost more than `fit`."""
        if not hasattr(self, "_places"):
            self._places = {term: at for at, term in enumerate(self._fitted().terms())}
        return self._places


class TfidfVectorizer(CountVectorizer):
    """The TF-IDF weight of each term in each text; see `CountVectorizer`."""

    dtype: DTypeLike = np.float64
    norm: Literal["l1", "l2"] | None = "l2"
    use_idf: bool = True
    smooth_idf: bool = True
    sublinear_tf: bool = False

    def _learn(self, raw: Iterable[Any]) -> Counts:
        choose("norm", self.norm, dict.fromkeys(("l1", "l2", None)))
        counts = super()._learn(raw)
        vars(self).pop("idf_", None)
        if self.use_idf:
            self.idf_ = counts.factors(len(self._vocabulary), self.smooth_idf)
        return counts

    def _weighting(self) -> tuple[bool, str | None, Floats]:
        if self.use_idf and not hasattr(self, "idf_"):
            raise _scikit.not_fitted(self)
        factors = np.ascontiguousarray(self.idf_ if self.use_idf else [], np.float64)
        return self.sublinear_tf, self.norm, factors

    def _type(self) -> DTypeLike:
        return np.float32 if np.dtype(self.dtype) == np.float32 else np.float64
