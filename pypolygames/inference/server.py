"""The Python end of the channel: one thread for each device."""

import functools
import logging
import threading
from collections import deque
from collections.abc import Callable, Mapping

import torch
from torch import Tensor

from pypolygames import _core
from pypolygames.inference.devices import use_device
from pypolygames.inference.runners import BatchRunner

log = logging.getLogger(__name__)

_MOST_SLOTS = 16  # for one server; it keeps the slot numbers of different servers apart


class InferenceServer(threading.Thread):
    """Answers a channel's queries until it is closed. A failure here closes it, with the reason."""

    def __init__(
        self,
        channel: _core.Channel,
        runner: BatchRunner,
        index: int,
        threads: int,
        weights: Callable[[], Mapping[str, Tensor]],
    ) -> None:
        """`weights` gives the latest, which the channel's version announces."""
        super().__init__(name=f"channel server {index}", daemon=True)
        self._channel = channel
        self._runner = runner
        self._first_slot = index * _MOST_SLOTS
        self._threads = threads
        self._weights, self._version = weights, 0

    def run(self) -> None:
        try:
            torch.get_num_threads()  # a thread's first use of torch would undo the next line
            torch.set_num_threads(self._threads)
            use_device(self._runner.network.device)
            self._serve()
        except Exception as error:
            self._channel.close(f"the network failed: {type(error).__name__}: {error}")
        else:
            self._runner.close()

    def _serve(self) -> None:
        inputs = self._runner.inputs.numpy()
        free = deque(range(len(inputs)))
        busy: deque[tuple[int, int, torch.dtype]] = deque()
        while True:
            count = self._channel.gather(self._first_slot + free[0], inputs[free[0]], wait=not busy)
            if count:
                self._refresh_weights()
                self._runner.launch(free[0], count)
                busy.append((free.popleft(), count, self._runner.network.dtype))
            elif not busy:
                return
            if not count or not free:
                slot, count, dtype = busy.popleft()
                self._answer(slot, count, dtype)
                free.append(slot)

    def _answer(self, slot: int, count: int, dtype: torch.dtype) -> None:
        answer = functools.partial(self._channel.answer, self._first_slot + slot)
        if answer(self._runner.collect(slot), only_finite=dtype == torch.float16):
            return
        if self._runner.network.dtype == torch.float16:
            log.warning("the network overflows in float16, so it runs in float32 from now on")
            self._runner.load(self._weights(), torch.float32)
        self._runner.launch(slot, count)
        answer(self._runner.collect(slot))

    def _refresh_weights(self) -> None:
        if (version := self._channel.version) != self._version:
            self._runner.load(self._weights())
            self._version = version
