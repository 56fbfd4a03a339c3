"""gensim's SGNS with Procrustes alignment. It runs under another Python, without yearbert.

It reads a JSON object from standard input:

    texts_by_period: The documents of each of two periods.
    words: The words to score.
    export_paths: Files of vectors in word2vec's text or binary format.

It prints a JSON object:

    scores: Each word's cosine distance between the periods.
    seconds: The time from raw text to the scores.
    pairs_per_second: The skip-gram throughput of one thread.
    exports: For each file, its word count, its dimension count and the neighbour of `QUERY_WORD`.
"""

import json
import os
import re
import sys
import time

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from scipy.linalg import orthogonal_procrustes

WINDOW_SIZE = 5
THROUGHPUT_DIMENSION_COUNT = 96  # That of yearbert's kernel.
QUERY_WORD = "navy"


def tokenize_sentences(texts: list[str]) -> list[list[str]]:
    return [
        re.findall(r"\w+", sentence.lower())
        for text in texts
        for sentence in re.split(r"(?<=[.!?])\s", text)
    ]


def train_sgns(texts: list[str]) -> KeyedVectors:
    model = Word2Vec(
        tokenize_sentences(texts),
        sg=1,
        vector_size=100,
        window=WINDOW_SIZE,
        min_count=10,
        epochs=8,
        workers=os.cpu_count(),
        seed=0,
    )
    return model.wv


def l2_normalize(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def center_and_normalize(vectors: np.ndarray) -> np.ndarray:
    unit_vectors = l2_normalize(vectors)
    return l2_normalize(unit_vectors - unit_vectors.mean(axis=0))


def compute_distances(texts_by_period: list[list[str]], words: list[str]) -> list[float]:
    """Train a model for each period, align the two, and return each word's cosine distance."""
    earlier_model, later_model = map(train_sgns, texts_by_period)
    shared_words = [word for word in earlier_model.index_to_key if word in later_model]
    earlier_vectors = center_and_normalize(earlier_model[shared_words])  # (words, dimensions)
    later_vectors = center_and_normalize(later_model[shared_words])
    rotation, _ = orthogonal_procrustes(earlier_vectors, later_vectors)
    distances = 1 - (earlier_vectors @ rotation * later_vectors).sum(axis=1)
    return distances[[shared_words.index(word) for word in words]].tolist()


def measure_pairs_per_second(texts: list[str]) -> float:
    """Time one epoch on one thread.

    Subsampling and window shrinking are off, so that the training pairs can be counted.
    """
    sentences = tokenize_sentences(texts)
    model = Word2Vec(
        sg=1,
        vector_size=THROUGHPUT_DIMENSION_COUNT,
        window=WINDOW_SIZE,
        min_count=1,
        sample=0,
        shrink_windows=False,
        workers=1,
    )
    model.build_vocab(sentences)
    start_time = time.perf_counter()
    model.train(sentences, total_examples=len(sentences), epochs=1)
    seconds = time.perf_counter() - start_time
    pair_count = sum(
        2 * max(0, len(sentence) - offset)
        for sentence in sentences
        for offset in range(1, WINDOW_SIZE + 1)
    )
    return pair_count / seconds


def describe_export(path: str) -> list[int | str]:
    keyed_vectors = KeyedVectors.load_word2vec_format(path, binary=path.endswith(".bin"))
    nearest_word, _ = keyed_vectors.most_similar(QUERY_WORD)[0]
    return [*keyed_vectors.vectors.shape, nearest_word]


def main() -> None:
    request = json.load(sys.stdin)
    texts_by_period = request["texts_by_period"]
    start_time = time.perf_counter()
    scores = compute_distances(texts_by_period, request["words"])
    seconds = time.perf_counter() - start_time
    response = {
        "scores": scores,
        "seconds": seconds,
        "pairs_per_second": measure_pairs_per_second(texts_by_period[0]),
        "exports": [describe_export(path) for path in request["export_paths"]],
    }
    json.dump(response, sys.stdout)


if __name__ == "__main__":
    main()
