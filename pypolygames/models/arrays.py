"""Weights as NumPy holds them. A default network is read and played with these, and no torch."""

from collections import UserDict
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pypolygames import _core

LAYOUT = "layout."  # begins the names of a table network's whole numbers


class LazyTensors(UserDict[str, Any]):
    """Each array within it becomes a tensor, with the same memory, when it is first asked for."""

    def __getitem__(self, name: str) -> Any:
        self.data[name] = own = _as_tensors(self.data[name])
        return own


def _as_tensors(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        import torch

        return torch.from_numpy(value)
    if isinstance(value, dict):
        return {key: _as_tensors(own) for key, own in value.items()}
    return type(value)(map(_as_tensors, value)) if isinstance(value, list | tuple) else value


def arrays_of(weights: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
    """Of tensors on the CPU, or of arrays."""
    held = weights.data if isinstance(weights, LazyTensors) else weights
    return {name: _as_array(own) for name, own in held.items()}


def _as_array(own: Any) -> NDArray[Any]:
    if isinstance(own, np.ndarray):
        return own
    return np.asarray(own.float() if own.is_floating_point() else own)  # NumPy has no bfloat16


def weights_blob(weights: Mapping[str, Any]) -> bytes:
    """The versioned bytes that every kind of evaluator takes."""
    arrays = arrays_of(weights).items()
    return _core.pack_weights(
        {n: a for n, a in arrays if a.dtype.kind == "f" or n.startswith(LAYOUT)}
    )
