"""Words, terms, periods and prompts. Nothing here depends on a corpus."""
