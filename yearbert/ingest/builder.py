"""Tokenize and index documents into the arrays of a `Corpus`, in two passes and bounded memory.

The first pass spools and counts the pretokens. The second encodes them with the tokenizer that was
trained on those counts.
"""

import hashlib
import itertools
import tempfile
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from yearbert.corpus.corpus import (
    CLAUSE_BREAK,
    CLS_ID,
    COMMA,
    CONTINUATION,
    FIRST_YEAR_ID,
    JOINER,
    SEP_ID,
    Corpus,
)
from yearbert.corpus.documents import Document
from yearbert.corpus.io import load_corpus, save_arrays, save_vocabularies
from yearbert.corpus.spans import Spans
from yearbert.errors import YearbertError
from yearbert.ingest.arrays import PostingsWriter, open_array_writer
from yearbert.ingest.chunking import estimate_excerpt_size, split_into_excerpts
from yearbert.ingest.held_out import UNASSIGNED, select_held_out_counts
from yearbert.ingest.pretokens import PLACEHOLDERS, PretokenSpool
from yearbert.ingest.skips import SkipReport
from yearbert.ingest.tokenizer import train_tokenizer
from yearbert.storage import schema
from yearbert.text.timeline import Timeline
from yearbert.text.words import is_abbreviation, is_word

_BOUNDARY_CODES = dict.fromkeys("-\u2010'\u2019&/", JOINER) | dict.fromkeys(",\u3001", COMMA)
_MAX_ABBREVIATION_LENGTH = 6  # A longer pretoken skips the regular expression.
_TEXT_HASH_BYTES = 7  # Fits a signed 64-bit integer.


class CorpusSummary(NamedTuple):
    """Describes a corpus that was written.

    Attributes:
        held_out_mask: (excerpts,).
        word_counts_by_year: The number of indexed words in each year that has any.
    """

    held_out_mask: np.ndarray
    document_count: int
    word_counts_by_year: dict[int, int]


class CorpusBuilder:
    """Collects documents, and then writes the files that `load_corpus` reads.

    Args:
        temporary_directory: Holds intermediate files.
        skip_report: Quoted in the error for a corpus with too little text.
    """

    def __init__(self, temporary_directory: Path, skip_report: SkipReport) -> None:
        self._temporary_directory = temporary_directory
        self._skip_report = skip_report
        self._spool = PretokenSpool(temporary_directory)
        # Each has one item per document.
        self._years = array("q")
        self._excerpt_counts = array("q")
        self._estimated_sizes = array("q")
        self._text_hashes = array("q")
        self._existing_held_out_counts = array("q")

    def add_document(self, document: Document) -> list[str]:
        """Split `document` into excerpts, spool them, and return them."""
        excerpts = list(split_into_excerpts(document.text))
        for excerpt in excerpts:
            self._spool.add_excerpt(excerpt)
        text_hash = hashlib.blake2b(" ".join(excerpts).encode(), digest_size=_TEXT_HASH_BYTES)
        held_out_count = UNASSIGNED
        if document.held_out_fraction is not None:
            held_out_count = round(document.held_out_fraction * len(excerpts))
        self._years.append(document.year)
        self._excerpt_counts.append(len(excerpts))
        self._estimated_sizes.append(sum(map(estimate_excerpt_size, excerpts)))
        self._text_hashes.append(int.from_bytes(text_hash.digest()))
        self._existing_held_out_counts.append(held_out_count)
        return excerpts

    def save(self, output_directory: Path) -> CorpusSummary:
        """Train the tokenizer, and write the corpus into `output_directory`.

        Raises:
            YearbertError: The documents span fewer than two years, or all have the same text.
        """
        self._require_two_years()
        document_count = len(self._years)
        document_ids = np.arange(document_count, dtype=np.int32)
        excerpt_documents = np.repeat(document_ids, self._excerpt_counts)
        excerpt_years = np.array(self._years, np.int32)[excerpt_documents]
        held_out_mask = self._select_held_out_excerpts(excerpt_documents)
        years = Timeline(self._years).years

        pretokens, pretoken_counts = self._spool.finish_counting()
        tokenizer = train_tokenizer(pretokens, pretoken_counts, years)
        word_mask = np.array([is_word(pretoken) for pretoken in pretokens], bool)
        vocabulary = list(itertools.compress(pretokens, word_mask))
        save_vocabularies(output_directory, tokenizer, vocabulary)

        encoder = _BatchEncoder(tokenizer, vocabulary)
        postings = PostingsWriter(self._temporary_directory, pretoken_counts[word_mask])
        year_indexes = excerpt_years - years[0]
        excerpt_starts, excerpt_word_counts = _write_token_arrays(
            output_directory, encoder.encode_spool(self._spool), year_indexes, postings
        )
        save_arrays(
            output_directory,
            excerpt_starts=excerpt_starts,
            excerpt_years=excerpt_years,
            excerpt_documents=excerpt_documents,
            held_out_mask=held_out_mask,
            subword_counts=encoder.subword_counts,
            posting_starts=np.append(0, postings.word_counts.cumsum()),
        )
        word_counts = np.bincount(excerpt_years, excerpt_word_counts)
        counts_by_year = {int(year): int(word_counts[year]) for year in np.flatnonzero(word_counts)}
        return CorpusSummary(held_out_mask, document_count, counts_by_year)

    def _select_held_out_excerpts(self, excerpt_documents: np.ndarray) -> np.ndarray:
        excerpt_counts = np.array(self._excerpt_counts)
        held_out_counts = select_held_out_counts(
            word_counts=np.array(self._estimated_sizes),
            excerpt_counts=excerpt_counts,
            text_hashes=np.array(self._text_hashes),
            existing_counts=np.array(self._existing_held_out_counts),
        )
        first_held_out_indexes = excerpt_counts.cumsum() - held_out_counts
        return np.arange(len(excerpt_documents)) >= first_held_out_indexes[excerpt_documents]

    def _require_two_years(self) -> None:
        years = set(self._years)
        skip_note = f" Skipped: {self._skip_report}." if self._skip_report.counts else ""
        if not years:
            problem = "holds no dated text" if skip_note else "is empty"
            raise YearbertError(f"The input {problem}.{skip_note}")
        if len(years) == 1:
            raise YearbertError(
                f"All the text is from one year, {years.pop()}, so there is no change to "
                f"measure.{skip_note} Add text from at least one other year."
            )


def build_corpus(documents: Iterable[Document]) -> Corpus:
    """Build a corpus in memory, without cleaning and without a study."""
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        builder = CorpusBuilder(directory, SkipReport())
        for document in documents:
            builder.add_document(document)
        builder.save(directory)
        return load_corpus(directory, memory_map=False)


class _PretokenTable(NamedTuple):
    """The encoding of each pretoken of one shard.

    Attributes:
        token_ids: The tokens of all pretokens, concatenated.
        spans: (pretokens,), each one's range in `token_ids`.
        word_ids: (pretokens,), a word's id in the corpus, or a punctuation mark's boundary code.
        abbreviation_mask: (pretokens,).
        full_stop_id: The pretoken id of ".", or -1.
    """

    token_ids: np.ndarray
    spans: Spans
    word_ids: np.ndarray
    abbreviation_mask: np.ndarray
    full_stop_id: int

    def encode_batch(self, pretoken_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the token ids and the word ids, both (tokens,)."""
        pretoken_word_ids = self.word_ids[pretoken_ids]
        full_stop_indexes = np.flatnonzero(pretoken_ids == self.full_stop_id)
        ends_abbreviation = self.abbreviation_mask[pretoken_ids[full_stop_indexes - 1]]
        pretoken_word_ids[full_stop_indexes[ends_abbreviation]] = JOINER

        spans = self.spans.take(pretoken_ids)
        lengths = spans.lengths
        word_ids = np.full(lengths.sum(), CONTINUATION, np.int32)
        word_ids[lengths.cumsum() - lengths] = pretoken_word_ids
        return self.token_ids[spans.list_positions()], word_ids


class _BatchEncoder:
    """Converts pretoken ids to `Corpus.token_ids` and `Corpus.word_ids`, by table lookup.

    Attributes:
        subword_counts: (words,), complete once every shard has been encoded.
    """

    def __init__(self, tokenizer: Tokenizer, vocabulary: list[str]) -> None:
        self.subword_counts = np.zeros(len(vocabulary), np.uint8)
        self._tokenizer = tokenizer
        self._word_to_id = {word: word_id for word_id, word in enumerate(vocabulary)}

    def encode_spool(self, spool: PretokenSpool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the token ids and word ids of each batch. Every year token is `FIRST_YEAR_ID`."""
        for shard in spool.shards:
            table = self._build_table(shard.read_dictionary())
            is_indexed = table.word_ids >= 0
            self.subword_counts[table.word_ids[is_indexed]] = table.spans.lengths[is_indexed]
            for pretoken_ids in shard.consume_batches():
                yield table.encode_batch(pretoken_ids)

    def _build_table(self, pretokens: list[str]) -> _PretokenTable:
        token_ids = array("H", [CLS_ID, FIRST_YEAR_ID, SEP_ID])
        offsets = array("q", range(len(PLACEHOLDERS) + 1))
        tokenize = self._tokenizer.model.tokenize
        for pretoken in pretokens[len(PLACEHOLDERS) :]:
            token_ids.extend([token.id for token in tokenize(pretoken)])
            offsets.append(len(token_ids))
        word_ids = [
            self._word_to_id.get(pretoken, _BOUNDARY_CODES.get(pretoken, CLAUSE_BREAK))
            for pretoken in pretokens
        ]
        abbreviation_mask = [
            len(pretoken) <= _MAX_ABBREVIATION_LENGTH and is_abbreviation(pretoken)
            for pretoken in pretokens
        ]
        return _PretokenTable(
            token_ids=np.array(token_ids),
            spans=Spans(np.array(offsets[:-1]), np.array(offsets[1:])),
            word_ids=np.array(word_ids, np.int32),
            abbreviation_mask=np.array(abbreviation_mask),
            full_stop_id=pretokens.index(".") if "." in pretokens else -1,
        )


def _write_token_arrays(
    output_directory: Path,
    batches: Iterable[tuple[np.ndarray, np.ndarray]],
    year_indexes: np.ndarray,
    postings: PostingsWriter,
) -> tuple[np.ndarray, np.ndarray]:
    """Write the token ids, word ids and postings.

    Args:
        output_directory: The corpus's directory.
        batches: The token ids and word ids of whole excerpts.
        year_indexes: (excerpts,), each one's index among the year tokens.
        postings: An empty inverted index.

    Returns:
        `Corpus.excerpt_starts`, and the number of indexed words in each excerpt.
    """
    excerpt_starts = np.empty(len(year_indexes) + 1, np.int64)
    excerpt_word_counts = np.empty(len(year_indexes), np.int32)
    excerpt_count = 0
    token_count = 0
    with (
        open_array_writer(output_directory / schema.TOKEN_IDS_FILE, np.uint16) as append_token_ids,
        open_array_writer(output_directory / schema.WORD_IDS_FILE, np.int32) as append_word_ids,
    ):
        for token_ids, word_ids in batches:
            cls_positions = np.flatnonzero(token_ids == CLS_ID)
            excerpts = slice(excerpt_count, excerpt_count + len(cls_positions))
            token_ids[cls_positions + 1] = FIRST_YEAR_ID + year_indexes[excerpts]
            append_token_ids(token_ids)
            append_word_ids(word_ids)
            postings.add_batch(word_ids, offset=token_count)
            excerpt_starts[excerpts] = token_count + cls_positions
            excerpt_word_counts[excerpts] = np.add.reduceat(word_ids >= 0, cls_positions, dtype=int)
            excerpt_count += len(cls_positions)
            token_count += len(token_ids)
    excerpt_starts[-1] = token_count
    postings.save(output_directory / schema.POSTINGS_FILE)
    return excerpt_starts, excerpt_word_counts
