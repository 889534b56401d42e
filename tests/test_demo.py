import subprocess
import sys

import pandas as pd

from corruptlabels._lab._demo import report, trial


def test_the_command_prints_rates_and_errors():
    run = subprocess.run([sys.executable, "-m", "corruptlabels"], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert all(word in run.stdout for word in ("rho_pos  0.20", "95% interval", "uncorrected"))


def test_ten_seeds_recover_the_rates_and_beat_the_paper():
    trials = pd.DataFrame([trial(seed) for seed in range(10)])
    mean = trials.mean()
    assert max(mean["rho_pos error"], mean["rho_neg error"]) < 0.02
    assert mean["corrected"] < 0.09 < mean["uncorrected"]
    assert "means of 10 seeds" in report(trials)
