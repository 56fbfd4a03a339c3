"""One optimization step, the same on every device, for pretraining and for grounding."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from yearbert.corpus.corpus import Corpus
from yearbert.modeling.architectures import MaskedLM
from yearbert.modeling.device import DeviceConfig
from yearbert.training.config import OptimizerConfig
from yearbert.training.cuda_graphs import CudaGraphCache
from yearbert.training.distributed import SINGLE_PROCESS, DistributedContext
from yearbert.training.divergence import DivergenceError, require_finite_weights

type LossFunction = Callable[..., Tensor]

# A check waits for the GPU, so it is not made at every step.
DIVERGENCE_CHECK_INTERVAL = 100
# The float16 loss scale halves at each skipped step. Below this, the gradients themselves overflow.
MIN_LOSS_SCALE = 1.0
# One step with discarded gradients is always tolerated, and so is this fraction of all steps.
MAX_NON_FINITE_STEP_FRACTION = 0.1


class ModelOptimizer:
    """A model with its AdamW optimizer, loss scaler and CUDA graphs.

    All that a step needs is allocated on construction, so only a batch can run out of memory.

    Attributes:
        optimizer_state: AdamW's live tensors, by "<parameter name>.<key>".
    """

    def __init__(
        self,
        model: MaskedLM,
        corpus: Corpus,
        device_config: DeviceConfig,
        config: OptimizerConfig,
        learning_rate: float,
        lr_multipliers: Mapping[Tensor, float],
        distributed: DistributedContext = SINGLE_PROCESS,
    ) -> None:
        """Move `model` to the device, and allocate its gradients and the optimizer's state.

        Args:
            model: The model to update in place.
            corpus: Supplies the year tokens and the timeline.
            device_config: The device, the precision, and whether to use fast kernels.
            config: The hyperparameters.
            learning_rate: The peak of the schedule.
            lr_multipliers: By parameter. The default is 1, and 0 freezes the parameter.
            distributed: The processes over which gradients are averaged.
        """
        self.model = model.to(device_config.device)
        self.device_config = device_config
        self.config = config
        self._distributed = distributed
        if model.config.model_type == "modernbert":
            # With no learned scale on the last norm, grounding can point a prompt in any direction.
            model.model.final_norm.weight.requires_grad_(False)

        parameters = {
            name: parameter
            for name, parameter in model.named_parameters()
            if parameter.requires_grad and lr_multipliers.get(parameter, 1)
        }
        self.optimizer = self._create_optimizer(parameters, learning_rate, lr_multipliers)
        self._gradients = self._allocate_gradients(parameters)
        self.optimizer_state = self._allocate_optimizer_state(parameters)
        self._year_smoother = _YearSmoother(model, corpus, config.year_basis_size)

        device_type = device_config.device.type
        is_float16 = device_config.mixed_precision == "fp16"
        self._loss_scaler = torch.amp.GradScaler(device_type, enabled=is_float16)
        uses_graphs = device_type == "cuda" and device_config.use_fast_kernels
        self._graphs = CudaGraphCache() if uses_graphs else None
        self._step_count = 0
        self._non_finite_step_count = torch.zeros((), device=model.device)

    def load_optimizer_state(self, optimizer_state: Mapping[str, Tensor]) -> None:
        """Copy a saved `optimizer_state` into the live tensors."""
        for key, tensor in optimizer_state.items():
            self.optimizer_state[key].copy_(tensor)

    def accumulate_gradients(
        self, compute_loss: LossFunction, arrays: Sequence[np.ndarray]
    ) -> None:
        """In train mode, add the gradient of `compute_loss(*arrays as tensors)` to this step."""
        if not self.model.training:
            self.model.train()
        if self._graphs:
            self._graphs.run_function(
                compute_loss, partial(self._run_backward, compute_loss), arrays
            )
            return
        inputs = [torch.as_tensor(array, device=self._gradients.device) for array in arrays]
        self._run_backward(compute_loss, *inputs)

    def reset_step(self) -> None:
        """Drop this step's gradients so far, and the CUDA graphs with their memory."""
        self._gradients.zero_()
        if self._graphs:
            self._graphs = CudaGraphCache()

    def discard_non_finite_gradients(self) -> None:
        """Zero the NaN and infinite gradients. In float16 the loss scaler skips their step."""
        if not self._loss_scaler.is_enabled():
            self._non_finite_step_count += ~self._gradients.sum().isfinite()
            self._gradients.nan_to_num_(0, 0, 0)

    def update_weights(self, progress_fraction: float) -> None:
        """Take the step, at the learning rate for `progress_fraction` of the schedule.

        Raises:
            DivergenceError: The periodic `check_divergence` failed.
        """
        self._distributed.all_reduce_mean(self._gradients)
        self._year_smoother.project_gradients()
        warmup = self.config.initial_lr_fraction + progress_fraction / self.config.warmup_fraction
        decay = 1 - progress_fraction
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak_lr"] * min(warmup, decay)
        self._loss_scaler.step(self.optimizer)
        self._loss_scaler.update()
        self._gradients.zero_()
        self._year_smoother.project_weights()

        self._step_count += 1
        if self._step_count % DIVERGENCE_CHECK_INTERVAL == 0:
            self.check_divergence()

    def check_divergence(self) -> None:
        """Raise `DivergenceError` if a weight is not finite, or many steps' gradients were not."""
        require_finite_weights(self.model)
        loss_scale = self._loss_scaler.get_scale()
        if loss_scale < MIN_LOSS_SCALE:
            raise DivergenceError(f"the float16 loss scale fell to {loss_scale:g}")
        non_finite_count = int(self._non_finite_step_count)
        if non_finite_count > max(1, MAX_NON_FINITE_STEP_FRACTION * self._step_count):
            raise DivergenceError(
                f"{non_finite_count} of {self._step_count} steps had non-finite gradients"
            )

    def _run_backward(self, compute_loss: LossFunction, *inputs: Tensor) -> None:
        with self.device_config.autocast():
            loss = compute_loss(*inputs)
        self._loss_scaler.scale(loss).backward()

    def _create_optimizer(
        self,
        parameters: Mapping[str, nn.Parameter],
        learning_rate: float,
        lr_multipliers: Mapping[Tensor, float],
    ) -> torch.optim.AdamW:
        encoder_parameters = self.model.base_model.parameters()
        encoder_matrices = {parameter for parameter in encoder_parameters if parameter.ndim == 2}
        grouped_parameters = defaultdict(list)
        for parameter in parameters.values():
            peak_lr = learning_rate * lr_multipliers.get(parameter, 1)
            weight_decay = self.config.weight_decay if parameter in encoder_matrices else 0.0
            grouped_parameters[peak_lr, weight_decay].append(parameter)
        groups = [
            {"params": members, "peak_lr": peak_lr, "weight_decay": weight_decay}
            for (peak_lr, weight_decay), members in grouped_parameters.items()
        ]
        betas = (self.config.beta1, self.config.beta2)
        return torch.optim.AdamW(groups, betas=betas, fused=self.device_config.use_fast_kernels)

    def _allocate_gradients(self, parameters: Mapping[str, nn.Parameter]) -> Tensor:
        """Make all gradients views of one buffer: fixed for CUDA graphs, and one all-reduce."""
        sizes = [parameter.numel() for parameter in parameters.values()]
        buffer = torch.zeros(sum(sizes), device=self.model.device)
        for parameter, gradient in zip(parameters.values(), buffer.split(sizes), strict=True):
            parameter.grad = gradient.view_as(parameter)
        return buffer

    def _allocate_optimizer_state(
        self, parameters: Mapping[str, nn.Parameter]
    ) -> dict[str, Tensor]:
        # Only the fused kernel reads the step count on the device.
        step_device = self.model.device if self.device_config.use_fast_kernels else "cpu"
        optimizer_state: dict[str, Tensor] = {}
        for name, parameter in parameters.items():
            state = {
                "exp_avg": torch.zeros_like(parameter),
                "exp_avg_sq": torch.zeros_like(parameter),
                "step": torch.zeros((), device=step_device),
            }
            self.optimizer.state[parameter] = state
            optimizer_state |= {f"{name}.{key}": tensor for key, tensor in state.items()}
        return optimizer_state


class _YearSmoother:
    """Projects year embeddings onto radial basis functions, so that no year is an outlier."""

    def __init__(self, model: MaskedLM, corpus: Corpus, basis_size: int) -> None:
        tables = [model.get_input_embeddings().weight, model.get_output_embeddings().weight]
        distinct_tables = dict.fromkeys(tables)
        self._tables = [table for table in distinct_tables if table.requires_grad]
        self._year_token_ids = corpus.year_token_ids
        basis = torch.from_numpy(corpus.timeline.build_rbf_basis(basis_size))
        self._basis = torch.linalg.qr(basis).Q.float().to(model.device)  # (years, basis_size)

    def project_gradients(self) -> None:
        for table in self._tables:
            self._project_rows(table.grad)

    def project_weights(self) -> None:
        for table in self._tables:
            self._project_rows(table)

    @torch.no_grad()
    def _project_rows(self, table: Tensor) -> None:
        table[self._year_token_ids] = self._basis @ (self._basis.T @ table[self._year_token_ids])
