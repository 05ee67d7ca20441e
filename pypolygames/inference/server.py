"""The Python end of the channel: one thread for each device."""

import threading
from collections import deque

import torch

from pypolygames import _core
from pypolygames.inference.runners import BatchRunner

_MOST_SLOTS = 16  # for one server; it keeps the slot numbers of different servers apart


class InferenceServer(threading.Thread):
    """Answers a channel's queries until it is closed. A failure here closes it, with the reason."""

    def __init__(
        self, channel: _core.Channel, runner: BatchRunner, index: int, threads: int
    ) -> None:
        super().__init__(name=f"channel server {index}", daemon=True)
        self._channel = channel
        self._runner = runner
        self._first_slot = index * _MOST_SLOTS
        self._threads = threads
        self._version = 0

    def run(self) -> None:
        try:
            torch.get_num_threads()  # a thread's first use of torch would undo the next line
            torch.set_num_threads(self._threads)
            self._serve()
        except Exception as error:
            self._channel.close(f"the network failed: {type(error).__name__}: {error}")

    def _serve(self) -> None:
        inputs = self._runner.inputs.numpy()
        free = deque(range(len(inputs)))
        busy: deque[int] = deque()
        while True:
            count = self._channel.gather(self._first_slot + free[0], inputs[free[0]], wait=not busy)
            if count:
                self._refresh_weights()
                self._runner.launch(free[0], count)
                busy.append(free.popleft())
            elif not busy:
                return
            if not count or not free:
                slot = busy.popleft()
                self._channel.answer(self._first_slot + slot, self._runner.collect(slot))
                free.append(slot)

    def _refresh_weights(self) -> None:
        if (version := self._channel.version) != self._version:
            self._runner.load(self._channel.weights())
            self._version = version
