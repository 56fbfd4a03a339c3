"""Replay a step's kernels as a CUDA graph. Launched one by one, they leave a fast GPU idle."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor


class _CapturedGraph(NamedTuple):
    graph: torch.cuda.CUDAGraph
    static_inputs: list[Tensor]


class CudaGraphCache:
    """One graph for each function and shape of inputs. All share one memory pool."""

    def __init__(self) -> None:
        self._memory_pool = torch.cuda.graph_pool_handle()
        self._capture_stream = torch.cuda.Stream()
        self._graphs: dict[Hashable, _CapturedGraph] = {}

    def run_function(
        self, function_key: Hashable, function: Callable[..., None], arrays: Sequence[np.ndarray]
    ) -> None:
        """Call `function` with `arrays` as CUDA tensors, or replay its graph.

        Args:
            function_key: Identifies `function` between calls.
            function: Must write its results in place, to tensors that are never reallocated.
            arrays: Its arguments.
        """
        key = (function_key, *(array.shape for array in arrays))
        if key in self._graphs:
            graph, static_inputs = self._graphs[key]
            for tensor, array in zip(static_inputs, arrays, strict=True):
                tensor.copy_(torch.from_numpy(array).pin_memory(), non_blocking=True)
            graph.replay()
            return
        static_inputs = [torch.as_tensor(array, device="cuda") for array in arrays]
        # Capturing computes nothing, so the warm-up run is also this call's real run.
        self._warm_up_function(function, static_inputs)
        graph = self._capture_graph(function, static_inputs)
        self._graphs[key] = _CapturedGraph(graph, static_inputs)

    def _warm_up_function(self, function: Callable[..., None], inputs: list[Tensor]) -> None:
        self._capture_stream.wait_stream(torch.cuda.current_stream())
        try:
            with torch.cuda.stream(self._capture_stream):
                function(*inputs)
        finally:
            torch.cuda.current_stream().wait_stream(self._capture_stream)

    def _capture_graph(
        self, function: Callable[..., None], inputs: list[Tensor]
    ) -> torch.cuda.CUDAGraph:
        graph = torch.cuda.CUDAGraph()
        original_stream = torch.cuda.current_stream()
        try:
            with torch.cuda.graph(graph, self._memory_pool, self._capture_stream):
                function(*inputs)
        except BaseException:
            self._clean_up_capture(original_stream)
            raise
        return graph

    def _clean_up_capture(self, original_stream: torch.cuda.Stream) -> None:
        """Undo what torch leaves in place when CUDA invalidates a capture."""
        torch.cuda.set_stream(original_stream)
        device_index = torch.cuda.current_device()
        # While the allocator counts the capture as active, it releases no cached memory. There is
        # no public call for this. It raises if torch has already ended the capture.
        with suppress(RuntimeError):
            torch._C._cuda_endAllocateToPool(device_index, self._memory_pool)
        # A generator that is left in capture mode rejects every random operation, such as dropout.
        generator = torch.cuda.default_generators[device_index]
        generator.graphsafe_set_state(generator.clone_state())
        # CUDA keeps its last error for the next kernel launch to report.
        with suppress(RuntimeError):
            torch.ones(1, device="cuda").sum().item()
