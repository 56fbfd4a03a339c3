"""Run a job on copies of a study: killed at each file operation in turn, and on a full disk.

python tests/storage/inject_crashes.py JOB STUDY OUTPUT_DIRECTORY
"""

import itertools
import os
import resource
import shutil
import signal
import sys
from functools import partial

# Imported before forking, so that each child starts at once.
import yearbert.analysis.frequency
import yearbert.ingest.pipeline
import yearbert.ingest.readers  # noqa: F401
from yearbert import Study

RECORDS = [{"text": f"The pilot flew number {n}.", "year": 1960 + n} for n in range(3)]
JOBS = {
    "add": lambda path: Study.prepare(RECORDS, path, add=True, keep_repeats=True),
    "overwrite": lambda path: Study.prepare(RECORDS, path, overwrite=True, keep_repeats=True),
    "cache": lambda path: Study(path).frequency(),
}
MODIFYING_EVENTS = ("os.rename", "os.mkdir", "shutil.rmtree")
MAX_OPERATIONS = 200


def kill_at_operation(operation_index):
    operation_counter = itertools.count()

    def handle_audit_event(event, arguments):
        is_flush = event == "open" and "+" in str(arguments[1])  # It precedes each rename.
        if (event in MODIFYING_EVENTS or is_flush) and next(operation_counter) == operation_index:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(handle_audit_event)


def limit_file_size(max_bytes):
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, max_bytes))


def run_in_child(job, study_path, copy_path, inject_fault):
    """Run `job` on a copy of the study, and return whether it succeeded."""
    shutil.copytree(study_path, copy_path)
    child_pid = os.fork()
    if child_pid == 0:
        try:
            inject_fault()
            job(copy_path)
            os._exit(0)
        finally:
            os._exit(1)
    _, wait_status = os.waitpid(child_pid, 0)
    return wait_status == 0


def main(job_name, study_path, output_directory):
    run_job = partial(run_in_child, JOBS[job_name], study_path)
    for max_bytes in (10, 300, 3000):
        run_job(f"{output_directory}/full-{max_bytes}", partial(limit_file_size, max_bytes))
    assert any(
        run_job(f"{output_directory}/killed-{index}", partial(kill_at_operation, index))
        for index in range(MAX_OPERATIONS)
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
