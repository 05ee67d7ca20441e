"""Keeps numbers that are not finite from the actors and the checkpoints."""

import logging
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn

from pypolygames.errors import UserError

log = logging.getLogger(__name__)

# Loss scaling skips a few steps in a row by design, as it finds its scale.
MOST_SKIPS_IN_A_ROW = 16
MOST_RETURNS = 12  # to the same weights
RECOVERY_STEPS = 10_000  # good ones, over which a lowered learning rate doubles again
# Far past any in a working network, and short of what overflows in an evaluator, even in float16.
LARGEST_NUMBER = 1e4
LARGEST_STATISTIC = 1e12

Snapshot = TypeVar("Snapshot")


class DivergenceRecovery(Generic[Snapshot]):
    """Remembers the learner's last good state, and returns to it at half the learning rate."""

    def __init__(
        self,
        snapshot: Callable[[], Snapshot],
        restore: Callable[[Snapshot], None],
        *,
        expects_skips: bool,
    ) -> None:
        self.lr_scale = 1.0
        self._snapshot, self._restore, self._warns = snapshot, restore, not expects_skips
        # A state is good once training has gone on from it, so the newest is only a candidate.
        self._good = self._candidate = snapshot()
        self._skips_in_a_row = self._returns = self._steps_since_candidate = 0

    def note_step(self, *, taken: bool) -> bool:
        """Whether it has gone back. Ranks share gradients, and so all skip the same steps."""
        self._steps_since_candidate += taken
        self._skips_in_a_row = 0 if taken else self._skips_in_a_row + 1
        if not taken and self._warns:
            self._warns = False
            log.warning("a step is skipped, as its loss or gradient is not finite")
        if goes_back := self._skips_in_a_row >= MOST_SKIPS_IN_A_ROW:
            self._go_back(f"{self._skips_in_a_row} steps in a row were not finite")
        return goes_back

    def check(self, *, sound: bool) -> None:
        """Call it before the weights leave the learner. Afterwards they are fit to."""
        if not sound:
            self._go_back("the network's weights or answers are not finite")
        elif self._steps_since_candidate and not self._skips_in_a_row:
            if self._candidate is not self._good:
                self._returns = 0
            growth = 2 ** (self._steps_since_candidate / RECOVERY_STEPS)
            self.lr_scale = min(1.0, self.lr_scale * growth)
            self._good, self._candidate = self._candidate, self._snapshot()
            self._steps_since_candidate = 0

    def return_to_last_push(self) -> None:
        self._restore(self._candidate)

    def _go_back(self, cause: str) -> None:
        self._restore(self._good)
        self._candidate = self._good
        self._skips_in_a_row = self._steps_since_candidate = 0
        self._returns += 1
        if self._returns > MOST_RETURNS:
            raise UserError(
                f"{cause}, even at {self.lr_scale:.3g} of the learning rate, so the run stops with "
                "its last good weights. Look at --lr, the optimiser, and any code of your own"
            )
        self.lr_scale /= 2
        log.warning(
            "%s: the run returns to its last good weights, at %.3g of the learning rate",
            cause,
            self.lr_scale,
        )


@torch.no_grad()
def is_sound(network: nn.Module, others: Iterable[Tensor]) -> bool:
    """Whether its weights and statistics, and the other numbers, are of a working size."""
    numbers, statistics = [*network.parameters(), *others], list(network.buffers())
    return _are_below(numbers, LARGEST_NUMBER) and _are_below(statistics, LARGEST_STATISTIC)


def _are_below(tensors: list[Tensor], limit: float) -> bool:
    flat = [tensor.flatten().float() for tensor in tensors]
    return not flat or bool((torch.cat(flat).abs() < limit).all())
