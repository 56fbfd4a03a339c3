"""The settings of all property tests: seeded and quick."""

from hypothesis import settings

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
