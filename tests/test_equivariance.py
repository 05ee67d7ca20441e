import pytest
import torch

from pypolygames import _core
from pypolygames.models.choice import choose_spec, new_module
from pypolygames.models.equivariance import Equivariance
from tests.helpers import TINY, newest


def new_network(name, **flags):
    game = _core.load_game(name)
    spec = choose_spec(game, game.encoders[0], flags)
    return new_module(spec, 1).eval(), spec.encoder


def turned(planes, cells):
    return planes.flatten(2)[:, :, cells].view_as(planes)


@pytest.mark.parametrize("name", ["Connect4", "Hex7", "Othello8", "Go9"])
def test_a_tied_trunk_finds_the_same_features_however_the_board_is_turned(name):
    module, encoder = new_network(name)
    planes = torch.randn(2, encoder.channels, encoder.height, encoder.width)

    def features(planes):
        """In any order, since turning the board trades channels."""
        return module.blocks(module.stem(planes).relu()).sort(1).values

    assert len(encoder.cell_symmetries) > 1
    for cells in encoder.cell_symmetries:
        expected = turned(features(planes), cells)
        torch.testing.assert_close(features(turned(planes, cells)), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("name", "flags"), [("Go9", {"channels": 16}), ("Go9", {"geometric_features": True})]
)
def test_nothing_is_tied_with_too_few_channels_or_no_symmetry(name, flags):
    assert Equivariance.find(*new_network(name, **flags)) is None


def test_equivariance_lasts_through_a_resume_and_ends_at_its_step(cli):
    def hold_after(epochs):
        flags = [*TINY, "--blocks=2", "--tied_steps=40", "--eval_share=0", f"--num_epoch={epochs}"]
        cli("train", "--game=Connect4", "--checkpoint_dir=run", *flags)
        checkpoint = newest("run")
        return Equivariance.find(
            checkpoint.spec.build(checkpoint.weights), checkpoint.spec.encoder
        ).holds()

    assert [hold_after(4), hold_after(4), hold_after(4)] == [True, True, False]
