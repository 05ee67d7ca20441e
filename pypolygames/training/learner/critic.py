"""The critic of a game that hides information. It sees all, and exists only in the learner.

It is the default network, with the secrets beside the mover's planes. Its value head gives each
seat's value, and its policy head each move's advantage for the mover.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor

from pypolygames.games.survey import survey_of
from pypolygames.inference.devices import training_layout
from pypolygames.models.choice import default_size
from pypolygames.models.resnet import ResNet
from pypolygames.models.spec import ModelSpec
from pypolygames.models.targets import by_move
from pypolygames.params.train import LearnerSettings
from pypolygames.training.control.ranks import Ranks
from pypolygames.training.learner.flat import UndoableBuffers
from pypolygames.training.learner.native_optimizers import NativeOptimizers
from pypolygames.training.learner.optimizers import Optimizers
from pypolygames.training.learner.views import quickest_view

CRITIC_LABELS = {"secrets": 1, "transition": 1}  # see cpp/selfplay/targets.cc
LEAST_SHARE = 0.01  # of a move, in an importance weight
CORRECTION = 0.5  # all of it would leave no bias, and none no noise


class Verdict(NamedTuple):
    advantages: Tensor  # of each move for its mover, in standard deviations of the batch's
    value_label: Tensor  # for the playing network's own value head
    loss: Tensor


class Critic:
    def __init__(
        self,
        spec: ModelSpec,
        settings: LearnerSettings,
        device: torch.device,
        ranks: Ranks,
        threads: int,
    ) -> None:
        game = self._game = spec.game
        self._lambda, self._layout = settings.value_lambda, training_layout(device)
        # Returns may be far smaller than 1, as in poker, where few games are for all the chips.
        self._unit = ranks.gather(survey_of(game).spread)[0]
        size = (
            dataclasses.asdict(spec.model) if spec.family.grows else default_size(game, device.type)
        )
        shape = ModelSpec.default(game, size["blocks"], size["channels"]).model
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(0)
            module = ResNet(game, spec.encoder, shape, game.secret_channels)
        self._module = module.to(device, memory_format=self._layout).train()  # type: ignore[call-overload]
        self._buffers = UndoableBuffers(list(module.buffers()))
        view, native = quickest_view(module, settings, threads)
        self._view = ranks.share_gradients(view, device)
        self._optimizers = (
            NativeOptimizers(module, settings, native, ranks)
            if device.type == "cpu"
            else Optimizers(module, settings)
        )

    def judge(self, batch: Mapping[str, Tensor], policy: Tensor, lr: float) -> Verdict:
        """Of a batch of whole games, under the present `policy`. It learns from them too."""
        players, transition = self._game.players, batch["transition"]
        move, mover = transition[:, :1].long(), transition[:, 1:2].long()
        seats = torch.arange(players, device=move.device)
        self._buffers.remember()
        values, advantages = self._predict(batch, policy)
        expected = values + advantages.gather(1, move) * self._movers_gain(seats)

        with torch.no_grad():
            behaviour = batch["policy"].gather(1, move).clamp_min(1e-5)
            traces = self._lambda * (policy.gather(1, move) / behaviour).clamp_max(1)
            to_seats, from_mover = (seats - mover) % players, (seats + mover) % players
            targets = lambda_returns(
                values.gather(1, to_seats),
                expected.gather(1, to_seats),
                traces,
                transition[:, 2:3] > 0,
                transition[:, 3:] / self._unit,
            ).gather(1, from_mover)
            # The move that was played corrects the critic's word on it.
            surprise = (targets - expected)[:, :1] / behaviour.clamp_min(LEAST_SHARE)
            scale = (targets - values)[:, 0].std() + 1e-6
            corrected = advantages.scatter_add(1, move, CORRECTION * surprise) / scale

        loss = torch.nn.functional.mse_loss(expected, targets)
        self._optimizers.backward(loss)
        if self._optimizers.step(lr) is None:
            self._buffers.undo()
        return Verdict(corrected, self._label((targets * self._unit).clamp(-1, 1)), loss.detach())

    def state_dict(self) -> dict[str, Any]:
        optimizer, weights = self._optimizers.state_dict(), self._module.state_dict()
        return {"weights": weights, "optimizer": optimizer, "unit": self._unit}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """One of another size, as from another kind of device, is passed over."""
        shapes = {name: own.shape for name, own in self._module.state_dict().items()}
        if shapes == {name: own.shape for name, own in state["weights"].items()}:
            self._module.load_state_dict(state["weights"])
            self._optimizers.load_state_dict(state["optimizer"])
            self._unit = state["unit"]

    def _predict(self, batch: Mapping[str, Tensor], policy: Tensor) -> tuple[Tensor, Tensor]:
        """Values, counted from the mover; and advantages, whose mean under the policy is zero."""
        planes = torch.cat([batch["planes"], batch["secrets"].permute(0, 3, 1, 2)], 1)
        outputs = self._view(planes.contiguous(memory_format=self._layout))
        values, advantages = outputs["value"], by_move(outputs["policy"], batch)
        if self._game.is_two_player_zero_sum:
            values = torch.cat([values[:, :1], -values[:, :1]], 1)
        return values, advantages - (policy * advantages).sum(1, keepdim=True)

    def _movers_gain(self, seats: Tensor) -> Tensor:
        """What the mover's advantage is to each seat, counted from it, as far as that is known."""
        return 1 - 2 * seats if self._game.is_two_player_zero_sum else seats == 0

    def _label(self, returns: Tensor) -> Tensor:
        """As cpp/selfplay/targets.cc has the value's."""
        if not self._game.is_two_player_zero_sum:
            return returns
        win = (1 + returns[:, :1]) / 2
        return torch.cat([win, torch.zeros_like(win), 1 - win], 1)


def lambda_returns(
    values: Tensor, expected: Tensor, traces: Tensor, is_last: Tensor, returns: Tensor
) -> Tensor:
    """Retrace's targets (Munos et al., 2016), by seat. The rows are the steps of games, in order.

    `expected` is the value after the move that was played. A game that the batch cuts short ends
    with that.
    """
    targets = torch.where(is_last, returns, (values - traces * expected).roll(-1, 0))
    carried = traces.roll(-1, 0) * ~is_last
    targets[-1] = torch.where(is_last[-1], returns[-1], expected[-1])
    carried[-1] = 0
    # Each row is owed `carried` times the next one's target. Every round doubles how far that goes.
    for doubling in range((len(targets) - 1).bit_length()):
        targets = targets + carried * targets.roll(-(2**doubling), 0)
        carried = carried * carried.roll(-(2**doubling), 0)
    return targets
