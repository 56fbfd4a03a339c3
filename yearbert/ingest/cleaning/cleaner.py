"""Sort documents by year, correct their OCR errors, and deduplicate them."""

import hashlib
import marshal
import tempfile
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np

from yearbert.corpus.documents import EXCERPT_BREAK, UNKNOWN_TAG, Document
from yearbert.ingest.chunking import normalize_whitespace
from yearbert.ingest.cleaning.characters import correct_long_s, normalize_characters
from yearbert.ingest.cleaning.config import CleaningConfig
from yearbert.ingest.cleaning.lines import LineCorrector
from yearbert.ingest.skips import SkipReport
from yearbert.stats.sampling import sample_systematic
from yearbert.text.words import is_word, split_words
lazy from yearbert.ingest.cleaning.near_duplicates import NearDuplicateFilter

DUPLICATE_WORDS_KEY = "repeated words cut from documents"  # In the stored cleaning counts.

_MIN_SAMPLE_DOCUMENTS = 10  # No document supplies more than its part of a sample of this many.
_TEXT_HASH_BYTES = 8


class DocumentCleaner:
    """Cleans one corpus.

    Args:
        config: The cleaning parameters.
        skip_report: Receives the documents that are dropped.
        temporary_directory: Holds the documents while they are sorted.

    Attributes:
        counts: The number of corrections so far, by kind.
    """

    def __init__(
        self, config: CleaningConfig, skip_report: SkipReport, temporary_directory: Path
    ) -> None:
        self.counts: Counter[str] = Counter()
        self._config = config
        self._skip_report = skip_report
        self._temporary_directory = temporary_directory
        self._text_hashes_by_year: defaultdict[int, set[bytes]] = defaultdict(set)
        self._duplicate_filter: NearDuplicateFilter | None = None

    def clean_documents(
        self,
        documents: Iterable[Document],
        existing_documents: Iterable[Document] = (),
        existing_bytes: int = 0,
    ) -> Iterator[Document]:
        """Yield `existing_documents` unchanged, and then the cleaned `documents` by year.

        Of several copies of a passage, the first to be yielded is preserved.

        Args:
            documents: The new documents, in any order.
            existing_documents: Those that the study already has.
            existing_bytes: Their approximate size.
        """
        with tempfile.TemporaryFile(dir=self._temporary_directory) as file:
            spool = _DocumentSpool(map(_normalize_document, documents), file)
            line_corrector = LineCorrector(
                lambda: spool.read_sample(self._config.sample_characters), self._config, self.counts
            )
            if not self._config.keep_repeats:
                total_bytes = spool.size_bytes + existing_bytes
                self._duplicate_filter = NearDuplicateFilter(total_bytes, self._config)

            for document in existing_documents:
                self._register_text(document.text, document.year)
                self._remove_near_duplicates(document.text.replace(EXCERPT_BREAK, " "))
                yield document
            for document in spool.read_by_year():
                cleaned_document = self._clean_document(document, line_corrector)
                if cleaned_document:
                    yield cleaned_document
                # Years ascend, so the previous year's hashes are no longer needed.
                self._text_hashes_by_year.pop(document.year - 1, None)
        self._duplicate_filter = None  # Frees its buffer before the corpus is indexed.

    def _clean_document(self, document: Document, line_corrector: LineCorrector) -> Document | None:
        """Return the cleaned `document`, or report it as skipped and return None."""
        text = correct_long_s(document.text, document.year, self._config)
        text = line_corrector.correct_lines(text)
        text = EXCERPT_BREAK.join(map(normalize_whitespace, text.split(EXCERPT_BREAK)))
        if not is_word(text):
            reason = "only OCR debris" if is_word(document.text) else "no text"
            self._skip_report.add(reason, document.source_location)
            return None

        is_first_copy = self._register_text(text, document.year)
        if not is_first_copy:
            self._skip_report.add("exact repeat", document.source_location)
            return None

        unique_text = self._remove_near_duplicates(text)
        if not is_word(unique_text):
            self._skip_report.add("near repeat", document.source_location)
            return None
        if unique_text != text:
            self.counts[DUPLICATE_WORDS_KEY] += text.count(" ") - unique_text.count(" ")
        return document._replace(text=unique_text, tags=_realign_tags(document, unique_text))

    def _register_text(self, text: str, year: int) -> bool:
        """Record the hash of `text`, and return whether it is new in `year`."""
        data = text.replace(EXCERPT_BREAK, " ").encode()
        text_hash = hashlib.blake2b(data, digest_size=_TEXT_HASH_BYTES).digest()
        text_hashes = self._text_hashes_by_year[year]
        is_new = text_hash not in text_hashes
        text_hashes.add(text_hash)
        return is_new

    def _remove_near_duplicates(self, text: str) -> str:
        if self._duplicate_filter is None:
            return text
        return self._duplicate_filter.remove_duplicates(text)


class _DocumentSpool:
    """Documents in a temporary file, which can be read back in the order of their years."""

    def __init__(self, documents: Iterable[Document], file: IO[bytes]) -> None:
        self._file = file
        self._offsets = array("q", [0])
        self.size_bytes = 0
        years = array("h")
        for document in documents:
            self.size_bytes += file.write(marshal.dumps(tuple(document)))
            self._offsets.append(self.size_bytes)
            years.append(document.year)
        self._indexes_by_year = np.argsort(years, kind="stable")

    def read_by_year(self) -> Iterator[Document]:
        """Yield all documents, earliest first."""
        return map(self._read_document, self._indexes_by_year)

    def read_sample(self, character_count: int) -> Iterator[str]:
        """Yield a systematic sample of the texts, of about `character_count` characters."""
        document_count = 1 + len(self._indexes_by_year) * character_count // max(1, self.size_bytes)
        max_text_length = character_count // _MIN_SAMPLE_DOCUMENTS
        for index in sample_systematic(self._indexes_by_year, document_count):
            yield self._read_document(index).text[:max_text_length]

    def _read_document(self, index: int) -> Document:
        start, end = self._offsets[index : index + 2]
        self._file.seek(start)
        return Document(*marshal.loads(self._file.read(end - start)))


def _normalize_document(document: Document) -> Document:
    return document._replace(text=normalize_characters(document.text))


def _realign_tags(document: Document, cleaned_text: str) -> str:
    """Return a part-of-speech tag for each word of `cleaned_text`, from those of `document`.

    A word takes the tag that it had in the same trigram, or else anywhere in the document.
    """
    if not document.tags:
        return ""
    original_words = split_words(document.text)
    cleaned_words = split_words(cleaned_text)
    tags = document.tags.split()
    if original_words == cleaned_words and len(original_words) == len(tags):
        return document.tags
    tag_by_word = dict(zip(original_words, tags, strict=False))
    tag_by_trigram = dict(zip(_list_trigrams(original_words), tags, strict=False))
    return " ".join(
        tag_by_trigram.get(trigram) or tag_by_word.get(word, UNKNOWN_TAG)
        for word, trigram in zip(cleaned_words, _list_trigrams(cleaned_words), strict=True)
    )


def _list_trigrams(words: list[str]) -> list[tuple[str, str, str]]:
    """Return each word between its neighbours, with "" beyond either end."""
    return list(zip(["", *words], words, [*words[1:], ""], strict=False))
