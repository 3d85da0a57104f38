import numpy as np
import pytest
import torch
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from nidsbench import Column, Flows, Schema
from nidsbench.toolkit import ColumnScaler, Scaler, Schedule, signed_log, tensor, train
from nidsbench.toolkit.layers import Dropout
from toys import table


@pytest.mark.parametrize(
    ("scaling", "reference"),
    [
        ("standard", StandardScaler().fit_transform),
        ("min-max", MinMaxScaler().fit_transform),
        ("log", lambda x: StandardScaler().fit_transform(np.sign(x) * np.log1p(np.abs(x)))),
    ],
)
def test_scaling_equals_scikit_learns_and_inverts(scaling, reference):
    x = np.c_[np.random.default_rng(0).normal(0, 100, (5000, 2)), np.full(5000, 7.0)]
    scaler = ColumnScaler(table(x, ["benign"] * 5000), scaling)
    assert scaler(tensor(x)).numpy() == pytest.approx(reference(x), abs=1e-3)
    assert scaler.invert(scaler(tensor(x))).numpy() == pytest.approx(x, abs=1e-2)
    assert scaler.continuous.tolist() == [True, True, False]


def test_the_signed_log_has_a_gradient_at_zero():
    x = torch.tensor([-1.0, 0.0, 1.0], requires_grad=True)
    assert torch.autograd.grad(signed_log(x).sum(), x)[0].tolist() == [0.5, 1, 0.5]


def test_categories_are_one_hot_and_an_unseen_one_is_zero():
    schema = Schema((Column("protocol", kind="category"), Column("bytes")))
    scaler = Scaler(Flows.labelled(schema, np.array([[6, 1], [6, 2], [17, 3]]), ["benign"] * 3))
    encoded = scaler(torch.tensor([[6.0, 1], [17, 1], [1, 1]]))
    assert encoded[:, 1:].tolist() == [[1, 0], [0, 1], [0, 0]]


def test_training_stops_early_and_keeps_the_best_epoch():
    torch.manual_seed(0)
    network, x = torch.nn.Linear(1, 1), torch.zeros(64, 1)

    def loss(x, y):
        return (network(x) - y).square().mean()

    # On its way to 5 the output passes the validation optimum, 2.
    schedule = Schedule(epochs=200, learning_rate=0.1, patience=3)
    history = train(network, loss, [x, x + 5], [x, x + 2], schedule)["validation_loss"]
    assert len(history) == np.argmin(history) + 4
    assert float(loss(x, x + 2)) == pytest.approx(min(history)) and min(history) < 0.01


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_its_share_of_every_unit_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    layer, x = Dropout(rate), torch.ones(20_001, 4)
    assert (layer(x) == 0).float().mean(dim=0).tolist() == pytest.approx([rate] * 4, abs=0.01)
    assert float(layer(x).mean()) == pytest.approx(1, abs=0.01)
    assert layer.eval()(x).equal(x)
