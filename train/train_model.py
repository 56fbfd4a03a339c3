"""Train a study's model, and compare its held-out loss with that of a unigram model.

python train/train_model.py STUDY MINUTES
"""

import sys

from yearbert import Study

SIZE = None  # "tiny", "mini" or "base". None selects one for the time budget and the device.
SEED = 0

study_path, minutes = sys.argv[1:]
study = Study(study_path)
study.train(float(minutes), size=SIZE, seed=SEED)

model_info = study.info()["model"]
print(f"Held-out loss: {model_info['held_out_loss']:.2f}")
print(f"Unigram loss: {model_info['frequency_loss']:.2f}")
print(f"Grounded terms: {model_info['grounded_terms']:,}")
print(f"Model directory: {model_info['path']}")
