"""Show how words changed meaning, with a small BERT that knows the year."""

from typing import TYPE_CHECKING

from yearbert.errors import UnknownTerm, YearbertError

if TYPE_CHECKING:
    from yearbert.study import Study

__all__ = ["Study", "UnknownTerm", "YearbertError"]


def __getattr__(name: str) -> object:
    # Not a `lazy import`, because the training code also loads this file under Python 3.12.
    if name == "Study":
        from yearbert.study import Study

        return Study
    raise AttributeError(f"module 'yearbert' has no attribute '{name}'")
