"""Embed occurrences in texts outside any study, as the `passages` method embeds a study's."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from yearbert.corpus.spans import Spans
from yearbert.evaluate.datasets import TextOccurrence
from yearbert.modeling.batching import encode_sequences
from yearbert.modeling.device import DeviceConfig
from yearbert.modeling.io import load_pretrained_encoder
from yearbert.modeling.occurrence_space import OccurrenceSpace
from yearbert.modeling.projection_head import ProjectionHead
from yearbert.storage import schema
from yearbert.storage.integrity import read_checksums, verify_checksums
from yearbert.text.timeline import Timeline

CONTEXT_TOKENS = 40  # On either side of the mask, which gives about the length of an excerpt.


class OccurrenceVectors(NamedTuple):
    """Occurrences of several words. Each array has one row per occurrence.

    Attributes:
        vectors: Hidden states, or unit vectors in an `OccurrenceSpace`.
        period_indexes: 0 or 1. The years that the model knows play no role.
        text_indexes: Identifies the text that contains the occurrence.
    """

    vectors: np.ndarray
    lemmas: np.ndarray
    period_indexes: np.ndarray
    text_indexes: np.ndarray

    def select_words(self, lemmas: Sequence[str]) -> OccurrenceVectors:
        """Return the occurrences of `lemmas`."""
        mask = np.isin(self.lemmas, lemmas)
        return OccurrenceVectors(*(array[mask] for array in self))

    def concatenate(self, other: OccurrenceVectors) -> OccurrenceVectors:
        """Return these occurrences, followed by those of `other`."""
        return OccurrenceVectors(*map(np.concatenate, zip(self, other, strict=True)))


class TextEncoder:
    """A masked language model, with the projection head of a study's model if it has one.

    Args:
        name_or_path: A study's model directory, or any encoder's directory or name on the hub.

    Raises:
        YearbertError: The model cannot be loaded.
    """

    def __init__(self, name_or_path: str) -> None:
        self._device_config = DeviceConfig.detect()
        self._projection_head: ProjectionHead | None = None
        directory = Path(name_or_path)
        pretrained_directory = directory / schema.PRETRAINED_DIRECTORY
        if (directory / schema.MANIFEST_FILE).is_file() and pretrained_directory.is_dir():
            verify_checksums(directory, read_checksums(directory))
            self._projection_head = OccurrenceSpace.load(directory).projection_head
            name_or_path = str(pretrained_directory)
        model, self._tokenizer = load_pretrained_encoder(name_or_path)
        self._model = model.to(self._device_config.device)

    def encode_occurrences(
        self, occurrences: Sequence[TextOccurrence], text_indexes: Sequence[int]
    ) -> OccurrenceVectors:
        """Return the last hidden state at each of `occurrences`, with the word masked."""
        return OccurrenceVectors(
            vectors=self._compute_hidden_states(occurrences),
            lemmas=np.array([item.lemma for item in occurrences]),
            period_indexes=np.array([item.period_index for item in occurrences], np.int64),
            text_indexes=np.array(text_indexes, np.int64),
        )

    def embed_states(self, states: OccurrenceVectors) -> OccurrenceVectors:
        """Fit an `OccurrenceSpace` to hidden `states`, and return their unit vectors in it."""
        _, word_indexes = np.unique(states.lemmas, return_inverse=True)
        period_indexes = states.period_indexes
        space = OccurrenceSpace.fit(
            states.vectors,
            word_indexes,
            period_indexes,
            Timeline([0, 1]),
            self._device_config,
            self._projection_head,
        )
        projected = space.project_states(states.vectors, period_indexes, self._device_config)
        vectors = np.empty(projected.shape, np.float32)
        for word_index in np.unique(word_indexes):
            rows = word_indexes == word_index
            vectors[rows] = space.remove_period_bias(projected[rows], period_indexes[rows])
        return states._replace(vectors=vectors)

    def _compute_hidden_states(self, occurrences: Sequence[TextOccurrence]) -> np.ndarray:
        if not occurrences:
            return np.empty((0, self._model.config.hidden_size), np.float32)
        tokenizer = self._tokenizer
        left_contexts = [item.text[: item.start].rstrip() for item in occurrences]
        right_contexts = [item.text[item.end :] for item in occurrences]
        token_ids: list[int] = []
        mask_positions = []
        offsets = [0]
        for left_ids, right_ids in zip(
            self._tokenize_texts(left_contexts), self._tokenize_texts(right_contexts), strict=True
        ):
            token_ids += [tokenizer.cls_token_id, *left_ids[-CONTEXT_TOKENS:]]
            mask_positions.append(len(token_ids))
            token_ids += [tokenizer.mask_token_id, *right_ids[:CONTEXT_TOKENS]]
            token_ids.append(tokenizer.sep_token_id)
            offsets.append(len(token_ids))
        sequences = Spans(np.array(offsets[:-1]), np.array(offsets[1:]))
        return encode_sequences(
            self._model,
            self._device_config,
            np.array(token_ids),
            sequences,
            np.array(mask_positions),
        )

    def _tokenize_texts(self, texts: list[str]) -> list[list[int]]:
        return self._tokenizer(texts, add_special_tokens=False, verbose=False).input_ids
