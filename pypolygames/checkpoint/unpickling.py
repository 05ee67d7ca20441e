"""Reads what `torch.save` makes of tensors and plain values, as arrays, and with no torch."""

import collections
import math
import pickle
import zipfile
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

_NUMBERS = {"Float": "<f4", "Half": "<f2", "Double": "<f8", "Long": "<i8", "Int": "<i4"}


class NeedsTorchError(Exception):
    """The file names something else, such as a class of Polygames' or a tensor in bfloat16."""


def load(archive: zipfile.ZipFile) -> object:
    (name,) = (own for own in archive.namelist() if own.endswith("/data.pkl"))
    with archive.open(name) as file:
        return _Unpickler(file, archive, name.removesuffix(".pkl")).load()


class _Unpickler(pickle._Unpickler):  # the one in C takes as much memory as a file asks for
    def __init__(self, file: IO[bytes], archive: zipfile.ZipFile, folder: str) -> None:
        super().__init__(file)
        self._archive, self._folder = archive, folder
        self._storages: dict[str, bytearray] = {}

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return collections.OrderedDict
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return lambda *parts: _view(*parts[:4])  # a new one, as a pickle may set its attributes
        if module == "torch" and (kind := _NUMBERS.get(name.removesuffix("Storage"))):
            return kind
        raise NeedsTorchError

    def persistent_load(self, pid: Any) -> NDArray[Any]:
        _, kind, key, _, _ = pid
        if kind not in _NUMBERS.values():
            raise pickle.UnpicklingError
        if key not in self._storages:
            self._storages[key] = bytearray(self._archive.read(f"{self._folder}/{key}"))
        return np.frombuffer(self._storages[key], kind)


def _view(
    storage: NDArray[Any], offset: int, shape: tuple[int, ...], strides: tuple[int, ...]
) -> NDArray[Any]:
    """NumPy checks that it lies within the storage."""
    if math.prod(shape) > storage.size:
        raise NeedsTorchError
    size = storage.itemsize
    return np.ndarray(shape, storage.dtype, storage, size * offset, [size * s for s in strides])
