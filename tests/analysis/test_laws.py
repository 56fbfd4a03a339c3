import json

from yearbert import Study
from yearbert.demo import state_of_the_union


def test_permuted_dates_reproduce_the_frequency_artifact(run_cli, tmp_path):
    # Real text, because the toy words are too few, and too similar in frequency, to show a law.
    study = Study.prepare(list(state_of_the_union())[::4], tmp_path / "study")
    options = ["--method", "svd", "--json", "-o", tmp_path / "laws.png"]
    status, stdout, _ = run_cli("laws", study.path, *options)
    assert status == 0
    coefficients = {(fit["law"], fit["dates"]): fit["coefficient"] for fit in json.loads(stdout)}
    assert len(coefficients) == 4
    # Rare words have noisier vectors, and so appear to change even when nothing does.
    assert coefficients["conformity", "shuffled"] < 0
