"""A synthetic corpus with one known change of meaning, and small random encoders.

"wire" is a farm word before 1900 and a news word from then on. "horse" and "iron road" are
stable. "radio" first occurs in 1930. There is no text from 1880 to 1884.
"""

from typing import NamedTuple

import numpy as np

from yearbert.corpus.documents import Document
from yearbert.text.words import pretokenize

YEARS = [year for year in range(1850, 1951) if not 1880 <= year <= 1884]
CHANGE_YEAR = 1900


class Topic(NamedTuple):
    subjects: str
    verbs: str
    objects: str
    locations: str


TOPICS = {
    "farm": Topic("farmer rancher", "mended tied", "fence rope horse", "barn field"),
    "news": Topic("editor reporter", "sent printed", "message letter notice", "office press"),
    "trade": Topic("merchant banker", "bought financed", "cargo canal iron_road", "market bank"),
    "law": Topic("judge lawyer", "signed argued", "verdict appeal statute", "court senate"),
    "church": Topic("priest bishop", "sang blessed", "hymn prayer psalm", "chapel abbey"),
}


def create_toy_documents(sentences_per_year=40, seed=0):
    """Return two documents for each of `YEARS`."""
    rng = np.random.default_rng(seed)
    documents = []
    for year in YEARS:
        for _ in range(2):
            sentences = [_sample_sentence(year, rng) for _ in range(sentences_per_year // 2)]
            documents.append(Document(" ".join(sentences), year))
    return documents


def _sample_sentence(year, rng):
    topic = list(TOPICS)[rng.integers(len(TOPICS))]
    subjects, verbs, objects, locations = (words.split() for words in TOPICS[topic])
    if topic == ("farm" if year < CHANGE_YEAR else "news"):
        objects.append("wire")
    if topic == "news" and year >= 1930:
        objects.append("radio")
    slots = (subjects, verbs, objects, locations)
    words = [candidates[rng.integers(len(candidates))] for candidates in slots]
    return "The {} {} the {} at the {}.".format(*words).replace("_", " ")


def save_toy_encoder(model_type, directory):
    """Save a small random encoder whose token ids differ from a study's. Returns its path."""
    # Imported on use, so that tests without a model do not wait for torch.
    import torch
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import AutoConfig, AutoModelForMaskedLM, PreTrainedTokenizerFast

    words = {word for document in create_toy_documents(4) for word in pretokenize(document.text)}
    special_tokens = {
        "cls_token": "<s>",
        "pad_token": "<pad>",
        "sep_token": "</s>",
        "unk_token": "<unk>",
        "mask_token": "<mask>",
    }
    tokens = [*special_tokens.values(), *sorted(words)]
    vocabulary = {token: token_id for token_id, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "<unk>"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("</s>", 2), ("<s>", 0))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special_tokens).save_pretrained(directory)

    config = AutoConfig.for_model(model_type)
    config.update({"vocab_size": len(vocabulary), "hidden_size": 64, "num_attention_heads": 2})
    config.update({"num_hidden_layers": 2, "intermediate_size": 128, "hidden_dim": 128})
    config.update({"pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2})
    if model_type == "modernbert":
        config.update({"layer_types": config.layer_types[:2], "cls_token_id": 0, "sep_token_id": 2})
    torch.manual_seed(0)
    AutoModelForMaskedLM.from_config(config).save_pretrained(directory)
    return str(directory)
