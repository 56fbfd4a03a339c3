"""Train a WordPiece tokenizer on a corpus."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from tokenizers import (
    AddedToken,
    Regex,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

from yearbert.corpus.corpus import CLS_ID, SEP_ID, SPECIAL_TOKENS, UNK_ID
from yearbert.text.prompts import format_year_prefix
from yearbert.text.words import WORD_PATTERN

WHOLE_WORD_FRACTION = 0.8  # Of the vocabulary.
MIN_WHOLE_WORD_COUNT = 5
MIN_SUBWORD_CAPACITY = 1024
MIN_MERGE_FREQUENCY = 3
MAX_SUBWORD_TRAINING_WORDS = 100_000
MAX_WORD_CHARACTERS = 100
VOCABULARY_SIZE_MULTIPLE = 64  # Keeps matrix products on their fast path.


def train_tokenizer(pretokens: list[str], counts: np.ndarray, years: Iterable[int]) -> Tokenizer:
    """Give each frequent word a token, and learn subwords that spell the others.

    Whole words have priority because a word with a single token is the easiest to ground.

    Args:
        pretokens: The distinct words and punctuation marks, most frequent first.
        counts: (pretokens,), the number of occurrences of each.
        years: Each gets one token for its prefix.
    """
    vocabulary_size = _select_vocabulary_size(int(counts.sum()))
    frequent_word_count = int((counts >= MIN_WHOLE_WORD_COUNT).sum())
    whole_word_count = min(int(vocabulary_size * WHOLE_WORD_FRACTION), frequent_word_count)
    whole_words = pretokens[:whole_word_count]
    rare_words = pretokens[whole_word_count : whole_word_count + MAX_SUBWORD_TRAINING_WORDS]
    subwords = _learn_subwords(whole_words, rare_words, vocabulary_size - whole_word_count)
    year_prefixes = [format_year_prefix(year) for year in years]
    tokens = list(dict.fromkeys([*SPECIAL_TOKENS, *year_prefixes, *whole_words, *subwords]))

    max_size = max(vocabulary_size, len(year_prefixes) + whole_word_count + MIN_SUBWORD_CAPACITY)
    max_size -= max_size % VOCABULARY_SIZE_MULTIPLE
    return _build_tokenizer(tokens[:max_size], year_prefixes)


def _select_vocabulary_size(pretoken_count: int) -> int:
    if pretoken_count < 5_000_000:
        return 8192
    if pretoken_count < 100_000_000:
        return 16384
    return 32768


def _learn_subwords(whole_words: list[str], rare_words: list[str], capacity: int) -> list[str]:
    """Return an alphabet and subwords of `rare_words`, in the order in which they were learned."""
    character_counts = Counter("".join(whole_words + rare_words))
    # A character takes two tokens, so the alphabet fills at most half of `capacity`.
    alphabet = [character for character, _ in character_counts.most_common(capacity // 4)]
    trainer = trainers.WordPieceTrainer(
        # The surplus replaces subwords that duplicate a whole word.
        vocab_size=capacity + len(whole_words) // 4,
        min_frequency=MIN_MERGE_FREQUENCY,
        # Fixed ids for the alphabet make the trainer break ties the same way on every run.
        special_tokens=[*alphabet, *(f"##{character}" for character in alphabet)],
        show_progress=False,
    )
    subword_tokenizer = Tokenizer(models.WordPiece())
    subword_tokenizer.train_from_iterator(filter(set(alphabet).issuperset, rare_words), trainer)
    subword_ids = subword_tokenizer.get_vocab()
    return sorted(subword_ids, key=subword_ids.__getitem__)


def _build_tokenizer(tokens: list[str], year_prefixes: list[str]) -> Tokenizer:
    model = models.WordPiece(
        {token: token_id for token_id, token in enumerate(tokens)},
        unk_token=SPECIAL_TOKENS[UNK_ID],
        max_input_chars_per_word=MAX_WORD_CHARACTERS,
    )
    tokenizer = Tokenizer(model)
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(WORD_PATTERN), "removed", invert=True)
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", SEP_ID), ("[CLS]", CLS_ID))
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.add_special_tokens(list(SPECIAL_TOKENS))
    tokenizer.add_tokens([AddedToken(prefix, normalized=False) for prefix in year_prefixes])
    return tokenizer
