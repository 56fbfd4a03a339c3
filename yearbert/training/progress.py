"""Run training with a progress display on standard error."""

import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from yearbert.storage.records import ModelManifest
from yearbert.storage.store import StudyStore
from yearbert.training.budget import TimeBudget, TrainingStatus, compute_budget_seconds

# This module must load without torch. The command line calls `is_main_process` before the budget
# starts, and the time to import torch must count against the budget.
if TYPE_CHECKING:
    from yearbert.training.config import TrainConfig

# The minimum time between two updates of one stage: on a live bar, and in a log.
BAR_INTERVAL_SECONDS = 1
LOG_INTERVAL_SECONDS = 30


def train_with_progress(
    store: StudyStore,
    config: "TrainConfig",
    minutes: float | None,
    show_progress: bool,
    start_time: float | None = None,
) -> ModelManifest:
    """Run `pipeline.train_study` within `minutes`.

    Args:
        store: The study.
        config: The options and hyperparameters.
        minutes: The time budget. See `budget.compute_budget_seconds`.
        show_progress: Whether the main process displays its progress.
        start_time: The `time.monotonic` from which the budget counts. None is now.

    Raises:
        YearbertError: `minutes` is not positive, or is given with `config.steps`.
    """
    if start_time is None:
        start_time = time.monotonic()
    seconds = compute_budget_seconds(minutes, config.steps)
    from yearbert.training.pipeline import train_study

    with _display_progress(show_progress and is_main_process()) as report:
        return train_study(store, config, TimeBudget(seconds, report, start_time))


def is_main_process() -> bool:
    """Whether this is the only process, or the first of those that a launcher started."""
    return os.environ.get("RANK", "0") == "0"


@contextmanager
def _display_progress(is_enabled: bool) -> Iterator[Callable[[TrainingStatus], None]]:
    """Yield a callback that draws a live bar in a terminal or notebook, or else prints lines."""
    console = Console(stderr=True, quiet=not is_enabled, markup=False, highlight=False)
    is_live = is_enabled and (console.is_terminal or console.is_jupyter)
    interval_seconds = BAR_INTERVAL_SECONDS if is_live else LOG_INTERVAL_SECONDS
    bar = Progress(
        TextColumn("{task.description:<24}"),
        BarColumn(),
        TextColumn("{task.fields[summary]}"),
        console=console,
        disable=not is_live,
        refresh_per_second=1 / BAR_INTERVAL_SECONDS,
    )
    last_status: TrainingStatus | None = None

    def report_status(status: TrainingStatus) -> None:
        nonlocal last_status
        if (
            last_status is not None
            and status.stage_name == last_status.stage_name
            and status.elapsed_seconds - last_status.elapsed_seconds < interval_seconds
        ):
            return
        last_status = status
        summary = _format_status(status)
        if not is_live:
            console.print(f"{status.stage_name}: {summary}")
        percentage = 100 * _compute_bar_fraction(status)
        bar.update(task, description=status.stage_name, completed=percentage, summary=summary)

    with bar:
        task = bar.add_task("Starting", summary="")
        yield report_status


def _compute_bar_fraction(status: TrainingStatus) -> float:
    """The bar shows the whole budget if there is one, and otherwise the current stage."""
    if math.isinf(status.remaining_seconds):
        return status.progress_fraction
    return status.elapsed_seconds / (status.elapsed_seconds + status.remaining_seconds)


def _format_status(status: TrainingStatus) -> str:
    if math.isinf(status.remaining_seconds):
        summary = f"{status.progress_fraction:.0%}"
    else:
        minutes, seconds = divmod(round(status.remaining_seconds), 60)
        summary = f"{minutes}:{seconds:02} left"
    if status.held_out_loss is not None:
        summary += f", held-out loss {status.held_out_loss:.3f}"
    return summary
