import itertools
import json

import pytest

from yearbert.training.budget import TimeBudget

CLOCK_TICK_SECONDS = 0.1


@pytest.fixture
def simulated_clock(monkeypatch):
    """Advance a budget's time by one tick at each reading.

    A budget in seconds then allows the same number of steps on every machine.
    """

    def get_elapsed_seconds(budget):
        tick_counter = vars(budget).setdefault("tick_counter", itertools.count())
        return CLOCK_TICK_SECONDS * next(tick_counter)

    monkeypatch.setattr(TimeBudget, "elapsed_seconds", property(get_elapsed_seconds))


@pytest.fixture
def read_printed_records(capsys):
    """Parse the JSON lines that were printed since the last call."""

    def read_records():
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return read_records
