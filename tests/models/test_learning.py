import copy

import pytest
import torch

from pianobridge.heads import AGES
from pianobridge_models.losses import EXACTNESS, onset_loss
from pianobridge_models.muon import Muon


def test_our_muon_moves_as_torchs_does_and_resumes_its_checkpoints():
    torch.manual_seed(0)
    for shape in ((32, 16), (16, 48)):
        ours, theirs = (torch.nn.Parameter(torch.zeros(shape)) for _ in range(2))
        optimiser = Muon([ours], 0.03)
        reference = torch.optim.Muon([theirs], weight_decay=0.03, adjust_lr_fn="match_rms_adamw")
        theirs.grad = torch.randn(shape)
        reference.step()
        ours.data.copy_(theirs)
        optimiser.load_state_dict(copy.deepcopy(reference.state_dict()))
        for _ in range(3):
            ours.grad = theirs.grad = torch.randn(shape)
            optimiser.step()
            reference.step()
        assert (ours - theirs).norm() < 0.03 * theirs.norm()


def test_an_age_one_frame_out_costs_less_but_a_false_strike_costs_in_full():
    def cost(said, true):
        logits = 10.0 * torch.nn.functional.one_hot(torch.tensor([said]), AGES + 1)
        return float(onset_loss(logits, torch.tensor([true])))

    assert cost(4, 4) < 0.01
    assert cost(5, 4) == pytest.approx(10 * EXACTNESS, abs=0.01)
    for said, true in ((6, 4), (AGES, 4), (AGES, 0), (0, AGES), (AGES - 1, AGES)):
        assert cost(said, true) > 9  # 10, less the chance of hitting any of three ages
