"""Data parallelism among the processes that `accelerate launch` or torchrun starts."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from accelerate import PartialState
from accelerate.utils import get_cpu_distributed_information
from torch import Tensor, distributed

from yearbert.training.recovery import NON_RETRYABLE_ERRORS

# The other processes wait this long for the main process to finish post-training.
COLLECTIVE_TIMEOUT = timedelta(days=30)
# A process that has failed contributes this to the others' next `all_reduce_max`.
_FAILURE_VALUE = math.inf


class PeerFailureError(RuntimeError):
    """Another process failed, so this one must retry with it."""


@dataclass(frozen=True)
class DistributedContext:
    """This process's rank among the others. The default is a single process.

    Attributes:
        cpu_process_group: A Gloo group for control messages, so that no GPU waits for them.
    """

    rank: int = 0
    world_size: int = 1
    cpu_process_group: Any = None

    @classmethod
    def from_environment(cls, device: torch.device) -> "DistributedContext":
        """Join the launcher's process group, if there is one, and select this process's GPU."""
        # accelerate's state is a singleton that fixes the device for the whole process. A single
        # process does not create it, so it can train on any device, beside a host's Accelerator.
        if get_cpu_distributed_information().world_size == 1:
            return cls()
        state = PartialState(cpu=device.type == "cpu")
        if state.num_processes == 1:
            return cls()
        group = distributed.new_group(backend="gloo", timeout=COLLECTIVE_TIMEOUT)
        return cls(state.process_index, state.num_processes, group)

    @property
    def is_main_process(self) -> bool:
        return self.rank == 0

    def broadcast_object[T](self, value: T | None) -> T:
        """Return the main process's `value` on every process."""
        objects: list[Any] = [value]
        if self.world_size > 1:
            self.check_peers()
            distributed.broadcast_object_list(objects, 0, self.cpu_process_group)
        return objects[0]

    def all_reduce_mean(self, tensor: Tensor) -> None:
        """Replace `tensor` with its mean over the processes."""
        if self.world_size > 1:
            self.check_peers()
            distributed.all_reduce(tensor.div_(self.world_size))

    def all_reduce_max(self, value: float) -> float:
        """Return the maximum of a finite `value` over the processes.

        Raises:
            PeerFailureError: Another process failed inside `propagate_failures`.
        """
        maximum = self._reduce_max(value)
        if maximum == _FAILURE_VALUE:
            raise PeerFailureError("another process failed")
        return maximum

    def check_peers(self) -> None:
        """Wait for the other processes, and raise `PeerFailureError` if one has failed."""
        self.all_reduce_max(0)

    @contextmanager
    def propagate_failures(self) -> Iterator[None]:
        """Make a retryable error in any process's block raise in all, so that none deadlocks.

        Every collective here starts with `all_reduce_max`, so that is where the others wait.
        """
        try:
            yield
        except (PeerFailureError, *NON_RETRYABLE_ERRORS):
            raise
        except Exception:
            self._reduce_max(_FAILURE_VALUE)
            raise
        self.check_peers()

    def _reduce_max(self, value: float) -> float:
        if self.world_size == 1:
            return value
        tensor = torch.tensor(value, dtype=torch.float64)
        distributed.all_reduce(tensor, distributed.ReduceOp.MAX, self.cpu_process_group)
        return float(tensor)


SINGLE_PROCESS = DistributedContext()
