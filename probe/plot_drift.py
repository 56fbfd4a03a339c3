"""Plot the drift of some terms, and save the figure with its data.

python probe/plot_drift.py STUDY FIGURE.png TERM...
"""

import sys

from yearbert import Study

METHODS = ["yearbert", "sgns"]
REFERENCE_YEAR = None  # None measures the distance from the undated embedding.

study_path, figure_path, *terms = sys.argv[1:]
result = Study(study_path).drift(terms, methods=METHODS, reference=REFERENCE_YEAR)

max_distances = result.table.groupby(["term", "method"])["distance"].max()
print(max_distances)
for note in result.notes:
    print(note)
result.save(figure_path)
