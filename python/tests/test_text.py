"""Vectorizers against scikit-learn's, and text through the other estimators."""

import pickle
import random

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import svm
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text as theirs
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import gumption
from conftest import PENGUINS

PARTS = [
    *("the", "The", "cat", "cats", "sat", "and", "a", "I", "x_y", "42", "3.5", "it's", "<b>", "!!"),
    *("café", "CAFÉ", "naïve", "Straße", "İstanbul", "ΟΔΟΣ", "ǆ", "ﬁne", "½", "²", "e\u0301"),
    *("中奖", "今天天气", "मानक", "\uff57\uff49", "🙂", ",", "-"),
    *("  ", "\n", "\t", "\u00a0", "\x1c", "\u200b"),
]


def texts(count, seed):
    rng = random.Random(seed)
    return [
        "".join(rng.choice(PARTS) + rng.choice(["", " ", " "]) for _ in range(rng.randrange(25)))
        for _ in range(count)
    ]


SETTINGS = [
    {},
    {"ngram_range": (1, 3), "min_df": 2, "max_df": 0.3},
    {"ngram_range": (2, 2), "lowercase": False, "binary": True},
    {"analyzer": "char", "ngram_range": (1, 3), "strip_accents": "unicode"},
    {"analyzer": "char_wb", "ngram_range": (3, 6), "strip_accents": "ascii"},
    {"stop_words": "english", "ngram_range": (1, 2), "min_df": 0.02},
    {"stop_words": ["cat"], "token_pattern": r"(?u)\b\w+\b", "max_df": 40},
    {"max_features": 300, "ngram_range": (1, 2)},
    {"max_features": 50, "binary": True, "dtype": np.float32},
    {"token_pattern": r"([a-zé]+)s?", "strip_accents": "unicode", "ngram_range": (1, 2)},
    {"tokenizer": str.split, "token_pattern": None, "strip_accents": "ascii"},
    {"preprocessor": str.upper, "analyzer": "char_wb"},
    {"analyzer": str.split},
    {"vocabulary": ["the", "zebra", "cat"]},
    {"vocabulary": {"sat": 1, "the cat": 0}, "ngram_range": (1, 2)},
]
WEIGHTINGS = [
    {"norm": "l1", "sublinear_tf": True},
    {"norm": None, "smooth_idf": False},
    {"use_idf": False},
]


@pytest.mark.parametrize(
    ("name", "settings"),
    [("CountVectorizer", own) for own in SETTINGS]
    + [("TfidfVectorizer", own) for own in SETTINGS + WEIGHTINGS],
)
def test_a_vectorizer_gives_what_scikit_learns_gives(name, settings):
    ours, rival = (getattr(library, name)(**settings) for library in (gumption, theirs))
    first, later = texts(1200, 0), texts(100, 1)
    for found, expected in [
        [own.fit_transform(first) for own in (ours, rival)],
        [own.transform(later) for own in (ours, rival)],
    ]:
        assert (type(found), found.dtype, found.shape) == (
            type(expected),
            expected.dtype,
            expected.shape,
        )
        assert abs(found - expected).max() < (1e-6 if found.dtype == np.float32 else 1e-12)
    assert ours.vocabulary_ == rival.vocabulary_
    assert ours.get_feature_names_out().tolist() == rival.get_feature_names_out().tolist()


def test_a_vectorizer_takes_files_and_bytes_and_survives_pickling(tmp_path):
    some, paths = texts(20, 0), [tmp_path / str(at) for at in range(20)]
    for path, text in zip(paths, some, strict=True):
        path.write_bytes(text.encode("utf-16"))
    fitted = gumption.TfidfVectorizer().fit(iter(some))
    expected = fitted.transform(pd.Series(some)).toarray()
    from_files = gumption.TfidfVectorizer(input="filename", encoding="utf-16")
    assert (from_files.fit_transform(paths).toarray() == expected).all()
    twin = pickle.loads(pickle.dumps(fitted))
    assert (twin.transform([text.encode() for text in some]).toarray() == expected).all()
    assert sorted(fitted.inverse_transform(fitted.transform(["the cat"]))[0]) == ["cat", "the"]


@pytest.mark.parametrize(
    ("settings", "documents", "cause"),
    [
        ({}, "one text", "string object"),
        ({}, ["a text", np.nan], "invalid document"),
        ({}, pd.DataFrame({"text": ["a text"]}), "one column"),
        ({}, ["a", ""], "empty vocabulary"),
        ({"min_df": 2, "max_df": 1}, ["a text"], "max_df"),
        ({"min_df": 1.5}, ["a text"], "min_df"),
        ({"ngram_range": (2, 1)}, ["a text"], "ngram_range"),
        ({"analyzer": "words"}, ["a text"], "analyzer"),
        ({"vocabulary": {"a": 0, "b": 2}}, ["a text"], "no gap"),
    ],
)
def test_a_vectorizer_names_its_refusals(settings, documents, cause):
    with pytest.raises(ValueError, match=cause):
        gumption.TfidfVectorizer(**settings).fit(documents)
    with pytest.raises(NotFittedError):
        gumption.TfidfVectorizer().transform(["a text"])


def topics(count, seed, classes=2):
    y = np.arange(count) % classes
    return [f"{text} topic{own}" for text, own in zip(texts(count, seed), y, strict=True)], y


@pytest.mark.parametrize("classes", [2, 11])
def test_a_pipeline_finds_scikit_learns_machines(classes):
    x, y = topics(400, 0, classes)
    y[::7] = 0
    ours = make_pipeline(gumption.TfidfVectorizer(), gumption.LinearSVC())
    rival = make_pipeline(theirs.TfidfVectorizer(), svm.LinearSVC(tol=1e-8))
    assert clone(ours).fit(x, y)[-1].coef_ == pytest.approx(rival.fit(x, y)[-1].coef_, abs=1e-3)
    search = GridSearchCV(ours, {"tfidfvectorizer__max_df": [1, 1.0]}, cv=2).fit(x, y)
    assert search.best_index_ == 1


def test_a_list_of_texts_is_learned_explained_and_shared_with_the_command(tmp_path, command):
    (x, y), (later, truth) = topics(200, 0), topics(50, 1)
    model = gumption.AutoClassifier(trials=2).fit(pd.Series(x, name="note"), y)
    frame = pd.DataFrame({"note": later})
    for form in (later, np.array(later), frame, frame["note"], pl.Series(later)):
        assert model.score(form, truth) == 1
    assert model.explain_row(["the cat sat topic1"])["words"][0]["word"] == "topic1"
    model.save(tmp_path / "m.gum")
    frame.to_csv(tmp_path / "later.csv", index=False)
    answers = command("predict", "m.gum", "later.csv", "--json")["predictions"]
    assert [own["p_1"] for own in answers] == pytest.approx(model.predict_proba(later)[:, 1])


def test_rows_with_no_class_are_counted_and_wrong_ones_listed():
    x, y = topics(300, 0)
    labels = [None if row >= 200 else "ab"[own ^ (row == 17)] for row, own in enumerate(y)]
    model = gumption.AutoClassifier(trials=3, mislabelled=1, class_weight="balanced")
    with pytest.warns(gumption.DataWarning, match="no class.*100"):
        model.fit(x, labels)
    assert model.classes_.tolist() == ["a", "b"]
    assert [own["row"] for own in model.report_["mislabelled"]] == [18]


def test_a_chat_answers_learns_and_opens_in_the_command(tmp_path, command):
    faq = pd.read_csv(PENGUINS.with_name("faq.csv"))
    chat = gumption.Chat().fit(faq["question"], faq["reply"])
    assert chat.score(faq["question"], faq["reply"]) == 1
    assert chat.ask("gift vouchers").reply is None
    chat.teach("gift vouchers", "See Gifts.").save(tmp_path / "faq.gum")
    assert command("chat", "faq.gum", "a voucher") == "See Gifts.\n"
    for twin in (gumption.load(tmp_path / "faq.gum"), pickle.loads(pickle.dumps(chat))):
        assert twin.ask("a voucher", top=2) == chat.ask("a voucher", top=2)


@pytest.mark.filterwarnings("ignore::gumption.DataWarning")
def test_mail_is_read_as_the_command_reads_it(tmp_path, command):
    for row in range(40):
        folder = tmp_path / "mail" / ["ham", "spam"][row % 2]
        folder.mkdir(parents=True, exist_ok=True)
        head = f"From: desk{row % 3}@example.org\nSubject: note {row % 5}\nContent-Type: text/html"
        word = ["agenda", "prize"][row % 2]
        (folder / f"{row:02}.eml").write_text(f"{head}\n\n<p>the caf&eacute; {word}</p>")
    mail = pd.DataFrame(gumption.read_texts(tmp_path / "mail"))
    assert mail.iloc[0].tolist() == [
        "ham/00.eml",
        "note 0",
        "desk0@example.org",
        "the café agenda",
        "ham",
    ]
    fields = dict.fromkeys(["subject", "sender", "body"], "text")
    model = gumption.AutoClassifier(trials=1, kinds=fields).fit(mail[list(fields)], mail["class"])
    message = pd.DataFrame(gumption.read_texts(tmp_path / "mail" / "spam" / "01.eml"))
    assert model.predict(message).tolist() == ["spam"]

    command("learn", "mail", "--trials", 1)
    answers = command("predict", "mail.gum", "mail", "--json")["predictions"]
    found = gumption.load(tmp_path / "mail.gum").predict_proba(mail)[:, 1]
    assert found == pytest.approx([own["p_spam"] for own in answers])
    with pytest.raises(ValueError, match="neither mail nor"):
        gumption.read_texts(PENGUINS)
