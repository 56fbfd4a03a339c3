"""Held-out loss against corpus size and model size, at equal training time.

    python -m benchmarks.scaling [CORPUS.jsonl.gz] [--seconds 300] [--shares 0.04 0.2 1]

Every run is evaluated on the held-out split of the whole corpus.
"""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmarks.harness import print_result
from benchmarks.pretraining import SEED, create_parser, load_benchmark_config, run_pretraining
from yearbert.cli.allocator import configure_allocator
from yearbert.corpus.corpus import Corpus
from yearbert.modeling.config import MODEL_CONFIGS


def subsample_documents(corpus: Corpus, fraction: float) -> Corpus:
    """Return a random `fraction` of the documents, with the same tokenizer and year tokens.

    The result is for pretraining only: its word ids and inverted index are not subsampled.
    """
    sampling_keys = np.random.default_rng(SEED).random(corpus.excerpt_documents.max() + 1)
    keep_mask = sampling_keys[corpus.excerpt_documents] < fraction
    # The first and the last year determine the ids of the year tokens.
    keep_mask[corpus.excerpt_years.argmin()] = True
    keep_mask[corpus.excerpt_years.argmax()] = True
    spans = corpus.get_excerpt_spans(np.flatnonzero(keep_mask))
    return replace(
        corpus,
        token_ids=corpus.token_ids[spans.list_positions()],
        excerpt_starts=np.append(0, spans.lengths.cumsum()),
        excerpt_years=corpus.excerpt_years[keep_mask],
        excerpt_documents=corpus.excerpt_documents[keep_mask],
        held_out_mask=corpus.held_out_mask[keep_mask],
    )


def main(argv: Sequence[str] | None = None) -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--seconds", type=float, default=300, help="for each run")
    parser.add_argument("--sizes", nargs="+", choices=MODEL_CONFIGS, default=list(MODEL_CONFIGS))
    parser.add_argument(
        "--shares",
        dest="fractions",
        type=float,
        nargs="+",
        default=[0.04, 0.2, 1],
        help="the fractions of the documents to train on",
    )
    arguments = parser.parse_args(argv)
    configure_allocator()
    config = load_benchmark_config(arguments.corpus)

    subsets = [subsample_documents(config.corpus, fraction) for fraction in arguments.fractions]
    for subset, size in itertools.product(subsets, arguments.sizes):
        run = run_pretraining(config, MODEL_CONFIGS[size], arguments.seconds, subset)
        print_result(size=size, text=len(subset.token_ids), **run._asdict())


if __name__ == "__main__":
    main()
