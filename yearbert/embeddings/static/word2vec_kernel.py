"""One epoch of skip-gram or CBOW with negative sampling, compiled by numba.

Both kernels update the vectors in place on one thread, so a seed always gives the same result.
They share these arguments:

    word_ids: (tokens,).
    clause_bounds: (clauses, 2), the start and end of each clause in `word_ids`, in training order.
    input_vectors: (vocabulary, DIMENSION_COUNT).
    output_vectors: (vocabulary * positions, DIMENSION_COUNT). There is one position, except in
        structured skip-gram, which has `STRUCTURED_POSITION_COUNT`.
    negative_table: The word ids to draw negatives from. Its length is a power of two.
    learning_rates: The rates at the start and the end of the epoch.
    update_inputs, update_outputs: False freezes `input_vectors` or `output_vectors`.

The vector operations are explicit loops, because array expressions would allocate temporaries.
"""

import numpy as np
from numba import njit

# These are compile-time constants, so that LLVM unrolls and vectorizes the loops over them.
DIMENSION_COUNT = 96
WINDOW_SIZE = 5
NEGATIVE_COUNT = 5
TARGET_COUNT = 1 + NEGATIVE_COUNT  # The positive target comes first.
STRUCTURED_POSITION_COUNT = 2 * WINDOW_SIZE

_MAX_EXPONENT = 20  # Keeps the sigmoid finite in float32.
# Knuth's 64-bit linear congruential generator. Its low bits have short periods, and are discarded.
_LCG_MULTIPLIER = 6364136223846793005
_LCG_INCREMENT = 1442695040888963407
_LCG_DISCARDED_BITS = 33


@njit(nogil=True, fastmath=True, error_model="numpy", cache=True)
def train_skip_gram_epoch(
    word_ids: np.ndarray,
    clause_bounds: np.ndarray,
    input_vectors: np.ndarray,
    output_vectors: np.ndarray,
    negative_table: np.ndarray,
    learning_rates: tuple[float, float],
    update_inputs: bool,
    update_outputs: bool,
    seed: int,
    is_structured: bool,
) -> int:
    """Predict each context word from the center word. Returns the number of predictions.

    If `is_structured`, each position relative to the center has separate output vectors.
    """
    rng_state = np.uint64(seed)
    prediction_count = 0
    position_count = STRUCTURED_POSITION_COUNT if is_structured else 1
    hidden = np.empty(DIMENSION_COUNT, np.float32)
    hidden_update = np.empty(DIMENSION_COUNT, np.float32)
    target_rows = np.empty(TARGET_COUNT, np.uint32)
    step_sizes = np.empty(TARGET_COUNT, np.float32)

    for clause in range(len(clause_bounds)):
        clause_start = clause_bounds[clause, 0]
        clause_end = clause_bounds[clause, 1]
        if clause_end - clause_start < 2:
            continue
        learning_rate = _interpolate_rate(learning_rates, clause, len(clause_bounds))
        for center in range(clause_start, clause_end):
            rng_state = _advance_rng(rng_state)
            radius = _sample_radius(rng_state)
            window_start = max(clause_start, center - radius)
            window_end = min(clause_end, center + radius + 1)
            for i in range(DIMENSION_COUNT):
                hidden[i] = input_vectors[word_ids[center], i]

            for context in range(window_start, window_end):
                if context == center:
                    continue
                position = _get_position_index(context - center) if is_structured else 0
                target_rows[0] = word_ids[context] * position_count + position
                for k in range(1, TARGET_COUNT):
                    rng_state = _advance_rng(rng_state)
                    negative_id = _sample_negative(negative_table, rng_state)
                    target_rows[k] = negative_id * position_count + position
                _compute_step_sizes(hidden, output_vectors, target_rows, learning_rate, step_sizes)
                _backpropagate_steps(
                    hidden, output_vectors, target_rows, step_sizes, update_outputs, hidden_update
                )
                for i in range(DIMENSION_COUNT):
                    hidden[i] += hidden_update[i]
                prediction_count += 1

            if update_inputs:
                for i in range(DIMENSION_COUNT):
                    input_vectors[word_ids[center], i] = hidden[i]
    return prediction_count


@njit(nogil=True, fastmath=True, error_model="numpy", cache=True)
def train_cbow_epoch(
    word_ids: np.ndarray,
    clause_bounds: np.ndarray,
    input_vectors: np.ndarray,
    output_vectors: np.ndarray,
    negative_table: np.ndarray,
    learning_rates: tuple[float, float],
    update_inputs: bool,
    update_outputs: bool,
    seed: int,
    uses_whole_clause: bool,
) -> int:
    """Predict each center word from the mean of its context. Returns the number of predictions.

    If `uses_whole_clause`, the context is the clause, and each word is weighted by 1 / distance.
    """
    rng_state = np.uint64(seed)
    prediction_count = 0
    hidden = np.empty(DIMENSION_COUNT, np.float32)
    hidden_update = np.empty(DIMENSION_COUNT, np.float32)
    target_rows = np.empty(TARGET_COUNT, np.uint32)
    step_sizes = np.empty(TARGET_COUNT, np.float32)

    for clause in range(len(clause_bounds)):
        clause_start = clause_bounds[clause, 0]
        clause_end = clause_bounds[clause, 1]
        if clause_end - clause_start < 2:
            continue
        learning_rate = _interpolate_rate(learning_rates, clause, len(clause_bounds))
        for center in range(clause_start, clause_end):
            rng_state = _advance_rng(rng_state)
            radius = clause_end - clause_start if uses_whole_clause else _sample_radius(rng_state)
            window_start = max(clause_start, center - radius)
            window_end = min(clause_end, center + radius + 1)

            hidden[:] = 0
            total_weight = np.float32(0)
            for context in range(window_start, window_end):
                weight = _compute_context_weight(context - center, uses_whole_clause)
                total_weight += weight
                for i in range(DIMENSION_COUNT):
                    hidden[i] += weight * input_vectors[word_ids[context], i]
            for i in range(DIMENSION_COUNT):
                hidden[i] /= total_weight

            target_rows[0] = word_ids[center]
            for k in range(1, TARGET_COUNT):
                rng_state = _advance_rng(rng_state)
                target_rows[k] = _sample_negative(negative_table, rng_state)
            _compute_step_sizes(hidden, output_vectors, target_rows, learning_rate, step_sizes)
            _backpropagate_steps(
                hidden, output_vectors, target_rows, step_sizes, update_outputs, hidden_update
            )
            prediction_count += 1

            if update_inputs:
                for context in range(window_start, window_end):
                    weight = _compute_context_weight(context - center, uses_whole_clause)
                    for i in range(DIMENSION_COUNT):
                        input_vectors[word_ids[context], i] += weight * hidden_update[i]
    return prediction_count


@njit(inline="always")
def _compute_step_sizes(
    hidden: np.ndarray,
    output_vectors: np.ndarray,
    target_rows: np.ndarray,
    learning_rate: np.float32,
    step_sizes: np.ndarray,
) -> None:
    """Fill `step_sizes` with learning_rate * (label - sigmoid(logit)) for each target."""
    # All logits are computed before any update, so that their cache misses overlap.
    for k in range(TARGET_COUNT):
        row = target_rows[k]
        logit = np.float32(0)
        for i in range(DIMENSION_COUNT):
            logit += hidden[i] * output_vectors[row, i]
        step_sizes[k] = logit
    for k in range(TARGET_COUNT):
        label = np.float32(k == 0)
        error = label - _compute_sigmoid(step_sizes[k])
        is_accidental_hit = k > 0 and target_rows[k] == target_rows[0]
        step_sizes[k] = 0 if is_accidental_hit else learning_rate * error


@njit(inline="always")
def _backpropagate_steps(
    hidden: np.ndarray,
    output_vectors: np.ndarray,
    target_rows: np.ndarray,
    step_sizes: np.ndarray,
    update_outputs: bool,
    hidden_update: np.ndarray,
) -> None:
    """Apply the SGD step to the targets' output vectors, and fill in `hidden_update`."""
    hidden_update[:] = 0
    for k in range(TARGET_COUNT):
        row = target_rows[k]
        step_size = step_sizes[k]
        for i in range(DIMENSION_COUNT):
            hidden_update[i] += step_size * output_vectors[row, i]
        if update_outputs:
            for i in range(DIMENSION_COUNT):
                output_vectors[row, i] += step_size * hidden[i]


@njit(inline="always")
def _compute_sigmoid(logit: np.float32) -> np.float32:
    one = np.float32(1)
    return one / (one + np.exp(min(-logit, np.float32(_MAX_EXPONENT))))


@njit(inline="always")
def _interpolate_rate(
    learning_rates: tuple[float, float], step: int, step_count: int
) -> np.float32:
    start_rate, end_rate = learning_rates
    return np.float32(start_rate + (end_rate - start_rate) * step / step_count)


@njit(inline="always")
def _get_position_index(offset: int) -> int:
    """Map the nonzero offsets from -`WINDOW_SIZE` to `WINDOW_SIZE` to consecutive indexes."""
    return offset + WINDOW_SIZE - 1 if offset > 0 else offset + WINDOW_SIZE


@njit(inline="always")
def _compute_context_weight(offset: int, decays_with_distance: bool) -> np.float32:
    if offset == 0:
        return np.float32(0)
    return np.float32(1 / abs(offset) if decays_with_distance else 1)


@njit(inline="always")
def _sample_radius(rng_state: np.uint64) -> np.int64:
    """Draw the size of word2vec's dynamic window, from 1 to `WINDOW_SIZE`."""
    return 1 + _get_random_bits(rng_state) % WINDOW_SIZE


@njit(inline="always")
def _sample_negative(negative_table: np.ndarray, rng_state: np.uint64) -> int:
    return negative_table[_get_random_bits(rng_state) & (len(negative_table) - 1)]


@njit(inline="always")
def _advance_rng(rng_state: np.uint64) -> np.uint64:
    return rng_state * np.uint64(_LCG_MULTIPLIER) + np.uint64(_LCG_INCREMENT)


@njit(inline="always")
def _get_random_bits(rng_state: np.uint64) -> np.int64:
    return np.int64(rng_state >> np.uint64(_LCG_DISCARDED_BITS))
