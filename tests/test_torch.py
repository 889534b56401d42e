"""φ and the corrected losses on tensors. PyTorch is no requirement, so these may be skipped."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import corruptlabels as cl

torch = pytest.importorskip("torch", reason="PyTorch is optional: pip install torch")

FLIPS = cl.Noise("flip", rho_pos=0.3, rho_neg=0.1)
PU = cl.Noise("pu", rho_pos=0.5)
LOGITS, Y = np.linspace(-4, 4, 41), np.arange(41) % 3 == 0
P, RATE = expit(LOGITS), 0.1 + 0.6 * expit(LOGITS)
SLOPES = {
    "likelihood": (RATE - Y) / (RATE * (1 - RATE)) * 0.6 * P * (1 - P),
    "unbiased": P - (Y - 0.1) / 0.6,
    "weighted": np.where(Y, 1.2, 0.8) * (P - Y),
}


def gradient(function, values, dtype=torch.float64, gives=None):
    given = torch.tensor(values, dtype=dtype, requires_grad=True)
    found = function(given)
    found.sum().backward()
    assert found.dtype == (gives or dtype) and torch.isfinite(found).all()
    return given.grad.double().numpy()


@pytest.mark.parametrize("loss", SLOPES)
@pytest.mark.parametrize("container", [torch.tensor, np.asarray, pd.Series, list])
def test_the_gradients_are_the_closed_forms(loss, container):
    found = gradient(lambda m: cl.corrected_loss(m, container(Y), FLIPS, loss=loss), LOGITS)
    assert_allclose(found, SLOPES[loss] / 41, atol=1e-14)


def test_nnpu_descends_the_sigmoid_risk_or_ascends_its_negative_term():
    def nnpu(m):
        return cl.corrected_loss(m, Y, PU, loss="nnpu", reduction="sum")

    # The terms are Σ 2y σ(-m) and Σ (1 - 2y) σ(m).
    assert_allclose(gradient(nnpu, LOGITS), (1 - 4 * Y) * P * (1 - P))
    memorised = np.where(Y, 5.0, -5.0)
    assert_allclose(gradient(nnpu, memorised), -(1 - 2 * Y) * expit(5) * expit(-5))
    assert_allclose(nnpu(torch.tensor(memorised)), 2 * Y.sum() * expit(-5))


def test_functional_and_second_derivatives_work():
    def loss(m):
        return cl.corrected_loss(m, torch.ones(41), PU, reduction="sum")

    assert_allclose(torch.func.grad(loss)(torch.tensor(LOGITS)), P - 1)
    curvature = torch.autograd.functional.hessian(loss, torch.tensor(LOGITS)).diagonal()
    assert_allclose(curvature, P * (1 - P))


def test_phi_and_its_inverse_have_the_slopes_of_ward_et_al():
    c = cl.Corruption(alpha=0, beta=0.15, prior=0.15, noisy_prior=0.5)
    slope = 0.5 * 0.075 / (0.5 * P + 0.075) ** 2
    assert_allclose(gradient(lambda t: cl.phi(t, c), P), slope)
    assert_allclose(gradient(lambda t: cl.phi_inverse(t, c), cl.phi(P, c)), 1 / slope)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
@pytest.mark.parametrize("loss", [*SLOPES, "nnpu"])
def test_extreme_logits_give_single_precision_and_a_finite_gradient(dtype, loss):
    logits, y = [-1e4, -1e4, 0, 1e4, 1e4], [0, 1, 1, 0, 1]
    found = gradient(lambda m: cl.corrected_loss(m, y, PU, loss=loss), logits, dtype, torch.float32)
    assert np.isfinite(found).all()
    assert found[1] < -0.05 or loss == "nnpu"  # a sure positive teaches, unless its loss is bounded
    for link in (cl.phi, cl.phi_inverse):
        found = gradient(lambda m, link=link: link(m.sigmoid(), FLIPS), logits, dtype)
        assert np.isfinite(found).all()


@pytest.mark.parametrize(
    "loss", ["likelihood", pytest.param("unbiased", marks=pytest.mark.slow), None]
)
def test_a_network_recovers_a_known_clean_model_only_with_the_correction(loss):
    torch.manual_seed(0)
    X = torch.rand(12_000, 1) * 6 - 3
    eta = torch.sigmoid(3 - 1.5 * X[:, 0] ** 2)
    y = cl.flip_labels(torch.bernoulli(eta).numpy(), rho_pos=0.3, rho_neg=0.1, random_state=0)
    net = torch.nn.Sequential(torch.nn.Linear(1, 6), torch.nn.Tanh(), torch.nn.Linear(6, 1))
    optimiser = torch.optim.Adam(net.parameters(), lr=0.05)
    noise = FLIPS if loss else cl.Noise("flip", rho_pos=0, rho_neg=0)
    for _ in range(250):
        optimiser.zero_grad()
        cl.corrected_loss(net(X), y, noise, loss=loss or "likelihood").backward()
        optimiser.step()
    gap = (net(X)[:, 0].sigmoid() - eta).abs().mean().item()
    assert gap < 0.025 if loss else gap > 0.12


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_sum_of_half_precision_logits_neither_overflows_nor_rounds(dtype):
    found = cl.corrected_loss(
        torch.zeros(2**17, dtype=dtype), torch.ones(2**17), FLIPS, reduction="sum"
    )
    assert found.item() == pytest.approx(-(2**17) * np.log(0.4), rel=1e-5)


@pytest.mark.parametrize("shape", [(), (6,), (6, 1), (2, 3), (2, 1, 3, 2)])
def test_without_noise_the_unreduced_loss_is_pytorchs(shape):
    torch.manual_seed(0)
    logits, y = torch.randn(shape), torch.rand(shape).round()
    found = cl.corrected_loss(logits, y, cl.Noise("symmetric", rho_pos=0), reduction="none")
    wanted = torch.nn.functional.binary_cross_entropy_with_logits(logits, y, reduction="none")
    torch.testing.assert_close(found, wanted)


def estimated(rho_pos):
    X, y, _ = cl.datasets.make_gaussians(2000, random_state=0)
    noisy = cl.flip_labels(y, rho_pos=rho_pos, rho_neg=0, random_state=0)
    return cl.estimate_noise(noisy, X[:, 0], noise="pu")


PU_NOISES = [
    PU,
    cl.Noise("pu", prior=0.6),
    cl.Noise("pu_case_control", prior=0.3),
    cl.Corruption.from_flips(rho_pos=0.2, rho_neg=0, prior=np.float64(0.4)),
    estimated(0.3),
    estimated(0.6),
]
OTHER_NOISES = [
    FLIPS,
    cl.Noise("flip", rho_pos=0.3, prior=0.4),
    cl.Noise("mutual", alpha=0.1, beta=0.2, prior=0.3),
]


def compiled(function, backend="aot_eager"):
    torch.compiler.reset()
    return torch.compile(function, fullgraph=True, backend=backend)


@pytest.mark.parametrize("loss", [*SLOPES, "nnpu"])
def test_vmap_gives_each_batch_its_own_loss_and_gradient(loss):
    y = torch.tensor(np.array([Y, Y[::-1], 0 * Y]), dtype=torch.float64)
    logits = torch.stack([torch.tensor(LOGITS), 10 * y[1] - 5, torch.tensor(LOGITS)])
    for noise in PU_NOISES + OTHER_NOISES * (loss != "nnpu"):
        one = torch.func.grad_and_value(partial(cl.corrected_loss, noise=noise, loss=loss))
        with warnings.catch_warnings(action="ignore", category=cl.CorruptedLabelsWarning):
            wanted = tuple(map(torch.stack, zip(*map(one, logits, y), strict=True)))
        torch.testing.assert_close(torch.func.vmap(one)(logits, y), wanted)


@pytest.mark.slow
@pytest.mark.parametrize("loss", [*SLOPES, "nnpu"])
@pytest.mark.parametrize("noises", [PU_NOISES, OTHER_NOISES], ids=["pu", "other"])
def test_one_compiled_function_follows_the_noise_that_it_is_given(loss, noises):
    def plain(logits, y, noise):
        return cl.corrected_loss(logits, y, noise, loss=loss)

    fast, y = compiled(plain), torch.tensor(Y)
    for noise in noises if noises is PU_NOISES or loss != "nnpu" else [PU]:
        for values in (LOGITS, np.where(Y, 5.0, -5.0)):
            logits = torch.tensor(values, requires_grad=True)
            found, wanted = fast(logits, y, noise), plain(logits, y, noise)
            torch.testing.assert_close(found, wanted)
            torch.testing.assert_close(*(torch.autograd.grad(k, logits) for k in (found, wanted)))


@pytest.mark.parametrize("transform", [torch.func.vmap, compiled])
def test_phi_and_the_loss_take_an_estimate_where_values_cannot_be_read(transform):
    noise = PU_NOISES[-1]

    def each(p):
        loss = cl.corrected_loss(p.logit(), p, noise, reduction="none")
        return cl.phi(p, noise), cl.phi_inverse(p, FLIPS), loss

    torch.testing.assert_close(transform(each)(torch.tensor(P)), each(torch.tensor(P)))


@pytest.mark.parametrize("transform", [torch.func.vmap, compiled])
def test_bad_values_that_cannot_be_refused_give_nan(transform):
    def each(bad):
        return cl.phi(bad, FLIPS), cl.phi_inverse(bad, FLIPS), cl.corrected_loss(bad, bad, FLIPS)

    assert all(found.isnan().all() for found in transform(each)(torch.tensor([2.0, -0.5])))


def test_single_rows_under_vmap_cannot_supply_the_share_of_labels():
    one = partial(cl.corrected_loss, noise=cl.Noise("pu_case_control", prior=0.3))
    with pytest.raises(ValueError, match="noisy_prior"):
        torch.func.vmap(one)(torch.tensor(LOGITS), torch.tensor(Y))
