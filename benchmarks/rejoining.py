"""The precision and recall of dehyphenation without hyphens, against the labels in ALTO pages.

    python -m benchmarks.rejoining ALTO_FILE... [--corpus FILE]

Each page is read as in the Library of Congress's plain text: line by line, with no hyphen at a
split word. A corpus adds to the word statistics, as it would in `prepare`.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from yearbert.ingest.cleaning.config import CleaningConfig
from yearbert.ingest.cleaning.dehyphenation import HYPHENS, REJOINED_WORDS_KEY
from yearbert.ingest.cleaning.lines import LineCorrector
from yearbert.ingest.readers import read_documents
from yearbert.ingest.skips import SkipReport

CORPUS_SAMPLING_STRIDE = 3


class AltoLine(NamedTuple):
    """A line's text, and whether ALTO labels its last word as continued on the next line."""

    text: str
    ends_with_split_word: bool


def read_alto_lines(path: Path) -> list[AltoLine]:
    """Return the non-empty lines of a page."""
    lines = []
    for line_element in etree.parse(path).iter("{*}TextLine"):
        word_elements = line_element.findall("{*}String")
        if word_elements:
            text = " ".join(element.get("CONTENT") for element in word_elements)
            lines.append(AltoLine(text, word_elements[-1].get("SUBS_TYPE") == "HypPart1"))
    return lines


def score_page(path: Path, corpus_texts: Sequence[str]) -> dict[str, object]:
    """Compare the joins at the line ends that have no hyphen with the page's labels.

    Returns:
        The counts of labelled `splits`, of predicted `joins` and of true positives (`right`), and
        the false positives as "prefix|suffix" (`unmarked`).
    """
    lines = read_alto_lines(path)
    page_text = "\n".join(line.text for line in lines)
    correction_counts: Counter[str] = Counter()
    corrector = LineCorrector(
        lambda: [page_text, *corpus_texts], CleaningConfig(), correction_counts
    )

    def predict_join(first_line: str, second_line: str) -> bool:
        correction_counts.clear()
        # Without the space, a split inside a line is not rejoined, and so is not counted.
        corrector.correct_lines(f"{first_line}\n{second_line}".replace("- ", "-"))
        return correction_counts[REJOINED_WORDS_KEY] > 0

    split_count = 0
    true_positive_count = 0
    false_positives = []
    for line, next_line in pairwise(lines):
        if line.text[-1] in HYPHENS:
            continue
        is_joined = predict_join(line.text, next_line.text)
        if line.ends_with_split_word:
            split_count += 1
            true_positive_count += int(is_joined)
        elif is_joined:
            false_positives.append(f"{line.text.split()[-1]}|{next_line.text.split()[0]}")
    return {
        "splits": split_count,
        "joins": true_positive_count + len(false_positives),
        "right": true_positive_count,
        "unmarked": false_positives,
    }


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, nargs="+")
    parser.add_argument("--corpus", type=Path, help="more text for the word statistics")
    arguments = parser.parse_args(argv)
    corpus_texts = []
    if arguments.corpus:
        documents = list(read_documents(arguments.corpus, SkipReport()))
        corpus_texts = [document.text for document in documents[::CORPUS_SAMPLING_STRIDE]]
    for path in arguments.pages:
        print(path.name, score_page(path, corpus_texts))


if __name__ == "__main__":
    main()
