"""OCR correction and deduplication. `cleaner.py` applies the steps in order."""
