"""A judge's error rates from true labels alone."""

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

import corruptlabels as cl

GOLD = np.arange(100) < 50
SAID = GOLD ^ np.isin(np.arange(100), np.r_[:4, 50:65])  # 4 good ones fail, and 15 bad ones pass


def test_a_gold_set_gives_binomial_rates_that_can_be_saved():
    rates = cl.NoiseEstimate.from_json(cl.estimate_noise(SAID, audit=GOLD).to_json())
    assert [rates.rho_pos, rates.rho_neg] == pytest.approx([0.08, 0.3])
    for name, errors in {"rho_pos": 4, "rho_neg": 15}.items():
        exact = binomtest(errors, 50).proportion_ci()
        np.testing.assert_allclose(rates.interval(name), exact, atol=0.02)


def test_only_the_rates_carry_over_and_their_doubt_remains():
    y = np.arange(100_000) < 80_000
    found = cl.estimate_prevalence(y, noise=cl.estimate_noise(SAID, audit=GOLD)).loc["all"]
    prior = (0.8 - 0.3) / 0.62
    spread = np.sqrt(prior**2 * 0.08 * 0.92 + (1 - prior) ** 2 * 0.3 * 0.7) / np.sqrt(50) / 0.62
    assert found["estimate"] == pytest.approx(prior)
    assert found["high"] - found["low"] == pytest.approx(3.92 * spread, rel=0.25)


def test_abstentions_are_left_out():
    rates = cl.estimate_noise([*SAID * 1.0, *[np.nan] * 30], audit=[*GOLD, *[False] * 30])
    assert [rates.rho_pos, rates.rho_neg, rates.prior] == pytest.approx([0.08, 0.3, 0.5])
    assert "30 rows with no verdict" in rates.cautions[0]


@pytest.mark.parametrize("noise", ["flip", "symmetric"])
def test_a_census_gives_each_groups_rates(noise):
    y, truth, groups = np.r_[SAID, ~SAID], np.r_[GOLD, GOLD], np.repeat(["ok", "swaps"], 100)
    found = cl.noise_by_group(y, groups=groups, audit=truth, noise=noise)
    rates = np.array([0.08, 0.3] if noise == "flip" else [0.19, 0.19])
    np.testing.assert_allclose(found[["rho_pos", "rho_neg"]], [rates, 1 - rates])
    assert found.loc["ok", "kappa"] == pytest.approx(cohen_kappa_score(GOLD, SAID))
    assert found.attrs["p_value"] < 1e-6


@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
def test_groups_that_differ_only_in_their_truth_raise_few_alarms():
    rng, groups, alarms = np.random.default_rng(0), np.arange(3000) % 3, 0
    for _ in range(60):
        truth = rng.random(3000) < np.array([0.2, 0.5, 0.8])[groups]
        y = truth ^ (rng.random(3000) < np.where(truth, 0.1, 0.25))
        audit = np.where(rng.random(3000) < 0.1, truth, np.nan)
        alarms += cl.noise_by_group(y, groups=groups, audit=audit).attrs["p_value"] < 0.05
    assert alarms <= 6


def test_a_group_without_answers_gets_no_number():
    y, groups = np.r_[SAID, SAID[::10]], [*"AB" * 50, *"C" * 10]
    found = cl.noise_by_group(y, groups=groups, audit=cl.Audit(range(100), GOLD, strata=groups))
    assert "no answers that speak" in found.attrs["cautions"][0]
    assert found["rho_pos"].isna().tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("y", "truth", "message"),
    [
        (SAID[:50], GOLD[:50], "No answer in the audit is negative"),
        (np.ones(100), GOLD, "rho_pos is 0.00 and rho_neg is 1.00"),
    ],
)
def test_rates_that_cannot_carry_over_are_refused(y, truth, message):
    with pytest.raises(ValueError, match=message):
        cl.estimate_noise(y, audit=truth)


def test_a_setting_that_the_audit_contradicts_does_not_narrow_the_intervals(factory):
    audit = cl.Audit(np.arange(600), factory.y[:600])
    with pytest.warns(cl.CorruptedLabelsWarning, match="do not fit"):
        found = cl.estimate_noise(factory.noisy, audit=audit, noise="symmetric")
    for name, rate in {"rho_pos": 0.3, "rho_neg": 0.1}.items():
        low, high = found.interval(name)
        assert low < rate < high < low + 0.25
