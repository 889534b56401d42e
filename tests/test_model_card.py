"""What a fitted classifier shows."""

import pickle
import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TimeSeriesSplit

import corruptlabels as cl

X, CODES, _ = cl.datasets.make_gaussians(1000, random_state=0)
NAMES = np.array(["<i>ham", "<script>$spam$"], object)
TRUTH = NAMES[CODES]
Y = cl.flip_labels(TRUTH, rho_pos=0.3, rho_neg=0.1, pos_label=NAMES[1], random_state=0)
ANSWERS = np.where(np.arange(1000) < 200, TRUTH, None)


def model(**how):
    return cl.CorruptedLabelClassifier(
        LogisticRegression(), pos_label=NAMES[1], random_state=0, **how
    )


def listed(html):
    """The positions of the likeliest errors."""
    table = html.partition("The likeliest label errors")[2]
    return [int(cell) for cell in re.findall(r"<tr>\s*<td[^>]*>(\d+)</td>", table)]


def test_the_file_holds_everything_and_users_text_stays_text(tmp_path):
    clf, figures = model().fit(X, Y, audit=ANSWERS), plt.get_fignums()
    data = pd.DataFrame(
        {"<u>note": "<img src=x onerror=alert(1)> Yorùbá"}, [f"id{k}" for k in range(1000)]
    )
    html = clf.to_html(tmp_path / "report.html", data=data)
    assert (tmp_path / "report.html").read_text("utf-8") == html
    assert clf.evaluation_._repr_html_() in html and clf.noise_._repr_html_() in html
    assert not re.search("<(script|i|u)>|<img src=x|https?:", html)
    assert html.count('<img src="data:image/png') == 2 and html.count("Yorùbá") == 10
    assert plt.get_fignums() == figures


def test_the_index_is_shown_only_if_asked_for():
    clf, data = model().fit(X, Y), pd.Series("text", [f"id{k}" for k in range(1000)])
    html = clf.to_html(data=data, index=True)
    assert f">id{listed(html)[0]}<" in html and ">id" not in clf.to_html(data=data)


def test_half_an_emoji_is_saved(tmp_path):
    data = pd.Series(["cut \ud83d"] * 1000, dtype=object)
    model().fit(X, Y).to_html(tmp_path / "report.html", data=data)
    assert (tmp_path / "report.html").read_text("utf-8").count("cut \\ud83d") == 10


def test_the_errors_are_those_of_find_label_errors():
    for how in ({}, {"verified": ANSWERS}):
        clf = model().fit(X, Y, **how)
        found = cl.find_label_errors(Y, clf.oof_scores_, noise=clf.noise_, **how)
        rows = listed(clf.to_html())
        assert rows == found["p_wrong"].nlargest(10).index.tolist()
        assert np.mean(Y[rows] != TRUTH[rows]) >= 0.8 and "No grade" in clf.to_html()


def test_neither_a_pickle_nor_a_report_holds_the_index():
    y = pd.Series(Y, [f"someone{k}@example.org" for k in range(1000)])
    clf = model().fit(X, y, audit=pd.Series(ANSWERS, y.index))
    assert b"example.org" not in pickle.dumps(clf)
    assert pickle.loads(pickle.dumps(clf)).to_html() == clf.to_html()


def test_a_notebook_shows_the_report_once_fitted_and_obeys_scikit_learn():
    clf = model()
    assert "likeliest" not in clf._repr_html_()
    with pytest.raises(NotFittedError):
        clf.to_html()
    assert "likeliest" in clf.fit(X, Y)._repr_mimebundle_()["text/html"]
    with config_context(display="text"):
        assert list(clf._repr_mimebundle_()) == ["text/plain"]


@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
def test_every_kind_of_fit_can_be_shown():
    votes = pd.DataFrame(
        {
            k: np.where(np.random.default_rng(k).random(1000) < 0.8, TRUTH, NAMES[1 - CODES])
            for k in range(3)
        }
    )
    fits = [
        model(cv=TimeSeriesSplit(3)).fit(X, Y),
        model(noise="mutual", metric="balanced_accuracy").fit(X, Y, audit=ANSWERS),
        model(noise="pu").fit(X, np.where(Y == TRUTH, Y, NAMES[0])),
        model().fit(X, Y, np.arange(1000) % 3),
        model().fit(X, cl.combine_labels(votes, pos_label=NAMES[1], random_state=0)),
        model().fit(np.ones((1000, 1)), Y),
    ]
    assert [len(listed(clf.to_html())) for clf in fits] == [10] * 6
    assert "No further label errors can be named" in model().fit(X, Y, audit=TRUTH).to_html()


def test_data_of_another_length_or_order_is_refused():
    with pytest.raises(ValueError, match="another index"):
        model().fit(X, pd.Series(Y)).to_html(data=pd.Series(range(1000))[::-1])
    with pytest.raises(ValueError, match="lengths differ"):
        model().fit(X, Y).to_html(data=pd.Series(range(5)))
