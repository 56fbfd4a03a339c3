"""Train a study's model. `pipeline.py` lists the stages, and `config.py` their hyperparameters."""
