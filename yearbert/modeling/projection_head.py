"""The projection head on the encoder's hidden states. `training.contrastive` trains it."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from yearbert.modeling.device import DeviceConfig

MLP_SIZE = 512
OUTPUT_SIZE = 128


class ProjectionHead(nn.Module):
    """Maps hidden states to a space that separates terms and suppresses variation within a term.

    The input is standardized, and a linear map and an MLP of it are summed. The output is
    normalized to a mean square of 1.
    """

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.input_mean = nn.Buffer(torch.zeros(hidden_size))
        self.input_scale = nn.Buffer(torch.ones(1))
        self.linear = nn.Linear(hidden_size, OUTPUT_SIZE)
        self.mlp = nn.Sequential(
            nn.Linear(hidden_size, MLP_SIZE), nn.GELU(), nn.Linear(MLP_SIZE, OUTPUT_SIZE)
        )

    def forward(self, hidden_states: Tensor) -> Tensor:
        """Map (..., hidden_size) to (..., OUTPUT_SIZE)."""
        standardized = (hidden_states - self.input_mean) / self.input_scale
        projected = self.linear(standardized) + self.mlp(standardized)
        return F.normalize(projected.float(), dim=-1) * OUTPUT_SIZE**0.5

    def project_states(self, hidden_states: np.ndarray, device_config: DeviceConfig) -> np.ndarray:
        """Run `forward` on an array, on the device of `device_config`. Returns float32."""
        self.to(device_config.device)
        inputs = torch.as_tensor(hidden_states, device=device_config.device)
        return device_config.run_inference(lambda: self(inputs))
