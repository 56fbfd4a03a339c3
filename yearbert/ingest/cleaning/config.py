"""The parameters of cleaning, which are saved with the corpus."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class CleaningConfig:
    """The parameters of OCR correction and deduplication.

    Attributes:
        keep_repeats: Skip near-duplicate removal. Exact duplicates within a year are still dropped.
        sample_characters: The size of the sample that word statistics are estimated from.
        min_statistics_size: An English sample with fewer words and punctuation marks is pooled
            with the statistics of clean English text.
        last_long_s_year: The long s is corrected in documents up to this year.
        min_long_s_error_rate: It is corrected only in a document with more evident misreadings
            per character than this.
        min_compound_word_frequency: A hyphen at a line end is preserved between two words with a
            higher relative frequency, if their concatenation is unattested.
        min_legible_fraction: A line is dropped if a smaller fraction of its characters belongs to
            plausible words and numbers.
        min_short_word_frequency: The relative frequency above which a two-letter word is plausible.
        duplicate_buffer_bytes: Near-duplicates are searched in this much of the preceding text.
        min_duplicate_bytes: The length of the shortest duplicated passage that is removed.
        min_document_bytes: A shorter document is never treated as a near-duplicate.
        min_remainder_bytes: A shorter remainder beside a removed passage is removed with it.
    """

    keep_repeats: bool = False

    sample_characters: int = 30_000_000
    min_statistics_size: int = 3_000_000

    last_long_s_year: int = 1830
    min_long_s_error_rate: float = 1 / 3000

    min_compound_word_frequency: float = 1e-5
    min_legible_fraction: float = 1 / 3
    min_short_word_frequency: float = 1e-4

    duplicate_buffer_bytes: int = 320_000_000
    min_duplicate_bytes: int = 150
    min_document_bytes: int = 100
    min_remainder_bytes: int = 60
