"""Detect values that are NaN or infinite."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import nn


class DivergenceError(ArithmeticError):
    """A stage produced unusable numbers. `recovery.RetryLoop` handles it."""


def require_finite(name: str, values: ArrayLike) -> None:
    """Raise `DivergenceError`, which names the values, unless all are finite."""
    is_finite = np.isfinite(values)
    if not is_finite.all():
        raise DivergenceError(f"{name} contains {np.asarray(values)[~is_finite][0]}")


@torch.no_grad()
def require_finite_weights(module: nn.Module) -> None:
    """Raise `DivergenceError` unless every parameter of `module` is finite."""
    # A sum is finite only if its terms are, and one transfer then checks all parameters.
    sums = torch.stack([parameter.sum() for parameter in module.parameters()]).cpu()
    for (name, _), total in zip(module.named_parameters(), sums.tolist(), strict=True):
        require_finite(name, total)
