"""Read the public datasets of annotated semantic change: DWUG and SemEval-2020 Task 1."""

import csv
import gzip
import re
import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from yearbert.analysis.term_lists import read_lines
from yearbert.errors import YearbertError
from yearbert.stats.sampling import sample_systematic

MAX_TABLE_BYTES = 200_000_000
MAX_SEMEVAL_OCCURRENCES = 200  # Per word and period.

_DEFAULT_GROUPING_PAIR = "1_2"
_LEMMA_SUFFIX = re.compile(r"_(nn|vb)\b|#\d\b")  # A part-of-speech tag, or a homograph's number.
_MIN_COMPARED_PREFIX_LENGTH = 3


class TextOccurrence(NamedTuple):
    """One occurrence of a word in a text that belongs to no study.

    Attributes:
        period_index: 0 for the earlier period, and 1 for the later.
        start: The offset of the word's first character in `text`.
        end: The offset after its last character.
    """

    lemma: str
    period_index: int
    text: str
    start: int
    end: int


class GoldDataset(NamedTuple):
    """The occurrences of the target words, and the annotators' labels by lemma."""

    occurrences: list[TextOccurrence]
    graded_change: dict[str, float]
    binary_change: dict[str, int]


def read_dwug(directory: Path) -> GoldDataset:
    """Read a Diachronic Word Usage Graph dataset. Only its first pair of groupings is used.

    Raises:
        YearbertError: A file is missing or malformed.
    """
    label_paths = [
        *directory.glob("stats/opt/stats_groupings.csv"),
        *directory.glob("stats/stats_groupings.csv"),
    ]
    usage_paths = sorted(directory.glob("data/*/uses.csv"))
    if not label_paths or not usage_paths:
        raise YearbertError(
            f"{directory} is not a DWUG directory. It must hold data/WORD/uses.csv and "
            "stats/opt/stats_groupings.csv."
        )
    try:
        return _parse_dwug(label_paths[0], usage_paths)
    except (KeyError, IndexError, ValueError) as error:
        raise YearbertError(
            f"A table in {directory} is not as DWUG publishes it ({error!r}). They are "
            "tab-separated; use the files as they were downloaded."
        ) from None


def read_semeval(directory: Path) -> GoldDataset:
    """Read one language of SemEval-2020 Task 1, with a sample of each target's occurrences.

    Raises:
        YearbertError: A file is missing or malformed.
    """
    graded_change = _read_semeval_labels(directory / "truth" / "graded.txt")
    binary_labels = _read_semeval_labels(directory / "truth" / "binary.txt")
    if not graded_change:
        raise YearbertError(
            f"{directory} is not a SemEval-2020 directory: it has no truth/graded.txt."
        )
    targets = set(graded_change)
    occurrences = [
        *_read_semeval_corpus(directory / "corpus1", targets, period_index=0),
        *_read_semeval_corpus(directory / "corpus2", targets, period_index=1),
    ]
    binary_change = {lemma: int(label) for lemma, label in binary_labels.items()}
    return GoldDataset(occurrences, graded_change, binary_change)


def strip_lemma_suffixes(text: str) -> str:
    """Remove the datasets' annotations from lemmas, as in "plane_nn" or "dolus#2"."""
    return _LEMMA_SUFFIX.sub("", text)


def _parse_dwug(label_path: Path, usage_paths: list[Path]) -> GoldDataset:
    label_rows = _read_tsv(label_path)
    grouping_pair = label_rows[0].get("grouping", _DEFAULT_GROUPING_PAIR)
    graded_change = {}
    binary_change = {}
    for row in label_rows:
        if row.get("grouping", grouping_pair) == grouping_pair:
            lemma = _normalize_text(row["lemma"])
            graded_change[lemma] = float(row["change_graded"])
            if row.get("change_binary"):
                binary_change[lemma] = int(float(row["change_binary"]))

    groupings = grouping_pair.split("_")
    occurrences = [
        _parse_dwug_usage(row, period_index=int(row["grouping"] == groupings[1]))
        for path in usage_paths
        for row in _read_tsv(path)
        if row["grouping"] in groupings
    ]
    return GoldDataset(occurrences, graded_change, binary_change)


def _parse_dwug_usage(row: dict[str, str], period_index: int) -> TextOccurrence:
    start, end = map(int, row["indexes_target_token"].split(":"))
    return TextOccurrence(_normalize_text(row["lemma"]), period_index, row["context"], start, end)


def _read_tsv(path: Path) -> list[dict[str, str]]:
    lines = read_lines(path, MAX_TABLE_BYTES)
    return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE, restval=""))


def _normalize_text(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def _read_semeval_labels(path: Path) -> dict[str, float]:
    if not path.exists():
        return {}
    rows = [line.split() for line in read_lines(path) if line.strip()]
    try:
        return {_normalize_text(lemma): float(label) for lemma, label in rows}
    except ValueError:
        raise YearbertError(f"Each line of {path} must hold a word, a tab and a number.") from None


def _read_semeval_corpus(
    directory: Path, targets: set[str], period_index: int
) -> list[TextOccurrence]:
    """Find `targets` in the lemmatized text, and take their contexts from any original text."""
    lemmatized_sentences = _read_sentences(directory / "lemma")
    if not lemmatized_sentences:
        raise YearbertError(
            f"{directory / 'lemma'} holds no text. Download the whole set, with its two corpora."
        )
    original_sentences = _read_sentences(directory / "token")
    if len(original_sentences) != len(lemmatized_sentences):
        original_sentences = lemmatized_sentences

    sentence_indexes = defaultdict(list)
    for index, sentence in enumerate(lemmatized_sentences):
        for target in targets.intersection(sentence.split()):
            sentence_indexes[target].append(index)
    return [
        _locate_target(target, period_index, lemmatized_sentences[index], original_sentences[index])
        for target in sorted(sentence_indexes)
        for index in sample_systematic(np.array(sentence_indexes[target]), MAX_SEMEVAL_OCCURRENCES)
    ]


def _read_sentences(directory: Path) -> list[str]:
    sentences: list[str] = []
    for path in sorted(directory.glob("*.txt*")):
        open_file = gzip.open if path.suffix == ".gz" else open
        with open_file(path, "rt", encoding="utf-8") as file:
            sentences.extend(map(_normalize_text, file))
    return sentences


def _locate_target(
    target: str, period_index: int, lemmatized_sentence: str, original_sentence: str
) -> TextOccurrence:
    """Find the inflected form of `target`: by its common prefix, and then by relative position."""
    text = strip_lemma_suffixes(original_sentence)
    if not re.search(r"\w", text):
        text = strip_lemma_suffixes(lemmatized_sentence)
    lemmas = lemmatized_sentence.split()
    relative_position = lemmas.index(target) / len(lemmas)
    stem = strip_lemma_suffixes(target).lower()
    # Inflection may replace the stem's last letter.
    max_prefix_length = max(_MIN_COMPARED_PREFIX_LENGTH, len(stem) - 1)
    prefixes = [stem[:length] for length in range(1, max_prefix_length + 1)]

    def score_candidate(word: re.Match[str]) -> tuple[int, float]:
        prefix_count = sum(map(word[0].lower().startswith, prefixes))
        return prefix_count, -abs(word.start() / len(text) - relative_position)

    best_word = max(re.finditer(r"\w+", text), key=score_candidate)
    return TextOccurrence(target, period_index, text, *best_word.span())
