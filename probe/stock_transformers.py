"""Measure a term's drift with stock transformers. yearbert need not be installed.

python probe/stock_transformers.py STUDY/model TERM YEAR...
"""

import json
import sys
from pathlib import Path

import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer

model_directory, term, *years = sys.argv[1:]
manifest = json.loads(Path(model_directory, "yearbert.json").read_bytes())
if term.lower() not in manifest["grounded"]:
    sys.exit(f"'{term}' was not grounded, so its prompts do not show change. Use `yearbert drift`.")

tokenizer = AutoTokenizer.from_pretrained(model_directory)
encoder = AutoModelForMaskedLM.from_pretrained(model_directory).base_model
subword_count = len(tokenizer.tokenize(term))


@torch.no_grad()
def embed_prompt(prompt: str) -> torch.Tensor:
    """Return the mean last hidden state over the term's subwords, which end just before [SEP]."""
    inputs = tokenizer(prompt, return_tensors="pt")
    hidden_states = encoder(**inputs).last_hidden_state[0]  # (tokens, hidden_size)
    return hidden_states[-1 - subword_count : -1].mean(dim=0)


undated_embedding = embed_prompt(term)
for year in years:
    dated_embedding = embed_prompt(f"YEAR: {year} | {term}")
    distance = 1 - torch.cosine_similarity(undated_embedding, dated_embedding, dim=0)
    print(year, f"{distance:.4f}")
