"""Record the JSON output of every command on fixed studies, and compare two recordings.

Use it to check that a change leaves the results alone. Only the command line and the public API
are used, so `--source` can name the source tree of any version:

    python benchmarks/snapshot.py build STUDIES --source OLD_TREE
    python benchmarks/snapshot.py record STUDIES EXPECTED --source OLD_TREE
    python benchmarks/snapshot.py record STUDIES ACTUAL --only "drift-*"
    python benchmarks/snapshot.py compare EXPECTED ACTUAL --only "drift-*"

Make both recordings on one machine, because results depend on the processor and the fonts.
"""

import argparse
import csv
import fnmatch
import hashlib
import io
import json
import math
import os
import pickle
import re
import shlex
import shutil
import sys
import tempfile
import time
import traceback
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any
from unittest.mock import patch

PRETRAINING_STEPS = 600  # enough for a projection head and some grounded terms
WORDS_PER_ADDRESS = 2200
NGRAM_FILE = "3-00000-of-00001"  # the name that Google gives to a shard of trigrams
MIN_NGRAM_COUNT = 8
HISTWORDS_VOCABULARY_SIZE = 1500
HISTWORDS_DIMENSIONS = 24
LONG_TERM_LIST_LENGTH = 220  # `changes` subsamples occurrences above 200 terms
KNOWN_PAIRS = "energy,oil,towards,1900\nwar,peace,away,1850\nprogram,health,towards,1930\n"
SEMEVAL_SCORES = {"power": 0.5, "union": 0.7, "peace": 0.1, "nation": 0.2, "interest": 0.6}

FLOAT_TOLERANCE = 1e-5
MAX_PRINTED_DIFFERENCES = 5
VOLATILE_KEYS = {"seconds", "version"}
SLIDE_FILE = re.compile(r"[sS]lide\d+\.xml$")  # in a .pptx: a slide or its notes

MODEL_METHODS = ["yearbert", "passages", "original"]
STATIC_METHODS = [
    *("sgns", "cbow", "incremental", "structured", "tagged-sgns", "sentence"),
    *("svd", "tagged-svd", "deep-context", "histwords"),
    *("ppmi", "ppmi-raw", "ppmi-dice", "ppmi-llr", "ppmi-mi", "ppmi-pmi"),
]
# One method for each kind of embedding.
SAMPLE_METHODS = ["yearbert", "passages", "sgns", "ppmi", "histwords"]
FILTERS = {
    "years": "--years 1850-1950",
    "source": "--source Roosevelt --source Wilson --source Grant --source Jackson",
    "state": "--state Ohio",
}
# Each runs on the study `text` with its default method, both whole and with each filter.
QUERIES = {
    "drift": "peace power",
    "changes": "--terms short.txt",
    "neighbours": "power",
    "trajectory": "power",
    "passages": "peace",
    "senses": "power",
    "sources": "peace",
    "frequency": "the peace 'public debt'",
    "construction": "'the * of' --layout pca",
}
# Commands are separated by ";". Files that they write to `out/` are recorded too.
SINGLE_CASES = {
    "info": "info text -o out/figure.png",
    "prepare": "prepare addresses.jsonl -o work/study",
    "prepare-add": "prepare sample.jsonl -o work/s; prepare addresses.jsonl -o work/s --add",
    "prepare-ngrams": f"prepare {NGRAM_FILE} -o work/study",
    "import": "prepare sample.jsonl -o work/study; import work/study vectors",
    "train": (
        "prepare sample.jsonl -o work/study; train work/study --steps 12 --size tiny;"
        "drift work/study people --method passages; train work/study --steps 3 --more"
    ),
    "drift-grounded": "drift text government 'years ago' --method yearbert",
    "drift-ungrounded": "drift text canal tariff --method yearbert",
    "drift-phrase": "drift text 'public debt' --method yearbert --method sgns --method ppmi",
    "drift-reference": "drift text peace --reference 1900 -o out/figure.png",
    "drift-versus": "drift text peace --versus war --versus justice -o out/figure.png",
    "drift-versus-ppmi": "drift text peace --versus war --method ppmi --reference 1850",
    "drift-dark": "drift text power --theme dark --event '1898: war with Spain' -o out/figure.png",
    "drift-unknown-term": "drift text telegrpah",
    "changes-between": "changes text --terms short.txt --between 1790-1850 1950-2020",
    "changes-vocabulary-ppmi": "changes text --method ppmi --limit 100",
    "changes-long-years": "changes text --terms long.txt --years 1850-1950",
    "neighbours-phrase": "neighbours text 'public debt' --periods 3 --limit 5",
    "senses-count": "senses text union --count 3 --periods 4",
    "fill": "fill text 'We must defend our [MASK].' -o out/figure.png",
    "fill-years": "fill text 'We must defend our [MASK].' --years 1900-1950 --limit 2",
    "date": "date text 'The Navy needs new steam vessels.' -o out/figure.png",
    "date-years": "date text 'The Navy needs new steam vessels.' --years 1800-1900",
    "frequency-vocabulary": "frequency text -o out/figure.png",
    "frequency-slice": "frequency text energy --slice 20",
    "atlas": "atlas text --words 300 -o out/figure.png",
    "atlas-yearbert": "atlas text --words 150 --method yearbert --colour curvature",
    "atlas-years": "atlas text --words 150 --method ppmi --years 1850-1950 --period 1900-1950",
    "construction-tsne": "construction text 'to * the' --periods 3",
    "construction-versus": "construction text 'must *' --versus 'should *' --layout mds",
    "construction-tree": "construction text 'our *' --view tree -o out/figure.png",
    "construction-growth": "construction text 'our *' --view growth --exact -o out/figure.png",
    "construction-filler": "construction text '(our|their) *' --filler people --limit 4",
    "laws": "laws text -o out/figure.png",
    "laws-years": "laws text --method svd --years 1850-1950",
    "export-yearbert": "export text --words 20 -o out/vectors.txt",
    "export-by-period": "export text --words 10 --method sgns --by-period -o out/vectors.txt",
    "export-tsv": "export text --words 20 --method passages --years 1850-1950 -o out/vectors.tsv",
    "export-binary": "export text --words 20 --method svd -o out/vectors.bin",
    "slides": "slides text peace power -o out/talk.pptx",
    "report": "report text peace --method ppmi -o out/report.html",
    "evaluate-planted": (
        "evaluate planted text --method ppmi --method svd --words 8 --uses 30 -o out/figure.png"
    ),
    "evaluate-pairs": (
        "evaluate pairs pairs.csv --study text --method yearbert --method sgns --method ppmi"
        " --method histwords -o out/figure.png"
    ),
    "evaluate-pairs-years": "evaluate pairs pairs.csv --study text --method ppmi --years 1850-2000",
    "evaluate-smoothness": "evaluate smoothness text --method sgns --method svd -o out/figure.png",
    "evaluate-semeval": "evaluate semeval semeval --model text",
    "evaluate-dwug": "evaluate dwug dwug --model text -o out/figure.png",
    "ngrams-info": "info ngrams",
    "ngrams-frequency": "frequency ngrams people 'united states'",
    "ngrams-frequency-years": "frequency ngrams people --years 1850-1950",
    "ngrams-drift": "drift ngrams people --method ppmi --method tagged-svd --method sgns",
    "ngrams-changes": "changes ngrams --terms short.txt --method ppmi",
    "ngrams-neighbours": "neighbours ngrams people --method ppmi",
    "ngrams-passages": "passages ngrams people",
}


def build_cases() -> dict[str, str]:
    """Map the name of each case to its commands."""
    cases = dict(SINGLE_CASES)
    for command, arguments in QUERIES.items():
        cases[command] = f"{command} text {arguments} -o out/figure.png"
        for name, options in FILTERS.items():
            cases[f"{command}-{name}"] = f"{command} text {arguments} {options}"
    for method in MODEL_METHODS + STATIC_METHODS:
        cases[f"drift-method-{method}"] = f"drift text peace union --method {method}"
    for method in SAMPLE_METHODS:
        cases[f"changes-short-{method}"] = f"changes text --terms short.txt --method {method}"
        cases[f"changes-long-{method}"] = f"changes text --terms long.txt --method {method}"
        cases[f"neighbours-method-{method}"] = f"neighbours text peace --method {method}"
    return dict(sorted(cases.items()))


def build_studies(directory: Path, step_count: int) -> None:
    """Write the studies `text` (trained) and `ngrams`, and the input files of the cases."""
    from yearbert import Study, demo

    directory.mkdir(parents=True)
    documents = [truncate_document(document) for document in demo.state_of_the_union()]
    word_counts = Counter(word for document in documents for word in split_words(document["text"]))
    vocabulary = [word for word, _ in word_counts.most_common()]

    with chdir(directory):
        json_lines = [json.dumps(document) for document in documents]
        write_lines(Path("addresses.jsonl"), json_lines)
        write_lines(Path("sample.jsonl"), json_lines[::10])
        write_lines(Path("short.txt"), ["peace", "power", "union", "public debt", "energy"])
        write_lines(Path("long.txt"), vocabulary[100 : 100 + LONG_TERM_LIST_LENGTH])
        write_lines(Path(NGRAM_FILE), format_trigrams(documents))
        Path("pairs.csv").write_text(KNOWN_PAIRS, encoding="utf-8")
        write_histwords(Path("vectors"), vocabulary[:HISTWORDS_VOCABULARY_SIZE])
        write_semeval(Path("semeval"), documents)

        Study.prepare(NGRAM_FILE, "ngrams")
        study = Study.prepare("addresses.jsonl", "text", name=demo.NAME)
        study.import_histwords("vectors")
        study.train(steps=step_count, size="tiny", device="cpu")


def truncate_document(document: dict[str, Any]) -> dict[str, Any]:
    """Keep `WORDS_PER_ADDRESS` words, and add a synthetic state for the `--state` cases."""
    words = document["text"].split(" ")[:WORDS_PER_ADDRESS]
    state = "Ohio" if document["year"] % 2 else "Utah"
    return {**document, "text": " ".join(words), "state": state}


def split_words(text: str) -> list[str]:
    return re.findall(r"[a-z]+", text.lower())


def write_lines(path: Path, lines: list[str]) -> None:
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def format_trigrams(documents: list[dict[str, Any]]) -> list[str]:
    """Count the frequent trigrams by year, as lines of Google Books Ngrams version 3."""
    year_counts: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for document in documents:
        words = split_words(document["text"])
        for start in range(len(words) - 2):
            year_counts[" ".join(words[start : start + 3])][document["year"]] += 1

    lines = []
    for trigram, counts in sorted(year_counts.items()):
        if counts.total() >= MIN_NGRAM_COUNT:
            fields = [f"{year},{count},1" for year, count in sorted(counts.items())]
            lines.append("\t".join([trigram, *fields]))
    return lines


def write_histwords(directory: Path, vocabulary: list[str]) -> None:
    """Write a Gaussian random walk over the decades, in the HistWords layout."""
    import numpy as np

    directory.mkdir()
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(len(vocabulary), HISTWORDS_DIMENSIONS))
    for decade in range(1800, 2000, 10):
        vectors += rng.normal(scale=0.2, size=vectors.shape)
        np.save(directory / f"{decade}-w.npy", vectors.astype(np.float32))
        (directory / f"{decade}-vocab.pkl").write_bytes(pickle.dumps(vocabulary))


def write_semeval(directory: Path, documents: list[dict[str, Any]]) -> None:
    """Write the first and last addresses in the SemEval-2020 layout, with arbitrary scores."""
    for name, subset in {"corpus1": documents[:15], "corpus2": documents[-15:]}.items():
        sentences = [sentence for document in subset for sentence in document["text"].split(".")]
        (directory / name / "lemma").mkdir(parents=True)
        lines = [" ".join(split_words(sentence)) for sentence in sentences]
        write_lines(directory / name / "lemma" / "text.txt", lines)

    (directory / "truth").mkdir()
    graded = [f"{word}\t{score}" for word, score in SEMEVAL_SCORES.items()]
    binary = [f"{word}\t{int(score >= 0.5)}" for word, score in SEMEVAL_SCORES.items()]
    write_lines(directory / "truth" / "graded.txt", graded)
    write_lines(directory / "truth" / "binary.txt", binary)


def record_cases(
    studies_directory: Path, output_directory: Path, names: list[str], dwug_directory: Path | None
) -> None:
    """Run the named cases on a copy of the studies, and write `NAME.json` for each."""
    output_directory.mkdir(parents=True, exist_ok=True)
    cases = build_cases()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        ignore_cache = shutil.ignore_patterns("cache")
        shutil.copytree(studies_directory, ".", ignore=ignore_cache, dirs_exist_ok=True)
        if dwug_directory:
            shutil.copytree(dwug_directory, "dwug")

        for name in names:
            if name == "evaluate-dwug" and not dwug_directory:
                print(f"{name}: skipped without --dwug")
                continue
            start_seconds = time.process_time()
            recording = run_case(cases[name])
            text = json.dumps(recording, indent=1).replace(str(Path.cwd()), ".")
            (output_directory / f"{name}.json").write_text(text, encoding="utf-8")
            statuses = [run["status"] for run in recording["runs"]]
            cpu_seconds = time.process_time() - start_seconds
            print(f"{name}: exit statuses {statuses}, {cpu_seconds:.1f} s", flush=True)


def run_case(commands: str) -> dict[str, Any]:
    for directory in (Path("out"), Path("work")):
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir()
    runs = [run_command(command.strip()) for command in commands.split(";")]
    files = {path.name: read_output_file(path) for path in sorted(Path("out").iterdir())}
    return {"runs": runs, "files": files}


def run_command(command: str) -> dict[str, Any]:
    """Run one command with `--json` in this process."""
    from yearbert import cli

    argv = ["yearbert", *shlex.split(command), "--json"]
    stdout = io.StringIO()
    stderr = io.StringIO()
    status: object = 0
    with patch.object(sys, "argv", argv), redirect_stdout(stdout), redirect_stderr(stderr):
        try:
            cli.main()
        except SystemExit as system_exit:
            status = system_exit.code or 0
        except Exception:  # a crash is one case's result, and must not hide the other cases
            status = "exception"
            traceback.print_exc()
    output = parse_json(stdout.getvalue() or "null")
    return {"command": command, "status": status, "output": output, "stderr": stderr.getvalue()}


def parse_json(text: str) -> Any:
    def drop_volatile_keys(mapping: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in mapping.items() if key not in VOLATILE_KEYS}

    return json.loads(text, object_hook=drop_volatile_keys)


def read_output_file(path: Path) -> Any:
    """Return the values in a data file, the text of a document, or else a SHA-256 digest."""
    match path.suffix:
        case ".json":
            return parse_json(path.read_text(encoding="utf-8"))
        case ".csv" | ".tsv" | ".txt":
            delimiter = {".csv": ",", ".tsv": "\t", ".txt": " "}[path.suffix]
            with path.open(encoding="utf-8-sig", newline="") as file:
                rows = csv.reader(file, delimiter=delimiter)
                return [[parse_cell(cell) for cell in row] for row in rows]
        case ".html":
            body = path.read_text(encoding="utf-8").rpartition("</style>")[2]
            return extract_text(body)
        case ".pptx":
            with zipfile.ZipFile(path) as archive:
                names = sorted(name for name in archive.namelist() if SLIDE_FILE.search(name))
                return {name: extract_text(archive.read(name).decode()) for name in names}
        case _:
            return hashlib.sha256(path.read_bytes()).hexdigest()


def parse_cell(cell: str) -> float | str:
    return float(cell) if re.fullmatch(r"-?\d+(\.\d*)?(e[-+]?\d+)?", cell) else cell


def extract_text(markup: str) -> list[str]:
    return [text.strip() for text in re.split(r"<[^>]*>", markup) if text.strip()]


def compare_cases(expected_directory: Path, actual_directory: Path, names: list[str]) -> int:
    """Print the first differences in each named case, and return how many cases differ."""
    failure_count = 0
    for name in names:
        expected = load_recording(expected_directory / f"{name}.json")
        actual = load_recording(actual_directory / f"{name}.json")
        differences = list(find_differences(expected, actual, ""))
        if differences:
            failure_count += 1
            print(f"{name}: {len(differences)} differences")
            for difference in differences[:MAX_PRINTED_DIFFERENCES]:
                print(f"    {difference}")
    print(f"{failure_count} of {len(names)} cases differ.")
    return failure_count


def load_recording(path: Path) -> dict[str, Any] | None:
    """Load a case without its standard error, whose progress lines depend on the cache."""
    if not path.exists():
        return None
    recording: dict[str, Any] = json.loads(path.read_bytes())
    for run in recording["runs"]:
        del run["stderr"]
    return recording


def find_differences(expected: Any, actual: Any, location: str) -> Iterator[str]:
    match expected, actual:
        case dict(), dict():
            for key in expected | actual:
                values = expected.get(key, "<missing>"), actual.get(key, "<missing>")
                yield from find_differences(*values, f"{location}/{key}")
        case list(), list():
            if len(expected) != len(actual):
                yield f"{location}: expected {len(expected)} items, got {len(actual)}"
            for index, values in enumerate(zip(expected, actual, strict=False)):
                yield from find_differences(*values, f"{location}/{index}")
        case _ if not is_close(expected, actual):
            yield f"{location}: expected {expected!r:.100}, got {actual!r:.100}"


def is_close(expected: Any, actual: Any) -> bool:
    if type(expected) is not type(actual):
        return False
    if isinstance(expected, float):
        return math.isclose(expected, actual, rel_tol=FLOAT_TOLERANCE, abs_tol=FLOAT_TOLERANCE)
    return bool(expected == actual)


def select_cases(patterns: list[str] | None) -> list[str]:
    """Return the names that match any of the glob patterns, or all names without patterns."""
    cases = build_cases()
    names: set[str] = set()
    for pattern in patterns or ["*"]:
        matches = fnmatch.filter(cases, pattern)
        if not matches:
            sys.exit(f"--only {pattern!r} matches no case. The cases are: {', '.join(cases)}.")
        names.update(matches)
    return sorted(names)


def parse_arguments() -> argparse.Namespace:
    def resolve_path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    subparsers = parser.add_subparsers(dest="subcommand", required=True)
    build = subparsers.add_parser("build", help="Prepare and train the studies.")
    record = subparsers.add_parser("record", help="Write one JSON file for each case.")
    compare = subparsers.add_parser("compare", help="Exit with 1 if two recordings differ.")
    for subparser in (build, record):
        subparser.add_argument("studies", type=resolve_path)
        subparser.add_argument(
            "--source",
            type=resolve_path,
            default=Path(__file__).resolve().parents[1],
            help="The source tree to import yearbert from. Default: this one.",
        )
    for subparser in (record, compare):
        subparser.add_argument("--only", action="append", help="A glob pattern of case names.")
    build.add_argument("--steps", type=int, default=PRETRAINING_STEPS)
    record.add_argument("output", type=resolve_path)
    record.add_argument("--dwug", type=resolve_path, help="A DWUG dataset's directory.")
    compare.add_argument("expected", type=resolve_path)
    compare.add_argument("actual", type=resolve_path)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    if arguments.subcommand == "compare":
        names = select_cases(arguments.only)
        failure_count = compare_cases(arguments.expected, arguments.actual, names)
        sys.exit(1 if failure_count else 0)

    if not (arguments.source / "yearbert").is_dir():
        sys.exit(f"--source {arguments.source} has no yearbert package.")
    # Both take effect because numpy and yearbert are imported only inside functions.
    sys.path[0] = str(arguments.source)
    os.environ.update(OMP_NUM_THREADS="1", NUMBA_NUM_THREADS="1", CUDA_VISIBLE_DEVICES="")

    if arguments.subcommand == "build":
        build_studies(arguments.studies, arguments.steps)
    else:
        names = select_cases(arguments.only)
        record_cases(arguments.studies, arguments.output, names, arguments.dwug)


if __name__ == "__main__":
    main()
