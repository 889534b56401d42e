"""Importing or calling the package changes no setting of the program that uses it."""

import subprocess
import sys
from pathlib import Path


def settings():
    """Read whatever a library might be tempted to set."""
    import csv
    import locale
    import logging
    import os
    import random
    import signal
    import socket
    import warnings

    import matplotlib as mpl
    import numpy as np
    import pandas as pd
    import sklearn
    from threadpoolctl import threadpool_info

    return {
        "csv": (csv.field_size_limit(), csv.list_dialects()),
        "environment": (dict(os.environ), Path.cwd(), locale.setlocale(locale.LC_ALL)),
        "interpreter": (list(sys.path), sys.getrecursionlimit(), sys.excepthook, sys.stdout),
        "logging": (logging.root.level, list(logging.root.handlers), logging.root.manager.disable),
        "matplotlib": (mpl.rcParams.copy(), mpl.get_backend(), mpl.is_interactive()),
        "numpy": (np.geterr(), np.get_printoptions()),
        "pandas": repr(pd._config.config._global_config),
        "seeds": (random.getstate(), repr(np.random.get_bit_generator().state)),
        "signals": [signal.getsignal(each) for each in signal.Signals],
        "sklearn": sklearn.get_config(),
        "sockets": socket.getdefaulttimeout(),
        "threads": {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()},
        "warnings": (list(warnings.filters), warnings.showwarning),
    }


def use_the_package(folder):
    """Make the main calls, without seeds, and give the name of each when it is done."""
    import numpy as np
    import pandas as pd

    import corruptlabels as cl

    yield "import"
    X, truth, _ = cl.datasets.make_gaussians(400)
    y = cl.flip_labels(truth, rho_pos=0.2, rho_neg=0.1)
    yield "simulation"
    estimate = cl.estimate_noise(y, X[:, 0], assume_random=True)
    cl.find_label_errors(y, X[:, 0], noise=estimate)
    yield "rates"
    plan = cl.plan_audit(y, n=cl.audit_size(y, width=0.2))
    table = pd.DataFrame({"text": ["short"] * 400})
    plan.to_excel(folder / "a.xlsx", table)
    table.loc[plan.rows[0], "text"] = "long" * 50_000  # which is over the limit of `csv`
    plan.to_csv(path := folder / "a.csv", table)
    path.write_text(path.read_text("utf-8").replace("\n,", "\n1,"), "utf-8")
    assert len(cl.read_audit(path).rows) == len(plan.rows)
    yield "sheets"
    audit = plan.with_labels(truth[plan.rows])
    cl.evaluate(y, X[:, 0] > 0, scores=X[:, 0], audit=audit)._repr_html_()
    board = cl.leaderboard(y, by=np.arange(400) % 2, audit=audit)
    yield "evaluation"
    estimate.plot()
    cl.plot_leaderboard(board)
    yield "plots"
    cl.CorruptedLabelClassifier().fit(X, y).predict(X)
    cl.KernelLogisticRegression().fit(X, y)
    cl.combine_labels(np.c_[y, X[:, :2] > 0])
    yield "learning"
    noise = cl.Noise("flip", rho_pos=0.2, rho_neg=0.1)
    model = cl.SigmoidNetworkClassifier(l2=1.0)
    cl.run_experiment({"toy": (X, truth)}, [noise], estimator=model, trials=1, path=folder / "r")
    yield "experiments"


def test_no_call_changes_a_global_setting(tmp_path):
    done = subprocess.run([sys.executable, __file__, tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


if __name__ == "__main__":
    # These set warning filters and variables of their own when they are first imported.
    import openpyxl  # noqa: F401
    import scipy.stats  # noqa: F401
    import sklearn.ensemble  # noqa: F401

    settings()  # which has matplotlib choose its backend
    before = settings()
    for step in use_the_package(Path(sys.argv[1])):
        changed = [name for name, value in settings().items() if value != before[name]]
        assert not changed, f"{step} changed {changed}"
