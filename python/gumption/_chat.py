"""Answers from pairs of a question and its reply."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from dataclasses import field
from typing import Any, NamedTuple, Self, dataclass_transform

from gumption import _native, _scikit
from gumption._data import is_missing
from gumption._estimator import Parameters, Seed, seed_of, threads_of


class Answer(NamedTuple):
    """What a `Chat` makes of a message."""

    reply: str | None
    """The best reply, or None if it does not know."""
    ranked: list[tuple[str, float]]
    """The best replies even then, each with its confidence."""


def _texts(cells: Iterable[Any], what: str) -> list[str]:
    if isinstance(cells, str):
        raise ValueError(f"{what} must be a list of texts, not one text")
    return ["" if is_missing(cell) else str(cell) for cell in cells]


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
class Answerer(Parameters):
    _model: _native.Chat

    def _fitted(self) -> _native.Chat:
        if not hasattr(self, "_model"):
            raise _scikit.not_fitted(self)
        return self._model


class Chat(Answerer):
    """Ranks known replies for a new message, and says when it does not know.

    `method` is "svm", or "evolved" for a network that weighs the message's phrases.
    """

    method: str = "svm"
    random_state: Seed = None
    n_jobs: int | None = None

    def fit(self, questions: Iterable[str], replies: Iterable[str]) -> Self:
        """Learns from each question and its reply. A pair with a blank side is passed over."""
        pairs = list(zip(_texts(questions, "questions"), _texts(replies, "replies"), strict=True))
        seed, threads = seed_of(self.random_state), threads_of(self.n_jobs)
        self._model = _native.Chat.learn(pairs, self.method, seed, threads)
        return self

    def _answers(self, messages: list[str], top: int) -> list[Answer]:
        found = json.loads(self._fitted().ask(messages, top, threads_of(self.n_jobs)))
        return [
            Answer(own["reply"], [(each["reply"], each["confidence"]) for each in own["ranked"]])
            for own in found
        ]

    def ask(self, message: str, top: int = 3) -> Answer:
        """The reply to one message, with the `top` candidates."""
        return self._answers([message], top)[0]

    def predict(self, messages: Iterable[str]) -> list[str | None]:
        """The reply to each message, or None where it does not know."""
        return [answer.reply for answer in self._answers(_texts(messages, "messages"), 0)]

    def score(self, messages: Iterable[str], replies: Iterable[str]) -> float:
        """The share of the messages that get their reply."""
        pairs = list(zip(self.predict(messages), _texts(replies, "replies"), strict=True))
        return sum(own == right.strip() for own, right in pairs) / len(pairs)

    def teach(self, question: str, reply: str) -> Self:
        """Learns that a question has this reply, which may be new, in place of any that it had."""
        self._model = self._fitted().taught(question, reply, threads_of(self.n_jobs))
        return self

    @property
    def replies_(self) -> list[str]:
        """Its different replies."""
        return self._fitted().replies

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file that `gumption.load` and `gumption chat` read. It holds every pair."""
        self._fitted().save(path)
