"""The false-positive rate: the fraction of terms with p < 0.05 in text with permuted dates.

    python -m benchmarks.controls WORK_DIRECTORY [CORPUS.jsonl.gz] [--ocr 0.08] [--every 3]

With --ocr, that fraction of the characters in the later half also gets OCR noise. Without a corpus
it runs on the State of the Union addresses.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from yearbert import Study
from yearbert.analysis.vocabulary import count_words_by_period
from yearbert.cli.allocator import configure_allocator
from yearbert.corpus.documents import Document
from yearbert.corpus.view import CorpusView
from yearbert.demo import state_of_the_union
from yearbert.embeddings.registry import needs_model, parse_method_names
from yearbert.evaluate.pseudowords import split_into_halves
from yearbert.ingest.readers import read_documents
from yearbert.ingest.skips import SkipReport
from yearbert.stats.permutation import SIGNIFICANCE_LEVEL
from yearbert.storage.store import StudyStore
from yearbert.text.periods import Period

SEED = 0
# Terms are binned by their occurrence count in the half that has fewer.
FREQUENCY_BAND_EDGES = (10, 30, 100, 300, 1000, np.inf)
TERMS_PER_BAND = 300

OCR_CONFUSIONS = {
    "a": "o",
    "c": "e",
    "e": "c",
    "g": "q",
    "h": "b",
    "i": "l",
    "l": "1",
    "n": "u",
    "o": "0",
    "r": "i",
    "s": "f",
    "t": "l",
    "u": "n",
    "m": "rn",
}
OCR_CONFUSION_PROBABILITY = 0.8


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work_directory", type=Path)
    parser.add_argument("corpus", type=Path, nargs="?")
    parser.add_argument("--minutes", type=float, default=2, help="the budget of `train`")
    parser.add_argument("--methods", nargs="+", default=["yearbert", "passages", "sgns"])
    parser.add_argument("--ocr", type=float, default=0, help="the character error rate")
    parser.add_argument("--every", type=int, default=1, help="keep one document in this many")
    return parser.parse_args(argv)


def add_ocr_noise(text: str, error_rate: float, rng: np.random.Generator) -> str:
    """Corrupt each character of `text` with probability `error_rate`.

    A corrupted character is replaced by a similar glyph, deleted, or followed by a space or a
    full stop.
    """
    if not error_rate:
        return text
    characters = list(text)
    for index in np.flatnonzero(rng.random(len(text)) < error_rate):
        character = text[index]
        if rng.random() < OCR_CONFUSION_PROBABILITY and character in OCR_CONFUSIONS:
            characters[index] = OCR_CONFUSIONS[character]
        else:
            replacements = ["", f"{character} ", f"{character}."]
            characters[index] = replacements[rng.integers(len(replacements))]
    return "".join(characters)


def permute_years(documents: Sequence[Document], rng: np.random.Generator) -> list[Document]:
    """Reassign the years of `documents` at random, so that no word changes over time."""
    years = rng.permutation([document.year for document in documents]).tolist()
    return [Document(document.text, year) for document, year in zip(documents, years, strict=True)]


def iterate_noisy_records(
    documents: Sequence[Document], noisy_period: Period, error_rate: float, rng: np.random.Generator
) -> Iterator[dict[str, object]]:
    """Yield a record for each document, with OCR noise from the start of `noisy_period`."""
    for document in documents:
        text = document.text
        if document.year >= noisy_period.first:
            text = add_ocr_noise(text, error_rate, rng)
        yield {"year": document.year, "text": text}


def sample_terms(view: CorpusView, halves: Sequence[Period]) -> pd.DataFrame:
    """Return the `term` and frequency `band` of up to `TERMS_PER_BAND` words in each band."""
    min_counts = count_words_by_period(view, halves).min(axis=0)
    terms = pd.DataFrame({"term": view.corpus.vocabulary[: len(min_counts)]})
    terms["band"] = pd.cut(min_counts, FREQUENCY_BAND_EDGES, right=False)
    shuffled_terms = terms.sample(frac=1, random_state=SEED).dropna()
    return shuffled_terms.groupby("band").head(TERMS_PER_BAND)


def compute_false_positive_rates(
    study: Study, halves: Sequence[Period], method_names: Sequence[str]
) -> pd.DataFrame:
    """Return a column per frequency band: its number of terms, and then a row per method."""
    terms = sample_terms(CorpusView.open(StudyStore.open(study.path)), halves)
    rows: dict[str, pd.Series] = {"terms": terms.groupby("band").size()}
    for method_name in method_names:
        changes = study.changes((halves[0], halves[1]), terms=terms["term"], method=method_name)
        table = terms.merge(changes.table)
        is_significant = table["p"] < SIGNIFICANCE_LEVEL
        rows[method_name] = is_significant.groupby(table["band"]).mean().round(3)
    return pd.DataFrame(rows).T


def main(argv: Sequence[str] | None = None) -> None:
    arguments = parse_arguments(argv)
    configure_allocator()
    method_names = parse_method_names(arguments.methods)

    rng = np.random.default_rng(SEED)
    documents = list(read_documents(arguments.corpus or state_of_the_union(), SkipReport()))
    documents = permute_years(documents[:: arguments.every], rng)
    halves = split_into_halves(documents)
    records = iterate_noisy_records(documents, halves[1], arguments.ocr, rng)
    study = Study.prepare(records, arguments.work_directory)
    if needs_model(method_names) and study.get_info().model is None:
        study.train(arguments.minutes)
    print(compute_false_positive_rates(study, halves, method_names).to_string())


if __name__ == "__main__":
    main()
