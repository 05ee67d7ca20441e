"""The ranks that torchrun starts, DDP, and how they stay in step. One process is rank 0 of 1."""

import contextlib
import dataclasses
import inspect
import logging
import os
import sys
import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor, distributed
from torch.distributed import FileStore, PrefixStore, Store  # type: ignore[attr-defined]
from torch.distributed.rendezvous import rendezvous
from torch.nn.parallel import DistributedDataParallel

from pypolygames.errors import UserError
from pypolygames.inference.devices import find_devices
from pypolygames.machine import usable_cores

STORE_FILE = "PYPOLYGAMES_STORE_FILE"  # the variable that names it, if the ranks meet in one
_LOOPBACK = "lo" if sys.platform == "linux" else "lo0"
_GPU_GROUPS: list[Any] = []  # through which gradients are shared

Item = TypeVar("Item")


class RankVote(NamedTuple):
    """What the loop does next. Each rank proposes one, and `agree` makes them one."""

    stop: bool  # if any rank wants to
    wait: bool  # if any has no batch yet
    lr: float  # rank 0's, as clocks differ


@dataclasses.dataclass(frozen=True)
class Ranks:
    """Every rank must call `agree`, `gather` and what is built on them in the same order."""

    rank: int = 0
    size: int = 1
    local_rank: int = 0  # among those of this host
    local_size: int = 1

    @property
    def is_rank_zero(self) -> bool:
        return self.rank == 0

    def own_cores(self) -> int:
        return max(1, len(range(self.local_rank, usable_cores(), self.local_size)))

    def own_devices(self, names: Sequence[str]) -> list[torch.device]:
        """The host's GPUs are shared in equal parts: by default, one each."""
        devices = find_devices(names)
        if self.size > 1 and any(device.type == "mps" for device in devices):
            raise UserError("ranks cannot share gradients on mps: run one process, or on the CPU")
        if self.local_size == 1 or all(device.type == "cpu" for device in devices):
            return devices
        if list(names) in ([], ["cuda"]):
            return find_devices([f"cuda:{self.local_rank}"])
        each, left_over = divmod(len(devices), self.local_size)
        if left_over:
            raise UserError(f"{self.local_size} ranks cannot share {len(devices)} devices equally")
        return devices[each * self.local_rank :][:each]

    def agree(self, own: RankVote) -> RankVote:
        if self.size == 1:
            return own
        votes = torch.tensor([own.stop, own.wait, own.lr * self.is_rank_zero], dtype=torch.float64)
        distributed.all_reduce(votes)
        stop, wait, lr = votes.tolist()
        return RankVote(stop > 0, wait > 0, lr)

    def gather(self, item: Item) -> list[Item]:
        """Every rank's, in order."""
        items = [item] * self.size
        if self.size > 1:
            distributed.all_gather_object(items, item)
        return items

    def average(self, tensors: Sequence[Tensor]) -> None:
        """In place."""
        if self.size == 1 or not tensors:
            return
        joined = torch.cat([tensor.flatten() for tensor in tensors]).cpu() / self.size
        distributed.all_reduce(joined)
        parts = joined.to(tensors[0].device).split([tensor.numel() for tensor in tensors])
        for tensor, part in zip(tensors, parts, strict=True):
            tensor.copy_(part.view_as(tensor))

    def share_gradients(self, view: Any, device: torch.device) -> Any:
        if self.size == 1:
            return view
        group = None
        if device.type == "cuda":
            _GPU_GROUPS.append(group := distributed.new_group(backend="nccl"))
        # Buffers are averaged at each weight push instead. Torch has renamed the switch.
        renamed = "forward_sync_buffers" in inspect.signature(DistributedDataParallel).parameters
        options: dict[str, Any] = {
            "forward_sync_buffers" if renamed else "broadcast_buffers": False
        }
        return DistributedDataParallel(
            view, process_group=group, gradient_as_bucket_view=True, **options
        )

    def abort_gradients(self) -> None:
        """Ends NCCL's calls that are under way, without the other ranks."""
        for group in _GPU_GROUPS:
            group.abort()

    @contextlib.contextmanager
    def failing_together(self) -> Iterator[None]:
        """A mistake that one rank finds is raised by all, so that none is left waiting."""
        mistake = ""
        try:
            yield
        except UserError as error:
            mistake = str(error)
        if mistakes := list(filter(None, self.gather(mistake))):
            raise UserError(mistakes[0])


SINGLE_PROCESS = Ranks()


@contextlib.contextmanager
def join_ranks() -> Iterator[Ranks]:
    """Ranks agree through gloo, on the CPU, so that doing so never waits for a GPU."""
    if os.environ.get("WORLD_SIZE", "1") == "1" or "MASTER_ADDR" not in os.environ:
        yield SINGLE_PROCESS
        return
    rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    if os.environ.get("LOCAL_WORLD_SIZE") == str(size):  # so no other host need reach them
        for library in "GLOO", "NCCL":
            os.environ.setdefault(f"{library}_SOCKET_IFNAME", _LOOPBACK)
    file = os.environ.get(STORE_FILE)
    store = FileStore(file) if file else next(rendezvous("env://"))[0]
    store = _unused_part(store, rank, size)
    distributed.init_process_group("gloo", store=store, rank=rank, world_size=size)
    ranks = Ranks(
        rank,
        size,
        int(os.environ.get("LOCAL_RANK", 0)),
        int(os.environ.get("LOCAL_WORLD_SIZE", 1)),
    )
    if not ranks.is_rank_zero:
        logging.getLogger("pypolygames").setLevel(logging.WARNING)
    yield ranks
    # Not after a failure: it would wait for ranks that may be gone.
    if distributed.is_initialized():
        distributed.destroy_process_group()
    _GPU_GROUPS.clear()


def _unused_part(store: Store, rank: int, size: int) -> Store:
    """torchrun keeps its store over restarts, with the addresses of ranks that are gone.

    Hosts count restarts differently, so each rank takes a ticket, and rank 0's names the part.
    """
    ticket = store.add("tickets", 1)
    if rank != 0:
        ticket = int(store.get(f"answer/{ticket}"))
        store.add(f"arrived/{ticket}", 1)
    answered = 0
    while rank == 0 and store.add(f"arrived/{ticket}", 0) < size - 1:
        while answered < store.add("tickets", 0):
            answered += 1
            store.set(f"answer/{answered}", str(ticket))
        time.sleep(0.01)
    return PrefixStore(f"start/{ticket}", store)
