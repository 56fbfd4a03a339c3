"""Grounding: self-distillation of a term's occurrence embeddings into its prompts.

The teacher is the pretrained model, on masked occurrences. The student is a copy of it, which
learns to embed the prompt `YEAR: n | term` as the teacher embeds the occurrences around year n.
"""
