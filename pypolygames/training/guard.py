"""Keeps numbers that are not finite from the actors and the checkpoints."""

import logging

from pypolygames.errors import UserError
from pypolygames.training.distributed import Team
from pypolygames.training.learner import Learner

log = logging.getLogger(__name__)

# Loss scaling skips a few steps in a row by design, as it finds its scale.
MOST_SKIPS_IN_A_ROW = 16
MOST_RETURNS = 12  # to the same weights
RECOVERY_STEPS = 10_000  # good ones, over which a lowered rate doubles again


class Guard:
    """Remembers the learner's last good state, and returns to it at half the rate."""

    def __init__(self, learner: Learner) -> None:
        self.rate_share = 1.0
        self._learner = learner
        # A state is good once training has gone on from it, so the newest is only a candidate.
        self._good = self._candidate = learner.snapshot()
        self._skips_in_a_row = self._returns = self._steps_since_candidate = 0
        self._warned = False

    def note_step(self, *, taken: bool) -> None:
        """Ranks share their gradients, and so all skip the same steps."""
        self._steps_since_candidate += taken
        self._skips_in_a_row = 0 if taken else self._skips_in_a_row + 1
        if not taken and not self._warned and not self._learner.scales_loss:
            self._warned = True
            log.warning("a step is skipped, as its loss or gradient is not finite")
        if self._skips_in_a_row >= MOST_SKIPS_IN_A_ROW:
            self._go_back(f"{self._skips_in_a_row} steps in a row were not finite")

    def vouch(self, team: Team) -> None:
        """Call it before the weights leave the learner. Afterwards they are fit to."""
        if not all(team.gather(self._learner.is_sound())):
            self._go_back("the network's weights or answers are not finite")
        elif self._steps_since_candidate and not self._skips_in_a_row:
            if self._candidate is not self._good:
                self._returns = 0
            self.rate_share = min(
                1.0, self.rate_share * 2 ** (self._steps_since_candidate / RECOVERY_STEPS)
            )
            self._good, self._candidate = self._candidate, self._learner.snapshot()
            self._steps_since_candidate = 0

    def _go_back(self, cause: str) -> None:
        self._learner.restore(self._good)
        self._candidate = self._good
        self._skips_in_a_row = self._steps_since_candidate = 0
        self._returns += 1
        if self._returns > MOST_RETURNS:
            raise UserError(
                f"{cause}, even at {self.rate_share:.3g} of the rate, so the run stops with its "
                "last good weights. Look at --lr, the optimiser, and any code of your own"
            )
        self.rate_share /= 2
        log.warning(
            "%s: the run returns to its last good weights, at %.3g of the rate",
            cause,
            self.rate_share,
        )
