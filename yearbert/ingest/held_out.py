"""Select the held-out split: the excerpts that training never sees."""

import numpy as np

from yearbert.errors import YearbertError

HELD_OUT_FRACTION = 0.02
MAX_HELD_OUT_WORDS = 200_000
UNASSIGNED = -1  # The held-out count of a document that is not yet in either split.


def select_held_out_counts(
    word_counts: np.ndarray,
    excerpt_counts: np.ndarray,
    text_hashes: np.ndarray,
    existing_counts: np.ndarray,
) -> np.ndarray:
    """Return how many of each document's last excerpts are held out: usually none, or all.

    Documents are taken in the order of their hashes, and identical texts get the same split.

    Args:
        word_counts: (documents,), the size of each document.
        excerpt_counts: (documents,).
        text_hashes: (documents,).
        existing_counts: (documents,), the held-out count of a document that the study already
            has, or `UNASSIGNED`. It is preserved, because a model may have been trained with it.

    Raises:
        YearbertError: All documents have the same text.
    """
    _, first_indexes, text_indexes = np.unique(text_hashes, return_index=True, return_inverse=True)
    text_count = len(first_indexes)
    if text_count == 1 and existing_counts.min() == UNASSIGNED:
        raise YearbertError("Every document has the same text. Check the input's `text` field.")

    # These arrays are (distinct texts,).
    text_word_counts = np.bincount(text_indexes, word_counts)
    text_excerpt_counts = excerpt_counts[first_indexes]
    held_out_counts = np.full(text_count, UNASSIGNED)
    np.maximum.at(held_out_counts, text_indexes, existing_counts)
    is_unassigned = held_out_counts == UNASSIGNED

    fraction = min(HELD_OUT_FRACTION, MAX_HELD_OUT_WORDS / word_counts.sum())
    target_words = fraction * text_word_counts[is_unassigned].sum()
    max_text_words = 2 * target_words
    is_short = is_unassigned & (text_word_counts <= max_text_words)
    is_long = is_unassigned & ~is_short & (text_excerpt_counts > 1)

    if is_long.any() and text_word_counts[is_short].sum() < target_words:
        # A whole volume is too much to withhold from training, so take the tail of each.
        cumulative_counts = np.ceil((fraction * text_excerpt_counts[is_long]).cumsum())
        held_out_counts[is_long] = np.diff(cumulative_counts, prepend=0)
    else:
        is_shortest = text_word_counts == text_word_counts.min()
        candidates = np.flatnonzero(is_short | (is_unassigned & is_shortest))
        selected_count = int(np.searchsorted(text_word_counts[candidates].cumsum(), target_words))
        if is_unassigned.all():
            selected_count += 1  # Round up, so that a new corpus has a held-out split.
        selected = candidates[: min(selected_count, text_count - 1)]
        held_out_counts[selected] = text_excerpt_counts[selected]
    return held_out_counts[text_indexes].clip(0)
