"""Many tensors in one array, so that one operation treats them all."""

import functools
from collections.abc import Sequence

import torch
from torch import Tensor


class FlatCopy:
    """`array` has a part for each of the tensors, with its shape and layout."""

    def __init__(self, tensors: Sequence[Tensor], least_dtype: torch.dtype = torch.float32) -> None:
        self._tensors = list(tensors)
        self._sizes = [tensor.numel() for tensor in tensors]
        dtype = functools.reduce(torch.promote_types, (t.dtype for t in tensors), least_dtype)
        device = tensors[0].device
        self.array = torch.zeros(sum(self._sizes), dtype=dtype, device=device)
        self.parts = self._parts_of(self.array)

    def read(self) -> None:
        copy_all(self._tensors, list(self.parts.values()))

    def write(self) -> None:
        copy_all(list(self.parts.values()), self._tensors)

    def places(self) -> dict[Tensor, Tensor]:
        """Where in `array` each number of each tensor is."""
        places = torch.arange(len(self.array), dtype=torch.int32, device=self.array.device)
        return self._parts_of(places)

    def _parts_of(self, array: Tensor) -> dict[Tensor, Tensor]:
        return {
            tensor: part.as_strided(tensor.shape, torch.empty_like(tensor).stride())
            for tensor, part in zip(self._tensors, array.split(self._sizes), strict=True)
        }


class UndoableBuffers:
    """A network's buffers, such as batch norm's statistics, which a forward pass changes."""

    def __init__(self, buffers: Sequence[Tensor]) -> None:
        kinds = dict.fromkeys(buffer.dtype for buffer in buffers)
        alike = {kind: [buffer for buffer in buffers if buffer.dtype == kind] for kind in kinds}
        self._copies = [(FlatCopy(own, kind), FlatCopy(own, kind)) for kind, own in alike.items()]

    def remember(self) -> None:
        for before, _ in self._copies:
            before.read()

    def undo(self) -> None:
        for before, _ in self._copies:
            before.write()

    def undo_unless(self, keep: Tensor) -> None:
        """It does not wait for the device."""
        for before, after in self._copies:
            after.read()
            torch.where(keep, after.array, before.array, out=after.array)
            after.write()


def copy_all(sources: list[Tensor], targets: list[Tensor]) -> None:
    if sources:
        torch._foreach_copy_(targets, sources)
