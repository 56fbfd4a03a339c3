"""Presentations are tested on the same study as figures."""

from tests.plotting.conftest import escaping_study

__all__ = ["escaping_study"]
