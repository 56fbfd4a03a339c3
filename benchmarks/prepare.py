"""The time and memory of `prepare`, and the time that `tokenizers` alone needs for the same text.

    python -m benchmarks.prepare WORK_DIRECTORY INPUT... [--times 10]

With --times, the input is first replicated. Each further copy has its words shuffled and some
misspelled, so that it is not a near-duplicate and the vocabulary keeps growing. It runs on Unix.
"""

import argparse
import itertools
import json
import resource
import string
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from benchmarks.memory import get_peak_memory_bytes
from yearbert.ingest.readers import read_documents
from yearbert.ingest.skips import SkipReport
from yearbert.storage import schema

SEED = 0
MISSPELLED_WORD_FRACTION = 0.01
ENCODING_BATCH_SIZE = 256


def perturb_text(text: str, rng: np.random.Generator) -> str:
    """Shuffle the words of `text`, and replace the first letter of some of them."""
    words = rng.permutation(np.array(text.split(" "), object))
    misspelled_count = int(MISSPELLED_WORD_FRACTION * len(words))
    for index in rng.integers(len(words), size=misspelled_count):
        letter = string.ascii_lowercase[index % len(string.ascii_lowercase)]
        words[index] = letter + words[index][1:]
    return " ".join(words)


def write_replicated_corpus(inputs: Sequence[Path], copy_count: int, output_path: Path) -> None:
    """Write each document and `copy_count - 1` perturbed copies of it, as JSON Lines."""
    rng = np.random.default_rng(SEED)
    with output_path.open("w", encoding="utf-8") as file:
        for document in read_documents(inputs, SkipReport()):
            copies = [perturb_text(document.text, rng) for _ in range(copy_count - 1)]
            for text in [document.text, *copies]:
                print(json.dumps({"year": document.year, "text": text}), file=file)


def measure_prepare(inputs: Sequence[Path], study_path: Path) -> dict[str, int]:
    """Run `yearbert prepare` as a child process, and return its time, memory and output size."""
    command = [
        sys.executable,
        "-m",
        "yearbert",
        "prepare",
        *map(str, inputs),
        "-o",
        str(study_path),
    ]
    start_time = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - start_time
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    study_bytes = sum(path.stat().st_size for path in study_path.rglob("*") if path.is_file())
    return {
        "seconds": round(seconds),
        "processor_seconds": round(usage.ru_utime + usage.ru_stime),
        "peak_mb": round(get_peak_memory_bytes(usage) / 1e6),
        "study_mb": round(study_bytes / 1e6),
    }


def measure_encoding_seconds(inputs: Sequence[Path], study_path: Path) -> float:
    """Time the study's tokenizer on all cores, with the text already in memory."""
    tokenizer_path = study_path / schema.CORPUS_DIRECTORY / schema.TOKENIZER_FILE
    tokenizer = Tokenizer.from_file(str(tokenizer_path))
    texts = [document.text for document in read_documents(inputs, SkipReport())]
    start_time = time.perf_counter()
    for batch in itertools.batched(texts, ENCODING_BATCH_SIZE):
        tokenizer.encode_batch_fast(batch)
    return time.perf_counter() - start_time


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work_directory", type=Path, help="must not exist yet")
    parser.add_argument("inputs", type=Path, nargs="+")
    parser.add_argument(
        "--times", dest="copy_count", type=int, default=1, help="the copies of each document"
    )
    arguments = parser.parse_args(argv)
    arguments.work_directory.mkdir(parents=True)
    study_path = arguments.work_directory / "study"

    if arguments.copy_count > 1:
        replicated_path = arguments.work_directory / "replicated.jsonl"
        write_replicated_corpus(arguments.inputs, arguments.copy_count, replicated_path)
        measurements = measure_prepare([replicated_path], study_path)
    else:
        measurements = measure_prepare(arguments.inputs, study_path)
        encoding_seconds = measure_encoding_seconds(arguments.inputs, study_path)
        measurements["tokenizers_seconds"] = round(encoding_seconds)
    print(json.dumps(measurements))


if __name__ == "__main__":
    main()
