"""Create a new ModernBERT, initialized from the corpus's counts."""

import warnings
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import ModernBertConfig, ModernBertForMaskedLM

from yearbert.corpus.corpus import CLS_ID, PAD_ID, SEP_ID, Corpus
from yearbert.modeling.config import ModelConfig
from yearbert.stats.association import compute_pmi, smooth_context_counts
from yearbert.training.data import MlmDataset
from yearbert.training.evaluation import compute_unigram_logits
from yearbert.training.first_layer import ROPE_THETA, init_positional_heads

MAX_SEQUENCE_LENGTH = 512
EMBEDDING_RMS = 0.15
# The standard deviation of the initial logits, apart from their bias.
INITIAL_LOGIT_SCALE = 0.7
# This layer attends to two tokens on either side, so it uses word order from its first step.
LOCAL_ATTENTION_LAYER = 1
LOCAL_ATTENTION_WINDOW = 4
MAX_COUNTED_EXCERPTS = 150_000
POWER_ITERATIONS = 3


class _SparseMatrix(NamedTuple):
    """(vocabulary, 2 * vocabulary), by coordinates. Right contexts come before left contexts."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray


def create_model(
    dataset: MlmDataset,
    model_config: ModelConfig,
    rng: np.random.Generator,
    device: torch.device | str = "cpu",
) -> ModernBertForMaskedLM:
    """Return a model on `device` that predicts unigram frequencies and has PPMI-SVD embeddings.

    Both `rng` and torch's global generator are drawn from.
    """
    corpus = dataset.corpus
    hidden_size = model_config.hidden_size
    with torch.device(device):
        model = ModernBertForMaskedLM(_build_modernbert_config(corpus, model_config))
    embeddings = compute_ppmi_svd_embeddings(corpus, hidden_size, rng, device)
    year_logits = torch.from_numpy(dataset.year_label_probabilities).log()
    with torch.no_grad():
        # The output layer is tied to the input embeddings, so this initializes both.
        model.decoder.weight.copy_(EMBEDDING_RMS * embeddings)
        model.decoder.bias.copy_(compute_unigram_logits(corpus))
        model.decoder.bias[corpus.year_token_ids].copy_(year_logits)
    nn.init.eye_(model.head.dense.weight)
    head_scale = INITIAL_LOGIT_SCALE / EMBEDDING_RMS / hidden_size**0.5
    nn.init.constant_(model.head.norm.weight, head_scale)
    # Every residual block starts as the identity.
    for layer in model.model.layers:
        nn.init.zeros_(layer.attn.Wo.weight)
        nn.init.zeros_(layer.mlp.Wo.weight)
    init_positional_heads(model)
    return model


def _build_modernbert_config(corpus: Corpus, model_config: ModelConfig) -> ModernBertConfig:
    layer_types = [
        "sliding_attention" if index == LOCAL_ATTENTION_LAYER else "full_attention"
        for index in range(model_config.layer_count)
    ]
    rope = {"rope_type": "default", "rope_theta": ROPE_THETA}
    return ModernBertConfig(
        vocab_size=corpus.tokenizer.get_vocab_size(),
        hidden_size=model_config.hidden_size,
        intermediate_size=model_config.intermediate_size,
        num_hidden_layers=model_config.layer_count,
        num_attention_heads=model_config.head_count,
        attention_bias=True,
        max_position_embeddings=MAX_SEQUENCE_LENGTH,
        layer_types=layer_types,
        local_attention=LOCAL_ATTENTION_WINDOW,
        rope_parameters={"sliding_attention": dict(rope), "full_attention": dict(rope)},
        pad_token_id=PAD_ID,
        cls_token_id=CLS_ID,
        bos_token_id=CLS_ID,
        sep_token_id=SEP_ID,
        eos_token_id=SEP_ID,
    )


def compute_ppmi_svd_embeddings(
    corpus: Corpus, dimension_count: int, rng: np.random.Generator, device: torch.device | str
) -> Tensor:
    """Factorize each token's positive PMI with its left and right neighbours.

    Returns:
        (vocabulary, dimension_count) on the CPU. Each row has an RMS of 1. Tokens without
        counts get random rows.
    """
    vocabulary_size = corpus.tokenizer.get_vocab_size()
    ppmi = _compute_bigram_ppmi(corpus, rng)
    # Apple GPUs have no sparse matrix products.
    svd_device = device if torch.device(device).type == "cuda" else "cpu"
    vectors = _compute_randomized_svd(ppmi, vocabulary_size, dimension_count, svd_device).cpu()
    has_counts = torch.from_numpy(np.bincount(ppmi.rows, minlength=vocabulary_size) > 0)
    vectors = vectors - vectors[has_counts].mean(0).nan_to_num()
    vectors[~has_counts] = torch.randn(vocabulary_size, dimension_count)[~has_counts]
    return F.normalize(vectors) * dimension_count**0.5


def _compute_bigram_ppmi(corpus: Corpus, rng: np.random.Generator) -> _SparseMatrix:
    vocabulary_size = corpus.tokenizer.get_vocab_size()
    training_excerpts = rng.permutation(np.flatnonzero(~corpus.held_out_mask))
    excerpt_indexes = np.sort(training_excerpts[:MAX_COUNTED_EXCERPTS])
    positions = corpus.get_excerpt_spans(excerpt_indexes).list_positions()
    token_ids = corpus.token_ids[positions].astype(np.int32)
    text_mask = token_ids >= corpus.year_token_ids.stop

    bigram_keys = token_ids[:-1] * np.int64(vocabulary_size) + token_ids[1:]
    bigram_keys = bigram_keys[text_mask[:-1] & text_mask[1:]]
    bigram_keys, bigram_counts = np.unique(bigram_keys, return_counts=True)
    left_ids, right_ids = np.divmod(bigram_keys, vocabulary_size)

    rows = np.append(left_ids, right_ids)
    columns = np.append(right_ids, left_ids + vocabulary_size)
    counts = np.tile(bigram_counts, 2)
    row_totals = np.bincount(rows, counts)
    column_totals = smooth_context_counts(np.bincount(columns, counts))
    pmi = compute_pmi(counts, row_totals[rows], column_totals[columns], float(counts.sum()))
    is_positive = pmi > 0
    return _SparseMatrix(rows[is_positive], columns[is_positive], pmi[is_positive])


def _compute_randomized_svd(
    matrix: _SparseMatrix, row_count: int, rank: int, device: torch.device | str
) -> Tensor:
    """Return the left singular vectors times the square roots of the singular values."""
    indexes = torch.from_numpy(np.stack([matrix.rows, matrix.columns])).to(device)
    values = torch.from_numpy(matrix.values).float().to(device)
    with warnings.catch_warnings(action="ignore"):  # torch warns that its CSR layout is in beta.
        coo_matrix = torch.sparse_coo_tensor(indexes, values, (row_count, 2 * row_count))
        csr_matrix = coo_matrix.to_sparse_csr()
        csr_transpose = coo_matrix.t().to_sparse_csr()

    basis = torch.randn(row_count, rank, device=device)
    for _ in range(POWER_ITERATIONS):
        basis = torch.linalg.qr(csr_matrix @ (csr_transpose @ basis)).Q
    projected = csr_transpose @ basis
    squared_singular_values, axes = torch.linalg.eigh(projected.T @ projected)
    vectors = basis @ (axes * squared_singular_values.clamp(min=1e-12) ** 0.25)

    # A random rotation spreads the leading components over all dimensions.
    rotation = torch.linalg.qr(torch.randn(rank, rank, device=device)).Q
    return vectors @ rotation[: vectors.shape[1]]
