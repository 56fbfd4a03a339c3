import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import ortho_group

from yearbert import Study, YearbertError
from yearbert.errors import DamagedFileError
from yearbert.storage import schema

DECADES = [1850, 1900, 1940]
WORDS = ["wire", "radio", "horse", *map(str, range(200))]
DIMENSION_COUNT = 20


def write_histwords(directory, wire_changes=True):
    """Write randomly rotated copies of one space. "radio" is absent from the first decade."""
    directory.mkdir()
    base_vectors = np.random.default_rng(0).normal(size=(len(WORDS), DIMENSION_COUNT))
    for decade in DECADES:
        vectors = base_vectors.copy()
        if decade == DECADES[0]:
            vectors[WORDS.index("radio")] = 0
        elif wire_changes:
            vectors[WORDS.index("wire")] = base_vectors[5]
        rotation = ortho_group.rvs(DIMENSION_COUNT, random_state=decade)
        np.save(directory / f"{decade}-w.npy", vectors @ rotation)
        (directory / f"{decade}-vocab.pkl").write_bytes(pickle.dumps(WORDS, protocol=2))
    return directory


def truncate_file(path, fraction=0.5):
    data = path.read_bytes()
    path.write_bytes(data[: int(fraction * len(data))])


def remove_checksums(study):
    (study.path / schema.HISTWORDS_DIRECTORY / schema.CHECKSUMS_FILE).unlink()


def measure_wire_drift(study):
    return study.drift("wire", methods="histwords", reference=1940).table["distance"].max()


@pytest.fixture
def histwords_directory(tmp_path):
    return write_histwords(tmp_path / "published")


def test_decades_are_aligned_and_absent_words_are_nan(untrained_study, histwords_directory):
    assert untrained_study.import_histwords(histwords_directory) == DECADES
    drift = untrained_study.drift("wire", "radio", "horse", methods="histwords", reference=1940)
    curves = drift.table.pivot_table("distance", "year", "term")
    assert curves["horse"].max() < 0.01
    assert (curves["wire"] > 0.3).tolist() == [True, False, False]
    assert curves["radio"].isna().tolist() == [True, False, False]


def test_imported_vectors_have_no_p_value(untrained_study, histwords_directory, tmp_path):
    untrained_study.import_histwords(histwords_directory)
    pairs_path = tmp_path / "pairs.csv"
    pairs_path.write_text("term,other,direction\nwire,horse,towards\n")
    pairs = untrained_study.evaluate_pairs(pairs_path, methods="histwords").table
    assert pairs[["rise", "p"]].isna().to_numpy().tolist() == [[False, True]]


def test_missing_import_names_the_command(untrained_study):
    with pytest.raises(YearbertError, match="yearbert import"):
        measure_wire_drift(untrained_study)


@pytest.mark.parametrize("has_checksums", [True, False])
def test_new_import_invalidates_cached_results(untrained_study, tmp_path, has_checksums):
    distances = []
    for wire_changes in (True, False):
        directory = write_histwords(tmp_path / f"published-{wire_changes}", wire_changes)
        Study(untrained_study.path).import_histwords(directory)
        if not has_checksums:
            remove_checksums(untrained_study)
        distances.append(measure_wire_drift(untrained_study))
    assert distances[0] > 0.3
    assert distances[1] < 0.01


def test_pickle_with_a_callable_is_refused(untrained_study, histwords_directory, tmp_path):
    marker_path = tmp_path / "executed"

    class OpensFile:
        def __reduce__(self):
            return open, (str(marker_path), "w")

    (histwords_directory / "1850-vocab.pkl").write_bytes(pickle.dumps([OpensFile()]))
    with pytest.raises(YearbertError, match="was not run"):
        untrained_study.import_histwords(histwords_directory)
    assert not marker_path.exists()


@pytest.mark.parametrize("file_name", ["1900-vocab.pkl", "1900-w.npy"])
def test_truncated_or_corrupt_input_file_is_named(untrained_study, histwords_directory, file_name):
    path = histwords_directory / file_name
    data = path.read_bytes()
    truncated = [data[:size] for size in (0, 1, 9, 40, len(data) // 2, len(data) - 1)]
    corrupt = [bytes(len(data)), data[:12] + b"(" * 20 + data[32:], b"<html>Not Found</html>"]
    for damaged_data in [*truncated, *corrupt]:
        path.write_bytes(damaged_data)
        with pytest.raises(YearbertError, match=f"{file_name} is truncated.*Download it again"):
            untrained_study.import_histwords(histwords_directory)
    assert not (untrained_study.path / schema.HISTWORDS_DIRECTORY).exists()


@pytest.mark.parametrize("archive_format", ["zip", "gztar"])
def test_truncated_archive_keeps_the_previous_import(
    untrained_study, histwords_directory, tmp_path, archive_format
):
    archive = Path(shutil.make_archive(tmp_path / "sgns", archive_format, histwords_directory))
    assert untrained_study.import_histwords(archive) == DECADES
    truncate_file(archive)
    with pytest.raises(YearbertError, match=f"{archive.name} is truncated or damaged"):
        untrained_study.import_histwords(archive)
    assert measure_wire_drift(untrained_study) > 0.3


def test_decade_without_its_vectors_is_reported(untrained_study, histwords_directory):
    (histwords_directory / "1900-w.npy").unlink()
    with pytest.raises(YearbertError, match=r"lacks the other file for 1900-vocab\.pkl"):
        untrained_study.import_histwords(histwords_directory)


@pytest.mark.parametrize("has_checksums", [True, False])
@pytest.mark.parametrize("file_name", ["words.txt", "1900.safetensors"])
def test_truncated_stored_file_is_reported_despite_a_cached_result(
    untrained_study, histwords_directory, file_name, has_checksums
):
    untrained_study.import_histwords(histwords_directory)
    if not has_checksums:
        remove_checksums(untrained_study)
    measure_wire_drift(untrained_study)
    truncate_file(untrained_study.path / schema.HISTWORDS_DIRECTORY / file_name)
    with pytest.raises(DamagedFileError, match=f"{file_name} is damaged.*import the vectors again"):
        measure_wire_drift(untrained_study)
