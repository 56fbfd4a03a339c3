"""Make a study from a directory of text files named like `1893-herald.txt`.

    python data_prep/prepare_text_files.py INPUT_DIRECTORY STUDY

To read another layout, copy this file and change `read_records`.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from yearbert import Study


def read_records(directory: Path) -> Iterator[dict[str, str]]:
    """Yield the text of each file, with the year and the source from its name."""
    for path in sorted(directory.glob("*.txt")):
        year, _, source = path.stem.partition("-")
        yield {"text": path.read_text(encoding="utf-8"), "year": year, "source": source}


input_directory, study_path = sys.argv[1:]
study = Study.prepare(read_records(Path(input_directory)), study_path)

excerpts = study.excerpts()  # A datasets.Dataset.
print(f"{len(excerpts):,} excerpts. The first: {excerpts[0]['text']}")
