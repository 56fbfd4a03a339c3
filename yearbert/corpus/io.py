"""Save and load the arrays, vocabulary and tokenizer of a corpus."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from yearbert.corpus.corpus import CLAUSE_BREAK, SEP_ID, Corpus, Ngrams
from yearbert.storage import schema
from yearbert.storage.integrity import create_damage_error, report_damage

_FILE_BY_ATTRIBUTE = {
    attribute: file_name
    for file_name, attribute in (schema.CORPUS_ARRAY_FILES | schema.NGRAM_ARRAY_FILES).items()
}


def save_corpus(corpus: Corpus, directory: Path) -> None:
    """Write an in-memory corpus of running text into `directory`."""
    save_vocabularies(directory, corpus.tokenizer, corpus.vocabulary)
    attributes = schema.CORPUS_ARRAY_FILES.values()
    save_arrays(directory, **{attribute: getattr(corpus, attribute) for attribute in attributes})


def save_vocabularies(directory: Path, tokenizer: Tokenizer, vocabulary: list[str]) -> None:
    """Write the subword tokenizer and the word list into `directory`."""
    tokenizer.save(str(directory / schema.TOKENIZER_FILE))
    (directory / schema.VOCABULARY_FILE).write_text("\n".join(vocabulary), encoding="utf-8")


def save_arrays(directory: Path, **arrays: np.ndarray) -> None:
    """Write `arrays`, named like attributes of `Corpus` or `Ngrams`, into `directory`."""
    for attribute, array in arrays.items():
        np.save(directory / _FILE_BY_ATTRIBUTE[attribute], array)


def load_corpus(directory: Path, memory_map: bool = True) -> Corpus:
    """Load the corpus in `directory`.

    Args:
        directory: A corpus directory.
        memory_map: Map the arrays, and do not read them into memory.

    Raises:
        DamagedFileError: A file cannot be parsed, or contradicts the others.
    """
    ngrams = None
    if any((directory / file_name).exists() for file_name in schema.NGRAM_ARRAY_FILES):
        ngrams = Ngrams(**_load_arrays(directory, schema.NGRAM_ARRAY_FILES, memory_map))
    vocabulary_path = directory / schema.VOCABULARY_FILE
    with report_damage(vocabulary_path):
        vocabulary = vocabulary_path.read_text(encoding="utf-8").split("\n")
    tokenizer_path = directory / schema.TOKENIZER_FILE
    with report_damage(tokenizer_path):
        tokenizer = Tokenizer.from_buffer(tokenizer_path.read_bytes())
    arrays = _load_arrays(directory, schema.CORPUS_ARRAY_FILES, memory_map)
    corpus = Corpus(tokenizer, vocabulary, **arrays, ngrams=ngrams)
    _check_consistency(corpus, directory)
    return corpus


def _load_arrays(
    directory: Path, files: Mapping[str, str], memory_map: bool
) -> dict[str, np.ndarray]:
    arrays = {}
    for file_name, attribute in files.items():
        path = directory / file_name
        with report_damage(path):
            arrays[attribute] = np.asarray(np.load(path, mmap_mode="r" if memory_map else None))
    return arrays


def _check_consistency(corpus: Corpus, directory: Path) -> None:
    """Detect truncated files and zeroed ranges, even in a corpus that has no checksums."""
    if not len(corpus.subword_counts):
        return  # Text of punctuation alone has no words to check.
    is_valid_by_attribute = {
        "token_ids": corpus.token_ids[-1] == SEP_ID,
        "word_ids": corpus.word_ids[-1] == CLAUSE_BREAK,
        "excerpt_starts": _is_partition(corpus.excerpt_starts, len(corpus.token_ids)),
        "excerpt_years": corpus.excerpt_years.all(),
        "excerpt_documents": (np.diff(corpus.excerpt_documents) >= 0).all(),
        "subword_counts": corpus.subword_counts.all(),
        "postings": corpus.postings[-1] > 0,
        "posting_starts": _is_partition(corpus.posting_starts, len(corpus.postings)),
    }
    for attribute, is_valid in is_valid_by_attribute.items():
        if not is_valid:
            path = directory / _FILE_BY_ATTRIBUTE[attribute]
            raise create_damage_error(path, "it contradicts the other arrays")
    if len(corpus.vocabulary) != len(corpus.subword_counts) or not _is_last_word_whole(corpus):
        raise create_damage_error(directory / schema.VOCABULARY_FILE, "it lacks some words")


def _is_partition(starts: np.ndarray, length: int) -> bool:
    return bool(starts[-1] == length and (np.diff(starts) >= 0).all())


def _is_last_word_whole(corpus: Corpus) -> bool:
    """Whether the vocabulary's last word has the tokens that the corpus has for it."""
    word_starts = corpus.get_postings(len(corpus.vocabulary) - 1)[:1]
    stored_ids = corpus.token_ids[corpus.get_word_spans(word_starts).list_positions()]
    tokens = corpus.tokenizer.model.tokenize(corpus.vocabulary[-1])
    return not len(word_starts) or [token.id for token in tokens] == stored_ids.tolist()
