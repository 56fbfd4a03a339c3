"""The retry loop that all stages share.

A stage first runs on the fast path: half precision, CUDA graphs, fused attention and the fused
optimizer, as far as the device has them. If it diverges or raises, it runs again from its last
good state on the fallback path: float32 and none of the others. Later stages stay on it.
"""

import gc
import logging
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from safetensors import SafetensorError

from yearbert.errors import YearbertError, format_option
from yearbert.modeling.device import DeviceConfig
from yearbert.training.budget import TimeBudget
from yearbert.training.divergence import DivergenceError

logger = logging.getLogger(__name__)

# The fallback path fixes none of these: a full disk, too little memory, or a user's mistake.
NON_RETRYABLE_ERRORS = (
    OSError,
    SafetensorError,
    MemoryError,
    torch.OutOfMemoryError,
    YearbertError,
)


class StageFailedError(YearbertError):
    """A stage failed on every attempt."""


class Attempt(NamedTuple):
    """What one try of a stage is given.

    Attributes:
        device_config: The fast path or the fallback path.
        deadline_seconds: When the stage must end, on the run's `TimeBudget`.
        divergence_count: The number of earlier attempts of this stage that diverged.
    """

    device_config: DeviceConfig
    deadline_seconds: float = math.inf
    divergence_count: int = 0


class StageFailure(NamedTuple):
    """One failed attempt, as the model's settings record it."""

    stage: str
    device: str
    error: str


@dataclass
class RetryLoop:
    """Runs the stages of one training run.

    Attributes:
        device_config: The path that the next attempt takes.
        min_retry_seconds: A retry gets this much time, even past its stage's deadline.
        failures: Every failed attempt so far.
    """

    device_config: DeviceConfig
    budget: TimeBudget
    min_retry_seconds: float
    failures: list[StageFailure] = field(default_factory=list)

    def run_stage[T](
        self,
        name: str,
        run_attempt: Callable[[Attempt], T],
        deadline_seconds: float = math.inf,
        max_retries: int = 1,
    ) -> T:
        """Call `run_attempt` until it succeeds, and return its result.

        Args:
            name: The stage's name, for messages.
            run_attempt: Runs the stage. A failed call must leave the stage's inputs unchanged.
            deadline_seconds: When the first attempt must end.
            max_retries: The number of attempts after the first.

        Raises:
            StageFailedError: The last attempt failed too. `NON_RETRYABLE_ERRORS` pass through.
        """
        divergence_count = 0
        retry_count = 0
        while True:
            try:
                if retry_count:
                    release_gpu_memory()
                return run_attempt(Attempt(self.device_config, deadline_seconds, divergence_count))
            except NON_RETRYABLE_ERRORS:
                raise
            except Exception as error:
                summary = self._record_failure(name, error)
                if retry_count == max_retries:
                    raise _create_stage_error(summary) from error
                if isinstance(error, DivergenceError):
                    divergence_count += 1
            logger.warning("%s. Retrying in float32, without fast kernels.", summary)
            retry_count += 1
            self.device_config = self.device_config.to_fallback_path()
            earliest_deadline = self.budget.elapsed_seconds + self.min_retry_seconds
            deadline_seconds = max(deadline_seconds, earliest_deadline)

    def run_optional_stage[T](
        self,
        name: str,
        run_attempt: Callable[[Attempt], T],
        deadline_seconds: float = math.inf,
        *,
        consequence: str,
    ) -> T | None:
        """Like `run_stage`, but a failure logs a warning with `consequence`, and returns None."""
        try:
            return self.run_stage(name, run_attempt, deadline_seconds)
        except StageFailedError:
            summary = f"{name} failed again ({self.failures[-1].error})"
        except (MemoryError, torch.OutOfMemoryError) as error:
            summary = self._record_failure(name, error)
        logger.warning("%s. %s", summary, consequence)
        return None

    def _record_failure(self, name: str, error: Exception) -> str:
        """Add `error` to `failures`, and return a sentence about it without a full stop."""
        first_line = str(error).strip().partition("\n")[0]
        description = f"{type(error).__name__}: {first_line}"
        self.failures.append(StageFailure(name, str(self.device_config), description))
        if isinstance(error, DivergenceError):
            return f"{name} diverged ({first_line})"
        return f"{name} failed ({description})"


def release_gpu_memory() -> None:
    """Return the memory of unreachable tensors and CUDA graphs to the driver."""
    if torch.cuda.is_initialized():
        gc.collect()
        torch.cuda.empty_cache()


def _create_stage_error(summary: str) -> StageFailedError:
    return StageFailedError(
        f"{summary}, and retrying did not help. The last good state was kept. Run `train` again, "
        f"or with {format_option('device', 'cpu')}, or start afresh with another "
        f"{format_option('seed')} and {format_option('overwrite', True)}."
    )
