"""Benchmarks that score embedding methods: against synthetic, annotated and known changes."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from yearbert.evaluate.graded_change import evaluate_dwug, evaluate_semeval

__all__ = ["evaluate_dwug", "evaluate_semeval"]


def __getattr__(name: str) -> object:
    # Not a `lazy import`, because the GPU benchmarks load `pseudowords` under Python 3.12.
    if name in __all__:
        from yearbert.evaluate import graded_change

        return getattr(graded_change, name)
    raise AttributeError(f"module 'yearbert.evaluate' has no attribute '{name}'")
