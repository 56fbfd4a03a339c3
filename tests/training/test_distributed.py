"""Data parallelism under torchrun, and coexistence with a host's accelerate state."""

import subprocess
import sys

import torch

from tests.training.helpers import read_settings

STEP_COUNT = 12
# The command line, with each process recording its batches and weights. The second process's
# fast path fails at its fourth step.
INSTRUMENTED_CLI = """
import os
import sys

import torch

from yearbert.cli import main
from yearbert.training.optimizer import ModelOptimizer

rank = int(os.environ["RANK"])
record = {"batches": [], "weights": []}
accumulate_gradients = ModelOptimizer.accumulate_gradients
update_weights = ModelOptimizer.update_weights


def record_batch(optimizer, compute_loss, arrays):
    if rank == 1 and len(record["batches"]) == 3 and optimizer.device_config.use_fast_kernels:
        raise RuntimeError("no kernel image is available")
    record["batches"].append(arrays[0].tolist())
    accumulate_gradients(optimizer, compute_loss, arrays)


def record_weights(optimizer, progress_fraction):
    update_weights(optimizer, progress_fraction)
    samples = [weight.detach().flatten()[::50] for weight in optimizer.model.parameters()]
    record["weights"].append(torch.cat(samples))
    torch.save(record, f"{sys.argv[2]}-{rank}.pt")


ModelOptimizer.accumulate_gradients = record_batch
ModelOptimizer.update_weights = record_weights
main()
"""

HOST_WITH_ACCELERATOR = """
import sys

import torch
from accelerate import Accelerator

from yearbert import Study
from yearbert.modeling.device import DeviceConfig

accelerator = Accelerator(cpu=True, mixed_precision="bf16")
for precision in ("no", "bf16"):
    DeviceConfig.detect = lambda _: DeviceConfig(torch.device("cpu"), precision)
    study = Study(sys.argv[1]).train(steps=2, overwrite=True, progress=False)
    print(study.info()["model"]["hardware"])
print(accelerator.state.mixed_precision)
"""


def test_two_processes_split_the_data_keep_equal_weights_and_retry_together(
    untrained_study, tmp_path
):
    script_path = tmp_path / "instrumented_cli.py"
    script_path.write_text(INSTRUMENTED_CLI)
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launcher += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    arguments = ["train", untrained_study.path, f"--steps={STEP_COUNT}", "--device=cpu", "--json"]

    stdout = subprocess.check_output([*launcher, script_path, *arguments], text=True, timeout=300)

    assert stdout.count('"held_out_loss"') == 1
    first, second = (torch.load(f"{untrained_study.path}-{rank}.pt") for rank in (0, 1))
    update_count = 3 + STEP_COUNT  # The retry starts again from the first step.
    assert len(second["weights"]) == update_count
    torch.testing.assert_close(first["weights"][:update_count], second["weights"], rtol=0, atol=0)
    assert not torch.equal(*first["weights"][:2])
    assert not any(batch in first["batches"] for batch in second["batches"])
    assert untrained_study.info()["model"]["tokens_seen"] > STEP_COUNT * 2 * 512
    [fallback] = read_settings(untrained_study)["fallbacks"]
    assert "another process failed" in fallback["error"]


def test_two_precisions_train_beside_a_host_accelerator(untrained_study):
    command = [sys.executable, "-c", HOST_WITH_ACCELERATOR, untrained_study.path]

    stdout = subprocess.check_output(command, text=True, timeout=300)

    assert stdout.splitlines() == ["cpu, float32", "cpu, bfloat16", "bf16"]
