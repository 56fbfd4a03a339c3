"""Masking, negative sampling, and the held-out split."""

import itertools

import numpy as np

from yearbert.corpus.corpus import CLS_ID, MASK_ID, PAD_ID, SEP_ID
from yearbert.training.data import MaskingConfig
from yearbert.training.evaluation import build_held_out_batches


def take_batches(dataset, masking, count):
    return itertools.islice(dataset.iterate_batches(masking, seed=[0]), count)


def restore_masked_tokens(batch):
    input_ids = batch.input_ids.copy()
    input_ids.flat[batch.output_positions] = batch.labels
    return input_ids


def test_corrected_negatives_estimate_the_sum_over_the_vocabulary(toy_dataset, toy_corpus):
    batch_count = 2000
    weight_sums = np.zeros(toy_corpus.tokenizer.get_vocab_size())
    for batch in take_batches(toy_dataset, MaskingConfig(64, negative_count=20), batch_count):
        negative_corrections = batch.logit_corrections[len(batch.labels) :]
        weight_sums[batch.negative_ids[1:]] += np.exp(negative_corrections[1:])
        is_sampled = np.isin(batch.labels, batch.negative_ids)
        expected_hits = np.where(is_sampled, batch.labels, PAD_ID)
        assert (batch.negative_ids[batch.accidental_hit_indexes] == expected_hits).all()

    frequent_ids = np.flatnonzero(toy_corpus.unigram_probabilities > 1e-3)
    expected_weights = toy_dataset.masking_weights[frequent_ids]
    np.testing.assert_allclose(weight_sums[frequent_ids] / batch_count, expected_weights, rtol=0.2)


def test_batches_are_unpadded_and_partly_undated(toy_dataset, toy_corpus):
    is_undated = []
    for batch in take_batches(toy_dataset, MaskingConfig(512), 80):
        assert (batch.input_ids != PAD_ID).all()
        assert (batch.input_ids[:, [0, -1]] == [CLS_ID, SEP_ID]).all()
        mask_positions = np.flatnonzero(batch.input_ids == MASK_ID).tolist()
        assert sorted(set(batch.output_positions)) == mask_positions
        is_undated += list(restore_masked_tokens(batch)[:, 1] >= toy_corpus.year_token_ids.stop)
    assert 0.18 < np.mean(is_undated) < 0.32


def test_tokens_are_masked_in_proportion_to_their_masking_weights(toy_dataset, toy_corpus):
    label_counts = np.zeros(toy_corpus.tokenizer.get_vocab_size())
    for batch in take_batches(toy_dataset, MaskingConfig(2048), 100):
        np.add.at(label_counts, batch.labels, 1)

    words = ("the", "at", "farmer", "horse")
    token_ids = [toy_corpus.tokenizer.token_to_id(word) for word in words]
    expected = (toy_dataset.masking_weights * toy_corpus.unigram_probabilities)[token_ids]
    np.testing.assert_allclose(label_counts[token_ids] / label_counts.sum(), expected, rtol=0.15)


def test_training_batches_exclude_held_out_text(toy_dataset, toy_corpus):
    def collect_row_endings(batches):
        return {tuple(row[-30:]) for batch in batches for row in restore_masked_tokens(batch)}

    held_out_rows = collect_row_endings(build_held_out_batches(toy_corpus))
    training_rows = collect_row_endings(take_batches(toy_dataset, MaskingConfig(2048), 60))
    assert held_out_rows
    assert held_out_rows.isdisjoint(training_rows)
