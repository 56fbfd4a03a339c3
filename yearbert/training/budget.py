"""The wall-clock budget of a run, and the progress reports that it sends."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from yearbert.errors import YearbertError, format_option

DEFAULT_MINUTES = 10


def compute_budget_seconds(minutes: float | None, steps: int | None) -> float:
    """Return the length of a run's budget: infinite with `steps`, and otherwise `minutes`.

    Raises:
        YearbertError: `minutes` is not positive, or both arguments are given.
    """
    if steps is not None:
        if minutes is not None:
            raise YearbertError(
                f"Give either {format_option('minutes')} or {format_option('steps')}."
            )
        return math.inf
    if minutes is None:
        minutes = DEFAULT_MINUTES
    if not 0 < minutes < math.inf:
        raise YearbertError(f"The time to train must be above 0 minutes, not {minutes}.")
    return 60 * minutes


class TrainingStatus(NamedTuple):
    """One progress report. `remaining_seconds` is infinite in a run that counts steps."""

    stage_name: str
    elapsed_seconds: float
    remaining_seconds: float
    progress_fraction: float
    held_out_loss: float | None


@dataclass
class TimeBudget:
    """The time that a run may take. Deadlines everywhere are in seconds since `start_time`.

    Attributes:
        seconds: The length of the budget, or infinity.
        report: Called with the status before each step.
        start_time: A value of `time.monotonic`.
        held_out_loss: The latest evaluation, to include in the reports.
    """

    seconds: float
    report: Callable[[TrainingStatus], None] = lambda status: None
    start_time: float = field(default_factory=time.monotonic)
    held_out_loss: float | None = None
    _is_resumed: bool = field(default=False, init=False)

    @property
    def elapsed_seconds(self) -> float:
        return time.monotonic() - self.start_time

    def resume_from(self, used_seconds: float) -> None:
        """Charge the time that an interrupted run had used. Only the first call has an effect."""
        if not self._is_resumed:
            self.start_time -= used_seconds
        self._is_resumed = True

    def report_progress(self, stage_name: str, progress_fraction: float) -> None:
        """Report that `progress_fraction` of a stage is complete."""
        elapsed_seconds = self.elapsed_seconds
        remaining_seconds = max(0.0, self.seconds - elapsed_seconds)
        self.report(
            TrainingStatus(
                stage_name,
                elapsed_seconds,
                remaining_seconds,
                progress_fraction,
                self.held_out_loss,
            )
        )

    def schedule_steps(
        self,
        stage_name: str,
        deadline_seconds: float,
        step_limit: int,
        first_step: int = 0,
        initial_fraction: float = 0,
    ) -> Iterator[float]:
        """Yield the completed fraction of a stage before each of its steps.

        Args:
            stage_name: The name to report.
            deadline_seconds: The stage ends at this time or at `step_limit`, whichever is sooner.
            step_limit: The maximum number of steps.
            first_step: The step at which an interrupted stage resumes.
            initial_fraction: The fraction that it had completed.
        """
        start_seconds = self.elapsed_seconds
        duration_seconds = deadline_seconds - start_seconds
        if duration_seconds <= 0:
            return
        for step in range(first_step, step_limit):
            time_fraction = (self.elapsed_seconds - start_seconds) / duration_seconds
            resumed_fraction = initial_fraction + (1 - initial_fraction) * time_fraction
            progress_fraction = max(step / step_limit, resumed_fraction)
            if progress_fraction >= 1:
                return
            self.report_progress(stage_name, progress_fraction)
            yield progress_fraction
