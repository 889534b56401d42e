import re
import subprocess
import sys

import pandas as pd
import pytest

from corruptlabels._lab._commands import format_demonstration, run_demo_trial


@pytest.mark.slow
def test_the_command_prints_the_rates_and_errors_of_the_first_seed():
    run = subprocess.run([sys.executable, "-m", "corruptlabels"], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout.isascii()  # so that any console can show it
    found = run_demo_trial(0)
    for name in ("rho_pos", "rho_neg"):
        printed = re.search(rf"{name} +\S+ +(\S+) +(\S+) to (\S+)", run.stdout).groups()
        expected = [found[name], found[f"{name} low"], found[f"{name} high"]]
        assert list(map(float, printed)) == pytest.approx(expected, abs=0.001)
    for name in ("corrected", "uncorrected"):
        assert re.search(rf" {name} +{found[name]:.1%}", run.stdout)


@pytest.mark.slow
def test_ten_seeds_recover_the_rates_and_beat_the_paper():
    trials = pd.DataFrame([run_demo_trial(seed) for seed in range(10)])
    mean = trials.mean()
    assert max(mean["rho_pos error"], mean["rho_neg error"]) < 0.02
    assert mean["corrected"] < 0.09 < mean["uncorrected"]
    assert "means of 10 seeds" in format_demonstration(trials)
