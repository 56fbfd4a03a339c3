"""Static embeddings: one vector per word and period, from word2vec or co-occurrence counts."""
