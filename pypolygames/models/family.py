"""What each kind of network can do."""

from typing import NamedTuple

from pypolygames.params.model import ALPHABETA, DEFAULT_MODEL, MCTS, TABLE_MODEL

CLASS_PREFIX = "class:"  # of a user's network that is in no file


class ModelFamily(NamedTuple):
    runs_natively: bool = False  # in our kernels, and so in an exported player too
    grows: bool = False  # it keeps its answers at a larger size, which its weights show
    fits_any_board: bool = False  # one module reads every size
    is_own: bool = False  # a user's code, which may branch on its numbers, as a CUDA graph cannot
    method: str = MCTS  # by which it searches and learns

    @property
    def has_tables(self) -> bool:
        return self.method == ALPHABETA


def family_of(name: str | None) -> ModelFamily:
    if name is None or name.lower() == DEFAULT_MODEL:
        return ModelFamily(runs_natively=True, grows=True, fits_any_board=True)
    if name.lower() == TABLE_MODEL:
        return ModelFamily(runs_natively=True, method=ALPHABETA)
    return ModelFamily(is_own=".py:" in name.lower() or name.startswith(CLASS_PREFIX))
