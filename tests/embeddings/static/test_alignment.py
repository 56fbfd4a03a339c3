"""Alignment of static spaces, against known rotations."""

import numpy as np
from scipy.stats import ortho_group

from yearbert.embeddings.static.alignment import fit_generalized_procrustes
from yearbert.stats.linalg import l2_normalize


def test_alignment_inverts_known_rotations_of_overlapping_vocabularies():
    vectors = l2_normalize(np.random.default_rng(0).normal(size=(200, 8)))
    word_ids = [np.arange(150), np.arange(50, 200), np.arange(0, 200, 2)]
    matrices = [
        vectors[ids] @ ortho_group.rvs(8, random_state=seed) for seed, ids in enumerate(word_ids)
    ]

    rotations = fit_generalized_procrustes(matrices, word_ids)

    aligned = [matrix @ rotation for matrix, rotation in zip(matrices, rotations, strict=True)]
    np.testing.assert_allclose(aligned[0][50:], aligned[1][:100], atol=1e-4)
    np.testing.assert_allclose(aligned[0][::2], aligned[2][:75], atol=1e-4)
