"""Text against scikit-learn's TF-IDF and linear SVM, and the spam filter's and the chat's figures.

The rival is tuned as an expert would: each set of features is made once, then `C` is searched.
"""

import email
import re
import subprocess
import tarfile
import time
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import RELEASE, WORK, held_out, print_table
from estimators import seconds
from numpy.typing import NDArray
from scipy import sparse
from sklearn import svm
from sklearn.feature_extraction import text as rival_text
from sklearn.model_selection import GridSearchCV, StratifiedKFold

import gumption

VECTORIZERS: dict[str, dict[str, Any]] = {
    "words": {},
    "pairs": {"ngram_range": (1, 2)},
    "pieces": {"analyzer": "char_wb", "ngram_range": (2, 5)},
}
FEATURES = [("words",), ("pairs",), ("pieces",), ("pairs", "pieces")]
PRICES = [0.3, 1, 3, 10]
BANKING_TRAINING_ROWS = 10_003
CORPORA = ["sms_spam", "banking77", "movie_reviews", "spamassassin"]
SPLITS = 5
LEAD = 5
"""Our search gets this many times less time than the rival's took."""

Rows = NDArray[np.bool_]


def unpacked(data: Path) -> Path:
    with tarfile.open(data / "spamassassin.tar.gz") as archive:
        archive.extractall(WORK / "mail", filter="data")
    return WORK / "mail"


def shown(path: Path) -> str:
    """A message's subject, sender and body, by Python's own parser."""
    message = email.message_from_bytes(path.read_bytes())
    parts = [part for part in message.walk() if part.get_content_maintype() == "text"]
    bodies = [part.get_payload(decode=True) for part in parts]
    body = " ".join(own.decode("latin-1") for own in bodies if isinstance(own, bytes))
    return f"{message['subject']}\n{message['from']}\n{re.sub('<[^<>]*>', ' ', body)}"


def corpus(data: Path, name: str) -> pd.DataFrame:
    if name != "spamassassin":
        return pd.read_csv(data / f"{name}.csv.gz")
    paths = sorted(unpacked(data).glob("*/*"))
    return pd.DataFrame({"text": map(shown, paths), "label": [p.parent.name for p in paths]})


def tests_of(name: str, rows: int) -> list[Rows]:
    if name == "banking77":
        return [np.arange(rows) >= BANKING_TRAINING_ROWS]
    return [held_out(rows, split) for split in range(SPLITS)]


def fitted(library: Any, machines: Any, names: Sequence[str], c: float, rows: pd.DataFrame) -> Any:
    """What answers new texts, from one pipeline of either library."""
    makers = [library.TfidfVectorizer(sublinear_tf=True, **VECTORIZERS[name]) for name in names]
    joined = partial(sparse.hstack, format="csr") if len(names) > 1 else lambda all_: all_[0]
    x = joined([maker.fit_transform(rows.text) for maker in makers])
    machine = machines.LinearSVC(C=c).fit(x, rows.label)
    return lambda texts: machine.predict(joined([maker.transform(texts) for maker in makers]))


def tuned(rows: pd.DataFrame, threads: int) -> tuple[Sequence[str], float]:
    made = {
        name: rival_text.TfidfVectorizer(sublinear_tf=True, **settings).fit_transform(rows.text)
        for name, settings in VECTORIZERS.items()
    }

    def best(names: Sequence[str]) -> tuple[float, Sequence[str], float]:
        folds = StratifiedKFold(3, shuffle=True, random_state=0)
        search = GridSearchCV(svm.LinearSVC(), {"C": PRICES}, cv=folds, n_jobs=threads, refit=False)
        search.fit(sparse.hstack([made[name] for name in names], format="csr"), rows.label)
        return search.best_score_, names, search.best_params_["C"]

    return max(map(best, FEATURES), key=lambda found: found[0])[1:]


def pipelines(data: Path, name: str, threads: int, repeats: int) -> list[str]:
    frame, figures = corpus(data, name), []
    for test in tests_of(name, len(frame)):
        rows, (texts, truth) = frame[~test], (frame.text[test], frame.label[test])
        start = time.perf_counter()
        names, c = tuned(rows, threads)
        theirs = partial(fitted, rival_text, svm, names, c, rows)
        their_accuracy = np.mean(theirs()(texts) == truth)
        searching = time.perf_counter() - start
        own = gumption.AutoClassifier(searching / LEAD, n_jobs=threads).fit(rows.text, rows.label)
        ours = partial(fitted, gumption, gumption, names, c, rows)
        same = [np.mean(ours()(texts) == truth), seconds(theirs, 1) / seconds(ours, repeats)]
        figures.append([their_accuracy, searching, own.score(texts, truth), *same])
    rival, searching, own_accuracy, same_accuracy, ratio = np.mean(figures, axis=0)
    return [
        name,
        f"{rival:.4f}",
        f"{searching:.1f}",
        f"{own_accuracy:.4f}",
        f"{same_accuracy:.4f}",
        f"{ratio:.1f}×",
    ]


def vectorising(data: Path, name: str, threads: int, repeats: int) -> list[str]:
    texts, cells = corpus(data, name).text.tolist(), [name]
    for settings in VECTORIZERS.values():
        ours = gumption.TfidfVectorizer(n_jobs=threads, **settings)
        theirs = rival_text.TfidfVectorizer(**settings)
        own, their = (seconds(partial(v.fit_transform, texts), repeats) for v in (ours, theirs))
        cells.append(f"{their / own:.1f}× ({sum(map(len, texts)) / own / 1e6:.0f} MB/s)")
    return cells


def promises(data: Path, threads: int) -> Iterator[tuple[str, str]]:
    sms, rates = corpus(data, "sms_spam"), []
    for test in tests_of("sms_spam", len(sms)):
        model = gumption.AutoClassifier(10, max_false_positive_rate=0.005, n_jobs=threads)
        flagged = model.fit(sms.text[~test], sms.label[~test]).predict(sms.text[test]) == "spam"
        rates.append([flagged[sms.label[test] == own].mean() for own in ("ham", "spam")])
    for what, column in zip(("false positives", "recall"), np.transpose(rates), strict=True):
        yield f"SMS under a cap of 0.5%: {what}", ", ".join(f"{own:.2%}" for own in column)

    for name, labelled in (("sms_spam", 100), ("movie_reviews", 100), ("banking77", 500)):
        frame = corpus(data, name)
        test = tests_of(name, len(frame))[0]
        rows = frame[~test].sample(frac=1, random_state=0)
        labels = rows.label.where(np.arange(len(rows)) < labelled).to_numpy(object)
        models = (
            gumption.AutoClassifier(20, n_jobs=threads).fit(rows.text[:end], labels[:end])
            for end in (labelled, None)
        )
        scores = (f"{own.score(frame.text[test], frame.label[test]):.1%}" for own in models)
        yield f"{name} from {labelled} labels: alone, and with the other rows", ", ".join(scores)

    command, mail, saved = RELEASE / "gumption", unpacked(data), WORK / "spam.gum"
    for flags in ([], ["--updatable"], ["--single"]):
        learn = [command, "learn", mail, "--max-false-positive-rate", "0.01", "--out", saved]
        subprocess.run([*map(str, learn), *flags], check=True, capture_output=True)
        times = [answer_seconds(saved, message) for message in sorted(mail.glob("*/*"))[::3]]
        middle, high = 1e3 * np.quantile(times, [0.5, 0.95])
        size = f"{saved.stat().st_size / 1e6:.1f} MB"
        yield (
            f"One message, from process start {' '.join(flags)}",
            f"{middle:.1f} ms, 95% under {high:.1f} ms; {size}",
        )


def chats(data: Path, threads: int) -> Iterator[tuple[str, str]]:
    sms = corpus(data, "sms_spam")
    banking = corpus(data, "banking77")
    first, later = banking[:BANKING_TRAINING_ROWS], banking[BANKING_TRAINING_ROWS:]
    for method, each in product(("svm", "evolved"), (None, 5, 1)):
        rows = first if each is None else first.groupby("label").sample(each, random_state=0)
        chat = gumption.Chat(method=method, n_jobs=threads).fit(rows.text, rows.label)
        unknown, strange = (pd.isna(chat.predict(own.text)).mean() for own in (later, sms))
        shares = f"{chat.score(later.text, later.label):.1%} right, {unknown:.1%} unanswered"
        title = f"Chat by {method} from {len(rows)} pairs"
        yield title, f"{shares}; of SMS messages, {strange:.1%} unanswered"


def answer_seconds(model: Path, message: Path) -> float:
    with message.open() as source:
        start = time.perf_counter()
        command = [str(RELEASE / "gumption"), "predict", str(model), "-"]
        subprocess.run(command, stdin=source, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start


def main(data: Path, names: Sequence[str], threads: int, repeats: int) -> None:
    warnings.simplefilter("ignore")
    parts = set(names) - set(CORPORA) or {"vectorising", "pipelines", "promises", "chats"}
    corpora = [name for name in CORPORA if name in names] or CORPORA
    if "vectorising" in parts:
        print_table(
            ["Corpus", *VECTORIZERS], (vectorising(data, own, threads, repeats) for own in corpora)
        )
    if "pipelines" in parts:
        header = ["Corpus", "Rival's accuracy", "Its tuning, s", "`learn` in a fifth of that"]
        header += ["Its pipeline in our classes", "Times faster"]
        print_table(header, (pipelines(data, own, threads, repeats) for own in corpora))
    if "promises" in parts:
        print_table(["Measure", "Figure"], promises(data, threads))
    if "chats" in parts:
        print_table(["Measure", "Figure"], chats(data, threads))
