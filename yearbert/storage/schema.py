"""Every file name and key of a stored study.

The strings here are the file format, and must never change. In each `*_KEYS` table, a stored key
maps to the Python attribute that holds its value, so attributes can be renamed freely. Readers
ignore keys that they do not know. A key that an older format lacks has a default in its class.
"""

from collections.abc import Mapping
from typing import Any

FORMAT_VERSION = 2

# The top level of a study.
FORMAT_FILE = "study.json"
FORMAT_KEY = "yearbert_format"
LOCK_FILE = ".lock"
CORPUS_DIRECTORY = "corpus"
MODEL_DIRECTORY = "model"
CHECKPOINT_DIRECTORY = "checkpoint"
HISTWORDS_DIRECTORY = "histwords"
CACHE_DIRECTORY = "cache"

# In corpus/, model/ and checkpoint/.
MANIFEST_FILE = "yearbert.json"
# The settings that made the directory, for people to read. Optional, and never read back.
SETTINGS_FILE = "settings.json"
# In those directories and histwords/. Optional. It maps each relative path to its checksum.
CHECKSUMS_FILE = "checksums.json"
CHECKSUM_KEYS = {"bytes": "size_bytes", "sha256": "sha256"}

# corpus/
CORPUS_MANIFEST_KEYS = {
    "fingerprint": "fingerprint",
    "name": "name",
    "documents": "document_count",
    "excerpts": "excerpt_count",
    "years": "word_counts_by_year",
    "skipped": "skip_counts",
    "first_skipped": "first_skip_locations",
    # Since format 2:
    "cleaned": "cleaning_counts",
    "ngrams": "has_ngrams",
    "grown_from": "parent_fingerprints",
}
TOKENIZER_FILE = "tokenizer.json"
VOCABULARY_FILE = "vocabulary.txt"
TOKEN_IDS_FILE = "tokens.npy"
WORD_IDS_FILE = "words.npy"
POSTINGS_FILE = "postings.npy"
CORPUS_ARRAY_FILES = {
    TOKEN_IDS_FILE: "token_ids",
    WORD_IDS_FILE: "word_ids",
    "excerpt_starts.npy": "excerpt_starts",
    "years.npy": "excerpt_years",
    "documents.npy": "excerpt_documents",
    "held_out.npy": "held_out_mask",
    "piece_counts.npy": "subword_counts",
    POSTINGS_FILE: "postings",
    "posting_starts.npy": "posting_starts",
}
# Since format 2, in a corpus of ngrams.
NGRAM_ARRAY_FILES = {"ngram_counts.npy": "match_counts", "ngram_sizes.npy": "orders"}
# The corpus's fingerprint is a digest of those of these files that exist, in this order.
FINGERPRINT_FILES = (
    TOKENIZER_FILE,
    TOKEN_IDS_FILE,
    WORD_IDS_FILE,
    "held_out.npy",
    "ngram_counts.npy",
)

EXCERPTS_FILE = "excerpts.parquet"
TEXT_COLUMN = "text"
YEAR_COLUMN = "year"
# String columns. An older study may lack those from "state" on.
METADATA_COLUMNS = {
    "date": "date",
    "source": "source",
    "state": "state",
    "page": "page",
    "origin": "source_location",
}
TAGS_COLUMN = "tags"  # Since format 2.
DOCUMENT_COLUMN = "document"
HELD_OUT_COLUMN = "held_out"

# checkpoint/, beside the files that transformers writes.
CHECKPOINT_MANIFEST_KEYS = {
    "fingerprint": "fingerprint",
    "size": "size",
    "seed": "seed",
    "tokens_seen": "tokens_seen",
    "origin": "base_model",
}
# Its keys are "<parameter name>.<key of AdamW's state>".
OPTIMIZER_FILE = "optimiser.safetensors"
PROGRESS_FILE = "progress.json"
PROGRESS_KEY = "place"
TRAINING_PROGRESS_KEYS = {
    "stage": "phase",  # 0: first layer, 1: whole model, 2: pretraining is finished.
    "step": "step",
    "done": "progress_fraction",
    "steps_before": "previous_phase_steps",
    "round": "data_seed",
    "caution": "lr_scale",
}
BUDGET_SECONDS_KEY = "seconds_allowed"
ELAPSED_SECONDS_KEY = "seconds_spent"

# model/, beside the files that transformers writes.
MODEL_MANIFEST_KEYS = CHECKPOINT_MANIFEST_KEYS | {
    "parameters": "parameter_count",
    "hardware": "device_description",
    "seconds": "training_seconds",
    "held_out_loss": "held_out_loss",
    "frequency_loss": "unigram_loss",
    "grounded": "grounded_terms",
    "undated_loss": "undated_loss",  # Optional.
}
PRETRAINED_DIRECTORY = "pretrained"
OCCURRENCE_SPACE_FILE = "passage_space.safetensors"
OCCURRENCE_SPACE_KEYS = {
    "era_means": "period_means",
    "projection": "projection",
    "era_shifts": "period_bias_maps",
}
# In the same file, if the model has a projection head. The values are keys of its state_dict.
PROJECTION_HEAD_KEYS = {
    "centre": "input_mean",
    "scale": "input_scale",
    "straight.weight": "linear.weight",
    "straight.bias": "linear.bias",
    "bent.0.weight": "mlp.0.weight",
    "bent.0.bias": "mlp.0.bias",
    "bent.2.weight": "mlp.2.weight",
    "bent.2.bias": "mlp.2.bias",
}
OCCURRENCE_EMBEDDINGS_FILE = "passages.safetensors"
OCCURRENCE_EMBEDDINGS_KEYS = {"keys": "span_keys", "vectors": "quantized_vectors"}

# histwords/, since format 2.
HISTWORDS_VOCABULARY_FILE = "words.txt"
HISTWORDS_DECADE_SUFFIX = ".safetensors"  # After the decade's first year.
HISTWORDS_WORD_IDS_KEY = "words"
HISTWORDS_VECTORS_KEY = "vectors"

# Records have no checksum, so that they can be edited. Damage to them fails to parse.
RECORD_FILES = frozenset({MANIFEST_FILE, SETTINGS_FILE, CHECKSUMS_FILE, PROGRESS_FILE})
# A user may delete these to save space.
OPTIONAL_FILES = frozenset({OPTIMIZER_FILE, OCCURRENCE_EMBEDDINGS_FILE})


def encode_fields(instance: object, keys: Mapping[str, str]) -> dict[str, Any]:
    """Return the attributes of `instance` under their stored keys."""
    return {key: getattr(instance, attribute) for key, attribute in keys.items()}


def decode_fields(stored: Mapping[str, Any], keys: Mapping[str, str]) -> dict[str, Any]:
    """Return the values of `stored` under their attribute names. Unknown keys are ignored."""
    return {attribute: stored[key] for key, attribute in keys.items() if key in stored}
