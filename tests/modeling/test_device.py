"""Kernel selection, and the fallback to the fallback path. No test needs a GPU."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from yearbert import YearbertError
from yearbert.modeling.device import DeviceConfig, NonFiniteOutputError

# Without mixed precision, entering `autocast` does not touch the device.
GPU = DeviceConfig(torch.device("cuda"), "no")
HALF_PRECISION_CPU = DeviceConfig(torch.device("cpu"), "fp16")

pytestmark = pytest.mark.filterwarnings("ignore:.*CUDA is not available")


def get_enabled_attention_kernels():
    flags = {
        "cudnn": torch.backends.cuda.cudnn_sdp_enabled(),
        "flash": torch.backends.cuda.flash_sdp_enabled(),
        "efficient": torch.backends.cuda.mem_efficient_sdp_enabled(),
        "math": torch.backends.cuda.math_sdp_enabled(),
    }
    return {name for name, is_enabled in flags.items() if is_enabled}


def test_each_thread_gets_its_attention_kernels_and_the_global_flags_are_restored():
    initial_kernels = get_enabled_attention_kernels()

    def read_kernels_in_autocast(device_config):
        with device_config.autocast():
            torch.ones(64, 64).matrix_exp()  # Releases the GIL, so that the threads interleave.
            return get_enabled_attention_kernels()

    with ThreadPoolExecutor(4) as pool:
        kernels = list(pool.map(read_kernels_in_autocast, [GPU, GPU.to_fallback_path()] * 50))

    assert kernels == [{"flash", "efficient", "math"}, {"math"}] * 50
    assert get_enabled_attention_kernels() == initial_kernels


def test_half_precision_overflow_is_recomputed_in_float32():
    matrix = torch.full((2, 2), 300.0)
    with HALF_PRECISION_CPU.autocast():
        assert (matrix @ matrix).isinf().all()
    output = HALF_PRECISION_CPU.run_inference(lambda: matrix @ matrix)
    np.testing.assert_array_equal(output, np.full((2, 2), 180_000))


def test_finite_output_is_computed_once_in_half_precision():
    dtypes = []

    def forward():
        product = torch.ones(2, 2) @ torch.ones(2, 2)
        dtypes.append(product.dtype)
        return product

    assert HALF_PRECISION_CPU.run_inference(forward).dtype == np.float32
    assert dtypes == [torch.float16]


def test_non_finite_output_on_the_fallback_path_raises():
    with pytest.raises(NonFiniteOutputError, match="cpu, float32"):
        HALF_PRECISION_CPU.run_inference(lambda: torch.tensor([1.0, torch.nan]))


def test_unknown_device_is_rejected_with_the_choices():
    with pytest.raises(YearbertError, match=r"'tpu'.*cpu"):
        DeviceConfig.detect("tpu")
