"""The latency and peak memory of every command on one study, through the CLI and the API.

    python -m benchmarks.commands STUDY TERM OTHER_TERM [--only drift changes]

It deletes the study's cache first. `cold` is a command's first run, with what earlier commands
cached, and `again` is its second. `api` is a query for OTHER_TERM, in a process that has just
answered one for TERM. It runs on Unix.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

from benchmarks.memory import get_peak_memory_bytes
from yearbert import Study
from yearbert.cli.allocator import configure_allocator
from yearbert.storage.store import StudyStore


class Command(NamedTuple):
    """One query, in both interfaces.

    Attributes:
        call_api: Takes the study, and `query_template` with the term substituted.
        query_template: The command's argument after STUDY, if any. "{}" stands for the term.
        extra_arguments: Further arguments of the command.
    """

    call_api: Callable[[Study, str], object]
    query_template: str = ""
    extra_arguments: tuple[str, ...] = ()
    needs_model: bool = False


class ProcessUsage(NamedTuple):
    seconds: float
    peak_gigabytes: float


# By the subcommand and the options that select its method.
COMMANDS = {
    "info": Command(lambda study, _: study.info()),
    "passages": Command(Study.passages, "{}"),
    "sources": Command(Study.sources, "{}"),
    "frequency": Command(Study.frequency, "{}"),
    "construction": Command(Study.construction, "{} *"),
    "drift --method ppmi": Command(lambda study, term: study.drift(term, methods="ppmi"), "{}"),
    "drift --method sgns": Command(lambda study, term: study.drift(term, methods="sgns"), "{}"),
    "drift": Command(Study.drift, "{}", needs_model=True),
    "neighbours": Command(Study.neighbours, "{}", needs_model=True),
    "trajectory": Command(Study.trajectory, "{}", needs_model=True),
    "changes": Command(lambda study, _: study.changes(), needs_model=True),
    "senses": Command(Study.senses, "{}", needs_model=True),
    "fill": Command(Study.fill, "The {} was [MASK].", needs_model=True),
    "date": Command(Study.date, "The {} was here.", needs_model=True),
    "laws": Command(lambda study, _: study.laws()),
    "atlas": Command(lambda study, _: study.atlas()),
    "export --method sgns": Command(
        lambda study, _: study.export("vectors.bin", method="sgns"),
        extra_arguments=("-o", "vectors.bin"),
    ),
    "slides": Command(Study.slides, "{}", needs_model=True),
}


def measure_python_process(*arguments: str) -> ProcessUsage:
    """Run this interpreter with `arguments`. Exit if it fails."""
    start_time = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    # Unlike `Popen.wait`, this returns the resource usage of this one child.
    _, wait_status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start_time
    process.returncode = os.waitstatus_to_exitcode(wait_status)
    if process.returncode:
        sys.exit(f"Exit status {process.returncode} from: python {' '.join(arguments)}")
    return ProcessUsage(seconds, get_peak_memory_bytes(usage) / 1e9)


def print_cli_latency(name: str, study: Study, term: str) -> None:
    command = COMMANDS[name]
    subcommand, *options = name.split()
    arguments = ["-m", "yearbert", subcommand, str(study.path)]
    if command.query_template:
        arguments.append(command.query_template.format(term))
    arguments += [*command.extra_arguments, *options]
    cold_run = measure_python_process(*arguments)
    cached_run = measure_python_process(*arguments)
    print(
        f"{name:22} cold {cold_run.seconds:6.1f} s, {cold_run.peak_gigabytes:.1f} GB; "
        f"again {cached_run.seconds:5.1f} s",
        flush=True,
    )


def print_api_latency(name: str, study: Study, warmup_term: str, timed_term: str) -> None:
    command = COMMANDS[name]
    command.call_api(study, command.query_template.format(warmup_term))
    start_time = time.perf_counter()
    command.call_api(study, command.query_template.format(timed_term))
    print(f"{name:22} api {time.perf_counter() - start_time:6.2f} s", flush=True)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("term")
    parser.add_argument("other_term")
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    arguments = parser.parse_args(argv)
    configure_allocator()

    store = StudyStore.open(arguments.study.resolve())
    shutil.rmtree(store.cache_directory, ignore_errors=True)
    study = Study(store.path)
    has_model = store.find_model() is not None
    names = [name for name in arguments.only if has_model or not COMMANDS[name].needs_model]

    print(f"import torch: {measure_python_process('-c', 'import torch').seconds:.2f} s")
    print(f"--help: {measure_python_process('-m', 'yearbert', '--help').seconds:.2f} s")
    with tempfile.TemporaryDirectory() as output_directory, chdir(output_directory):
        # A child inherits the peak memory of this process, so the CLI runs before the API.
        for name in names:
            print_cli_latency(name, study, arguments.term)
        for name in names:
            print_api_latency(name, study, arguments.term, arguments.other_term)


if __name__ == "__main__":
    main()
