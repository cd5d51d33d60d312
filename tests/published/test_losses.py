import pytest
import torch

from qiskit_paraqnn.published import experimental_loss, supervised_loss

MEASURED = torch.tensor([0.7, 0.5])
CLEAN = torch.tensor([0.8, 0.2])


def channels():
    return torch.tensor([0.9, 0.4], requires_grad=True), torch.tensor(
        [0.3, 0.1], requires_grad=True
    )


def test_supervised_loss_matches_values_worked_from_its_equation():
    signal, noise, clash = (0.1**2 + 0.2**2) / 2, (0.2**2 + 0.2**2) / 2, 0.2**2 / 2
    loss = supervised_loss(*channels(), MEASURED, CLEAN)
    assert loss.item() == pytest.approx(signal + 0.5 * noise + 0.5 * clash, rel=1e-5)
    loss = supervised_loss(*channels(), MEASURED, CLEAN, noise_weight=0.8, contradiction_weight=2)
    assert loss.item() == pytest.approx(signal + 0.8 * noise + 2 * clash, rel=1e-5)


def test_experimental_loss_matches_values_worked_from_its_equation():
    signal, noise, clash = (0.2**2 + 0.1**2) / 2, (0.1**2 + 0) / 2, 0.2**2 / 2
    loss = experimental_loss(*channels(), MEASURED, noise_weight=0.8, contradiction_weight=2)
    assert loss.item() == pytest.approx(signal + 0.8 * noise + 2 * clash, rel=1e-5)


def test_experimental_loss_moves_truth_towards_the_data_and_nowhere_else():
    truth, falsity = channels()
    experimental_loss(truth, falsity, MEASURED).backward()
    assert truth.grad.tolist() == pytest.approx([0.2, -0.1], rel=1e-5)
    assert falsity.grad.tolist() == pytest.approx([0.5 * 0.1 + 0.5 * 0.2, 0], abs=1e-6)
