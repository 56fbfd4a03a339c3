"""The choice of device, precision and kernels."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from yearbert.errors import YearbertError, format_option

# cuDNN's kernel is excluded: its gradient can be NaN when all of a query's logits are very low.
FAST_ATTENTION_KERNELS = [
    SDPBackend.FLASH_ATTENTION,
    SDPBackend.EFFICIENT_ATTENTION,
    SDPBackend.MATH,
]
FALLBACK_ATTENTION_KERNELS = [SDPBackend.MATH]

_DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "no": torch.float32}
_MIN_TENSOR_CORE_CAPABILITY = (7, 0)
_CPU_BENCHMARK_MATRIX_SIZE = 512
_GPU_BENCHMARK_MATRIX_SIZE = 4096
_MIN_BENCHMARK_RUNS = 3
_MIN_BENCHMARK_SECONDS = 0.2
# `sdpa_kernel` saves and restores process-wide flags, so two threads must not interleave it.
_ATTENTION_KERNEL_LOCK = threading.RLock()


class NonFiniteOutputError(YearbertError):
    """A forward pass gave NaN or infinity, even on the fallback path."""


@dataclass(frozen=True)
class DeviceConfig:
    """Where and how the model runs. The fallback path is float32 without fast kernels.

    Attributes:
        mixed_precision: "bf16", "fp16" or "no", as accelerate names them.
        use_fast_kernels: Whether to use CUDA graphs, fused attention and the fused optimizer.
    """

    device: torch.device
    mixed_precision: str
    use_fast_kernels: bool = True

    @classmethod
    def detect(cls, device_type: str | None = None) -> Self:
        """Select a device, with half precision only where the hardware supports it natively.

        Args:
            device_type: "cuda", "mps" or "cpu". None selects the first of these that works.

        Raises:
            YearbertError: `device_type` is unknown or does not work.
        """
        availability = {
            "cuda": _is_cuda_working(),
            "mps": torch.backends.mps.is_available(),
            "cpu": True,
        }
        available_types = [name for name, is_available in availability.items() if is_available]
        device_type = device_type or available_types[0]
        if device_type not in available_types:
            choices = ", ".join(available_types)
            raise YearbertError(
                f"There is no working '{device_type}' device. Choose from: {choices}."
            )
        return cls(torch.device(device_type), _detect_native_precision(device_type))

    @property
    def dtype(self) -> torch.dtype:
        """The dtype of matrix products under `autocast`."""
        return _DTYPES[self.mixed_precision]

    @property
    def is_cpu(self) -> bool:
        return self.device.type == "cpu"

    @property
    def is_fallback_path(self) -> bool:
        return self.mixed_precision == "no" and not self.use_fast_kernels

    def to_fallback_path(self) -> Self:
        """Return the same device in float32 and without fast kernels, for use after a failure."""
        return replace(self, mixed_precision="no", use_fast_kernels=False)

    @contextmanager
    def autocast(self) -> Iterator[None]:
        """Apply this precision and, on a GPU, select the attention kernels."""
        is_half_precision = self.mixed_precision != "no"
        dtype = self.dtype if is_half_precision else None
        with torch.autocast(self.device.type, dtype, enabled=is_half_precision):
            if self.is_cpu:
                # The CPU has no cuDNN kernel, and the lock would serialize `map_batches`.
                yield
                return
            kernels = (
                FAST_ATTENTION_KERNELS if self.use_fast_kernels else FALLBACK_ATTENTION_KERNELS
            )
            with _ATTENTION_KERNEL_LOCK, sdpa_kernel(kernels):
                yield

    def run_inference(self, forward: Callable[[], Tensor]) -> np.ndarray:
        """Run `forward` under `autocast` without gradients, and return its output as float32.

        An output that contains NaN or infinity is recomputed on the fallback path.

        Raises:
            NonFiniteOutputError: The output of the fallback path is not finite either.
        """
        with torch.no_grad(), self.autocast():
            output = forward().float().cpu().numpy()
        if np.isfinite(output).all():
            return output
        if not self.is_fallback_path:
            return self.to_fallback_path().run_inference(forward)
        raise NonFiniteOutputError(
            f"The model's output contains NaN or infinity ({self}), so its weights are unusable. "
            f"Train it again with {format_option('overwrite', True)}."
        )

    def map_batches[T](self, process_batch: Callable[[T], None], batches: Iterable[T]) -> None:
        """Call `process_batch` on every batch: in order on a GPU, and in parallel on a CPU.

        The operators of a small model gain little from intra-op threads, so each core runs
        whole batches.
        """
        if self.is_cpu:
            list(_get_cpu_thread_pool().map(process_batch, batches))
            return
        for batch in batches:
            process_batch(batch)

    @cached_property
    def peak_flops(self) -> float:
        """The measured floating-point operations per second of the fastest of several matmuls."""
        size = _CPU_BENCHMARK_MATRIX_SIZE if self.is_cpu else _GPU_BENCHMARK_MATRIX_SIZE
        matrix = torch.ones(size, size, dtype=self.dtype, device=self.device)
        durations: list[float] = []
        # The first run is a warm-up, and does not count toward the minimum time.
        while len(durations) < _MIN_BENCHMARK_RUNS or sum(durations[1:]) < _MIN_BENCHMARK_SECONDS:
            start_time = time.perf_counter()
            (matrix @ matrix)[0, 0].item()  # `item` synchronizes the device.
            durations.append(time.perf_counter() - start_time)
        return 2 * size**3 / min(durations)

    def __str__(self) -> str:
        name = torch.cuda.get_device_name() if self.device.type == "cuda" else self.device.type
        return f"{name}, {str(self.dtype).removeprefix('torch.')}"


@cache
def _get_cpu_thread_pool() -> ThreadPoolExecutor:
    """Return a pool with one thread per core, each with intra-op parallelism disabled."""
    thread_count = torch.get_num_threads()
    pool = ThreadPoolExecutor(thread_count)
    barrier = threading.Barrier(thread_count)

    def disable_intra_op_threads(_: int) -> None:
        # torch initializes a thread's count on first use, which would undo the next line.
        torch.get_num_threads()
        torch.set_num_threads(1)
        barrier.wait()  # Forces each call onto a different thread.

    list(pool.map(disable_intra_op_threads, range(thread_count)))
    # `set_num_threads` also sets the default of threads that start later, so restore it.
    torch.set_num_threads(thread_count)
    return pool


def _is_cuda_working() -> bool:
    # A build of torch can detect a GPU for which it has no kernels.
    try:
        return torch.cuda.is_available() and bool(torch.ones(1, device="cuda").sum())
    except RuntimeError:
        return False


def _detect_native_precision(device_type: str) -> str:
    """Emulated half precision is many times slower than float32, and so is never selected."""
    if device_type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return "bf16"
    if device_type != "cuda":
        return "no"
    if torch.cuda.is_bf16_supported(including_emulation=False):
        return "bf16"
    # The GTX 16 series has a sufficient compute capability, but no tensor cores.
    has_tensor_cores = (
        torch.cuda.get_device_capability() >= _MIN_TENSOR_CORE_CAPABILITY
        and "GTX" not in torch.cuda.get_device_name()
    )
    return "fp16" if has_tensor_cores else "no"
