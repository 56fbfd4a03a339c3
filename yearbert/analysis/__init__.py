"""One module for each command, with its `compute_*` function and its typed result.

`context`, `provenance` and `result` hold what all commands share. The other modules are steps:

- Of `drift`: `curves`, `change_point`, `versus` and `agreement`.
- Of `drift` and `changes`: `significance`. Of `changes`: `confounding` and `term_lists`.
- Of `frequency` and `atlas`: `frequency_trends` and `trend_neighbours`. Of `laws`: `polysemy`.
- Of `construction`: `tagging`, `filler_map` and `productivity`.
- Of several: `vocabulary`, `vocabulary_method`, `ocr_noise` and `projection`.
"""
