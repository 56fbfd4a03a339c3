"""`benchmarks.gpu_check`, on the CPU."""

import math

import pytest

from benchmarks import gpu_check

pytestmark = pytest.mark.usefixtures("small_model_config", "simulated_clock")


@pytest.fixture
def run_gpu_check(toy_file, monkeypatch):
    """Run the checks on the toy corpus. Returns whether each passed."""
    monkeypatch.setattr(gpu_check, "TIME_LIMIT_SECONDS", math.inf)  # It is in real time.

    def run_checks(minutes):
        options = "--device cpu --skip-tests --size tiny --words 8 --uses 60 --terms wire horse"
        return gpu_check.main([str(toy_file), *options.split(), "--minutes", str(minutes)])

    return run_checks


def test_every_check_passes_after_training(run_gpu_check, read_printed_records):
    checks = run_gpu_check(minutes=3)
    records = read_printed_records()
    assert [name for name, has_passed in checks.items() if not has_passed] == []
    assert checks.keys() >= {"learned", "grounded", "planted_score", "curves"}
    assert [record["part"] for record in records] == [
        "train",
        "planted",
        "curve",
        "curve",
        "summary",
    ]
    assert records[-1]["passed"]


def test_untrained_model_fails(run_gpu_check, read_printed_records):
    checks = run_gpu_check(minutes=0.001)
    assert not checks["learned"]
    assert not checks["grounded"]
    assert not read_printed_records()[-1]["passed"]
