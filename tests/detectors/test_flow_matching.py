"""Paths, fields and the solver against closed forms."""

import itertools

import pytest
import torch

from nidsbench_detectors.flow_matching.coupling import transport
from nidsbench_detectors.flow_matching.field import GaussianField
from nidsbench_detectors.flow_matching.path import LinearPath, mixture_point
from nidsbench_detectors.flow_matching.solver import trace

PATH = LinearPath(0.05)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def field():
    field = GaussianField(3, 8, PATH)
    field.variance = torch.tensor([4.0, 1.0, 0.1])
    return field


def test_the_path_joins_its_ends_at_its_own_velocity():
    noise, x = torch.randn(2, 5, 3)
    start, end = (PATH.point(noise, x, torch.tensor(t)) for t in (0.0, 1.0))
    torch.testing.assert_close(start, noise)
    torch.testing.assert_close(end, x + 0.05 * noise)
    torch.testing.assert_close(end - start, PATH.velocity(noise, x))


def test_the_untrained_field_gives_the_gaussian_likelihood(field):
    x, spread = torch.randn(6, 3), (field.variance + 0.05**2).sqrt()
    way = trace(field.with_divergence, x, PATH.backward_times(30), "rk4")
    expected = torch.distributions.Normal(0, spread).log_prob(x).sum(dim=1)
    torch.testing.assert_close(way.points[-1], x / spread, atol=1e-3, rtol=1e-3)
    torch.testing.assert_close(way.log_likelihood, expected, atol=1e-2, rtol=1e-3)


def test_the_divergence_is_the_trace_of_the_jacobian(field):
    torch.nn.init.normal_(field.correction.last.weight)
    x, t = torch.randn(4, 3), torch.tensor([[0.7]])
    velocity, divergence = field.with_divergence(x, t)
    jacobian = torch.autograd.functional.jacobian(lambda x: field(x, t), x)
    torch.testing.assert_close(velocity, field(x, t))
    torch.testing.assert_close(divergence, torch.einsum("nini->n", jacobian))


def test_only_a_changing_velocity_bends_the_way():
    x, times = torch.zeros(2, 1), torch.linspace(0, 1, 5)
    steady = trace(lambda x, t: (x * 0 + 3, x[:, 0] * 0), x, times)
    rising = trace(lambda x, t: (x * 0 + t, x[:, 0] * 0), x, times)
    torch.testing.assert_close(steady.bends, torch.zeros(2, 3))
    torch.testing.assert_close(rising.bends, torch.full((2, 3), 0.25))


@pytest.mark.parametrize(("worst", "choose"), [(False, min), (True, max)])
def test_transport_finds_the_extreme_pairing(worst, choose):
    noise, x = torch.randn(2, 5, 2)
    orders = (noise[list(order)] for order in itertools.permutations(range(5)))
    expected = choose(orders, key=lambda paired: (paired - x).square().sum())
    torch.testing.assert_close(transport(noise, x, worst=worst), expected)


@pytest.mark.parametrize("t", [0.0, 0.3, 0.9])
def test_the_discrete_path_mixes_the_token_with_a_uniform_one(t):
    token = torch.tensor([0.0, 0, 1, 0])
    state = mixture_point(token.expand(20_000, 1, 4), torch.full((20_000, 1), t))
    torch.testing.assert_close(state.mean(dim=0)[0], t * token + (1 - t) / 4, atol=0.01, rtol=0)
