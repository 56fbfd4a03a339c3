"""The prompt probe as a user would write it: with stock transformers, and nothing of yearbert's."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from scipy.spatial.distance import cosine
from transformers import AutoModelForMaskedLM, AutoTokenizer


class StockProbe:
    """Embeds a term as the mean last hidden state over its subwords, on the CPU."""

    def __init__(self, model_directory: Path) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(model_directory)
        self.model = AutoModelForMaskedLM.from_pretrained(model_directory)

    def embed_undated(self, term: str) -> np.ndarray:
        """Return the embedding of the bare `term`, (hidden_size,)."""
        return self._embed_prompts([term], term)[0]

    def embed_dated(self, term: str, years: Iterable[int]) -> np.ndarray:
        """Return the embeddings of `YEAR: n | term`, (years, hidden_size)."""
        return self._embed_prompts([f"YEAR: {year} | {term}" for year in years], term)

    def measure_change(self, term: str, periods: Sequence[tuple[int, int]]) -> float:
        """Return the cosine distance between the mean prompts of two inclusive ranges of years."""
        before, after = (
            self.embed_dated(term, range(first_year, last_year + 1, 2)).mean(axis=0)
            for first_year, last_year in periods
        )
        return float(cosine(before, after))

    @torch.no_grad()
    def _embed_prompts(self, prompts: list[str], term: str) -> np.ndarray:
        subword_count = len(self.tokenizer.tokenize(term))
        inputs = self.tokenizer(prompts, return_tensors="pt")
        hidden_states = self.model.base_model(**inputs).last_hidden_state
        term_states = hidden_states[:, -1 - subword_count : -1]  # The last token is [SEP].
        return term_states.mean(dim=1).numpy()
