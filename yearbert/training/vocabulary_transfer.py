"""Move a trained encoder onto a study's vocabulary, year tokens included."""

import itertools
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from yearbert.corpus.corpus import CLS_ID, MASK_ID, PAD_ID, SEP_ID, UNK_ID, Corpus
from yearbert.errors import YearbertError
from yearbert.modeling.architectures import MaskedLM, get_max_sequence_length
from yearbert.modeling.device import DeviceConfig
from yearbert.modeling.io import load_pretrained_encoder
from yearbert.text.prompts import format_year_prefix
from yearbert.training.data import MaskingConfig, MlmDataset
from yearbert.training.evaluation import MaskedBatch, compute_masked_logits

MIN_SEQUENCE_LENGTH = 128
CONTINUATION_PREFIX = "##"
# Noise on the year embeddings, in standard deviations of the table, to break their symmetry.
YEAR_NOISE_SCALE = 0.5
CALIBRATION_BATCH_COUNT = 8
CALIBRATION_BATCH_TOKENS = 1024
# A token that fits no sampled context is rarely predicted, yet is not underrated. So an output
# bias may rise by much less than it may fall.
MIN_BIAS_SHIFT = -8
MAX_BIAS_SHIFT = 1


@torch.no_grad()
def init_from_pretrained(
    name_or_path: str, dataset: MlmDataset, device_config: DeviceConfig
) -> MaskedLM:
    """Load an encoder, and give each of the study's tokens the mean embedding of its subwords.

    Raises:
        YearbertError: The encoder cannot be loaded, or its maximum sequence length is too short.
    """
    corpus = dataset.corpus
    model, tokenizer = load_pretrained_encoder(name_or_path)
    max_length = get_max_sequence_length(model)
    if max_length < MIN_SEQUENCE_LENGTH:
        raise YearbertError(
            f"{name_or_path} reads fewer than {MIN_SEQUENCE_LENGTH} tokens at once "
            f"({max_length}). Choose another."
        )
    _remap_embeddings(model, _map_to_source_ids(corpus, tokenizer))
    embeddings = model.get_input_embeddings().weight
    year_embeddings = embeddings[corpus.year_token_ids]
    year_embeddings += YEAR_NOISE_SCALE * embeddings.std() * torch.randn_like(year_embeddings)
    _set_special_token_ids(model)
    model.to(device_config.device)
    _calibrate_output_bias(model, dataset, device_config)
    return model


@torch.no_grad()
def extend_vocabulary(model_directory: Path, corpus: Corpus) -> MaskedLM:
    """Load a study's model, and move it onto the vocabulary that `corpus` has since grown to."""
    model, tokenizer = load_pretrained_encoder(str(model_directory))
    old_vocabulary = tokenizer.get_vocab()
    years = corpus.timeline.years
    old_years = [year for year in years if format_year_prefix(year) in old_vocabulary]
    tokens = _list_tokens(corpus)
    # A new year starts from the nearest old one.
    tokens[corpus.year_token_ids] = map(format_year_prefix, years.clip(old_years[0], old_years[-1]))

    source_ids = []
    for token in tokens:
        if token in old_vocabulary:
            source_ids.append([old_vocabulary[token]])
        else:
            text = token.removeprefix(CONTINUATION_PREFIX)
            source_ids.append(tokenizer.encode(text, add_special_tokens=False))
    _remap_embeddings(model, source_ids)

    # The subwords of a new token are far more frequent than it is, so its bias is set afresh.
    bias = model.get_output_embeddings().bias
    is_new = [token not in old_vocabulary for token in tokens]
    log_frequencies = torch.as_tensor(corpus.unigram_probabilities).log().float()
    bias[is_new] = log_frequencies[is_new] + (bias - log_frequencies).median()
    return model


def _list_tokens(corpus: Corpus) -> list[str]:
    tokenizer = corpus.tokenizer
    return [tokenizer.id_to_token(index) or "" for index in range(tokenizer.get_vocab_size())]


def _map_to_source_ids(corpus: Corpus, source_tokenizer: Any) -> list[list[int]]:
    """Return, for each token of `corpus`, the ids that spell it in `source_tokenizer`."""
    source_vocabulary = source_tokenizer.get_vocab()
    unknown_id = source_tokenizer.unk_token_id or 0
    special_ids = {
        PAD_ID: source_tokenizer.pad_token_id,
        UNK_ID: unknown_id,
        CLS_ID: source_tokenizer.cls_token_id,
        SEP_ID: source_tokenizer.sep_token_id,
        MASK_ID: source_tokenizer.mask_token_id,
    }

    def find_source_ids(token_id: int, token: str) -> list[int]:
        if token_id in special_ids:
            source_id = special_ids[token_id]
            return [unknown_id if source_id is None else source_id]
        is_continuation = token.startswith(CONTINUATION_PREFIX)
        is_year = token_id < corpus.year_token_ids.stop
        if token in source_vocabulary and (is_continuation or is_year):
            return [source_vocabulary[token]]
        text = token.removeprefix(CONTINUATION_PREFIX)
        if token.isalnum():
            # Byte-level BPE, as in RoBERTa, marks the start of a word by the space before it.
            text = f" {text}"
        return source_tokenizer.encode(text, add_special_tokens=False) or [unknown_id]

    return list(itertools.starmap(find_source_ids, enumerate(_list_tokens(corpus))))


def _remap_embeddings(model: MaskedLM, source_ids: list[list[int]]) -> None:
    """Resize the vocabulary, and set each new row to the mean of the old rows `source_ids`."""
    old_tables = [table.clone() for table in _list_vocabulary_tables(model)]
    model.resize_token_embeddings(len(source_ids), mean_resizing=False)
    for table, old_table in zip(_list_vocabulary_tables(model), old_tables, strict=True):
        table.copy_(torch.stack([old_table[ids].mean(dim=0) for ids in source_ids]))


def _list_vocabulary_tables(model: MaskedLM) -> list[Tensor]:
    output_layer = model.get_output_embeddings()
    return [model.get_input_embeddings().weight, output_layer.weight, output_layer.bias]


def _set_special_token_ids(model: MaskedLM) -> None:
    if "roberta" in model.config.model_type:
        # RoBERTa counts positions from its padding id, so the position table moves with that id.
        embeddings = model.base_model.embeddings
        positions = embeddings.position_embeddings
        positions.weight.copy_(positions.weight.roll(PAD_ID - embeddings.padding_idx, dims=0))
        positions.padding_idx = PAD_ID
        embeddings.padding_idx = PAD_ID
    model.get_input_embeddings().padding_idx = PAD_ID
    model.config.update(
        {
            "pad_token_id": PAD_ID,
            "mask_token_id": MASK_ID,
            "bos_token_id": CLS_ID,
            "cls_token_id": CLS_ID,
            "eos_token_id": SEP_ID,
            "sep_token_id": SEP_ID,
        }
    )


def _calibrate_output_bias(
    model: MaskedLM, dataset: MlmDataset, device_config: DeviceConfig
) -> None:
    """Shift the output bias so that the mean prediction approaches the label distribution."""
    model.eval()
    batches = dataset.iterate_batches(MaskingConfig(CALIBRATION_BATCH_TOKENS), seed=[0])
    predictions = []
    for batch in itertools.islice(batches, CALIBRATION_BATCH_COUNT):
        masked_batch = MaskedBatch(batch.input_ids, batch.output_positions, batch.labels)
        with device_config.autocast():
            predictions.append(compute_masked_logits(model, masked_batch).float().softmax(-1))
    predicted_logits = torch.cat(predictions).mean(dim=0).log()

    corpus = dataset.corpus
    label_probabilities = corpus.unigram_probabilities * dataset.masking_weights
    label_logits = torch.as_tensor(label_probabilities).log().float().to(model.device)
    shift = (label_logits - predicted_logits).clamp(MIN_BIAS_SHIFT, MAX_BIAS_SHIFT)
    shift[: corpus.year_token_ids.stop] = 0
    model.get_output_embeddings().bias += shift
