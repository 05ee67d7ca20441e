"""Learning where information is hidden: magnetic mirror descent (Sokota et al., 2023).

Each legal move's logit is moved by its advantage, as a critic judges it, and drawn towards two
magnets: even play, and the policy of a while ago. docs/hidden-information.md has the reasons.
"""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from pypolygames.models.spec import ModelSpec
from pypolygames.models.targets import Target, legal_logits
from pypolygames.params.train import LearnerSettings
from pypolygames.training.control.ranks import Ranks
from pypolygames.training.learner.critic import Critic
from pypolygames.training.learner.loss import losses
from pypolygames.training.learner.views import quickest_view

MOVING_MAGNET_WEIGHT, MOVING_MAGNET_STEPS = 2.0, 25  # it lags so far at first, and then more
LEAST_SHARE = 1e-4


class MirrorDescent:
    def __init__(
        self,
        module: nn.Module,
        spec: ModelSpec,
        settings: LearnerSettings,
        device: torch.device,
        ranks: Ranks,
        threads: int,
    ) -> None:
        self._even_weight = settings.magnet_weight
        self._critic = Critic(spec, settings, device, ranks, threads)
        self._others: Sequence[Target] = [own for own in spec.targets if own.name != "policy"]
        # It is run as the policy is trained, so that it needs no statistics of its own.
        self._magnet = copy.deepcopy(module).requires_grad_(False)
        self._magnet_view, _ = quickest_view(self._magnet, settings, threads)
        self._weights = list[Tensor](self._magnet.parameters()), list[Tensor](module.parameters())

    def applies_to(self, batch: Mapping[str, Tensor]) -> bool:
        """Recorded games are only imitated, and the magnet then keeps up with what is learnt."""
        if not (is_self_play := "transition" in batch):
            with torch.no_grad():
                torch._foreach_copy_(*self._weights)
        return is_self_play

    def losses(
        self,
        outputs: Mapping[str, Tensor],
        batch: Mapping[str, Tensor],
        lr: float,
        annealing: float,
    ) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        """With measures that are no part of the total. The critic takes its own step here."""
        log_policy = legal_logits(outputs["policy"].float(), batch).log_softmax(1)
        policy = log_policy.detach().exp()
        verdict = self._critic.judge(batch, policy, lr)
        with torch.no_grad():
            torch._foreach_lerp_(*self._weights, annealing / MOVING_MAGNET_STEPS)
            earlier = legal_logits(self._magnet_view(batch["planes"])["policy"], batch)
            step = (
                verdict.advantages
                # From KL(even play, policy), which unlike the entropy lets no move die out.
                + annealing
                * self._even_weight
                / (batch["legal"].sum(1, keepdim=True) * policy.clamp_min(LEAST_SHARE))
                + MOVING_MAGNET_WEIGHT * (earlier.log_softmax(1) - log_policy)
            )
            entropy = -(policy * log_policy).sum(1).mean()
        parts = {"policy_loss": distance_to_step(log_policy, step, batch["legal"])}
        parts |= losses(outputs, {**batch, "value": verdict.value_label}, self._others)
        return parts, {"critic_loss": verdict.loss, "entropy": entropy}

    def state_dict(self) -> dict[str, Any]:
        return {"critic": self._critic.state_dict(), "magnet": self._magnet.state_dict()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if "critic" in state:
            self._critic.load_state_dict(state["critic"])
            self._magnet.load_state_dict(state["magnet"])


def distance_to_step(log_policy: Tensor, step: Tensor, legal: Tensor) -> Tensor:
    """Half the squared distance of the logits from where that step takes them.

    It weighs each move by the root of its share. The policy gradient weighs it by the share itself,
    and so is slow to revive one that has become rare.
    """
    log_policy, step = log_policy.where(legal, 0), step.where(legal, 0)
    weights = (log_policy.detach() / 2).exp() * legal
    step = step - (weights * step).sum(1, keepdim=True) / weights.sum(1, keepdim=True)
    return 0.5 * (weights * (log_policy - log_policy.detach() - step).square()).sum(1).mean()
