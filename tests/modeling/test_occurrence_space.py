"""The occurrence space: removal of period effects, and its stored form."""

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

from yearbert.errors import DamagedFileError
from yearbert.modeling.device import DeviceConfig
from yearbert.modeling.occurrence_space import OccurrenceSpace
from yearbert.modeling.projection_head import OUTPUT_SIZE, ProjectionHead
from yearbert.modeling.yearly_curves import fit_yearly_curves
from yearbert.stats.linalg import compute_cosine_distance
from yearbert.storage import schema
from yearbert.text.timeline import Timeline
from yearbert.training.config import ContrastiveConfig
from yearbert.training.contrastive import train_projection_head

CPU = DeviceConfig(torch.device("cpu"), "no")
FIRST_YEAR = 1850
BIN_COUNT = 20
TIMELINE = Timeline(range(FIRST_YEAR, FIRST_YEAR + BIN_COUNT))
HIDDEN_SIZE = 32


def create_occurrences(rng, term_count=300, occurrence_count=60_000):
    """In the later half, every term moves by one shared offset, and term 0 changes meaning."""
    meanings = rng.normal(size=(term_count, HIDDEN_SIZE))
    shared_offset = 2 * rng.normal(size=HIDDEN_SIZE)
    term_ids = rng.integers(term_count, size=occurrence_count)
    bin_indexes = rng.integers(BIN_COUNT, size=occurrence_count)
    is_late = bin_indexes >= BIN_COUNT // 2
    meaning_ids = np.where(is_late & (term_ids == 0), 1, term_ids)
    noise = rng.normal(size=(occurrence_count, HIDDEN_SIZE))
    hidden_states = meanings[meaning_ids] + np.outer(is_late, shared_offset) + noise
    return hidden_states.astype(np.float16), term_ids, bin_indexes


def measure_change(space, hidden_states, bin_indexes):
    projected = space.project_states(hidden_states, bin_indexes, CPU)
    vectors = space.remove_period_bias(projected, bin_indexes)
    document_ids = np.arange(len(vectors))
    years = FIRST_YEAR + bin_indexes
    [(early, late)] = fit_yearly_curves(vectors, years, document_ids, TIMELINE, [1852, 1867])
    return compute_cosine_distance(early, late)


@pytest.mark.parametrize("head_step_count", [0, 60])
def test_offset_shared_by_all_terms_is_not_measured_as_change(head_step_count, tmp_path):
    rng = np.random.default_rng(0)
    hidden_states, term_ids, bin_indexes = create_occurrences(rng)
    torch.manual_seed(0)
    schedule = np.linspace(0, 1, head_step_count)
    head = train_projection_head(
        hidden_states, term_ids, bin_indexes, CPU, ContrastiveConfig(), schedule, rng
    )
    OccurrenceSpace.fit(hidden_states, term_ids, bin_indexes, TIMELINE, CPU, head).save(tmp_path)
    space = OccurrenceSpace.load(tmp_path)
    assert (space.projection_head is not None) == (head_step_count > 0)

    masks = (term_ids == term_id for term_id in range(50))
    changed_distance, *stable_distances = (
        measure_change(space, hidden_states[mask], bin_indexes[mask]) for mask in masks
    )
    assert changed_distance > 0.4
    assert max(stable_distances) < 0.03


@pytest.fixture
def saved_space(tmp_path):
    """A random space with a projection head, saved in `tmp_path`."""
    rng = np.random.default_rng(0)
    head = ProjectionHead(HIDDEN_SIZE)
    head.input_mean.fill_(0.5)
    head.input_scale.fill_(2)
    space = OccurrenceSpace(
        period_means=rng.normal(size=(BIN_COUNT, OUTPUT_SIZE)),
        projection=rng.normal(size=(OUTPUT_SIZE, 4)),
        period_bias_maps=rng.normal(size=(BIN_COUNT, 4, 4)),
        projection_head=head,
    )
    space.save(tmp_path)
    return space


def test_saved_space_projects_identically_and_ignores_unknown_keys(saved_space, tmp_path):
    path = tmp_path / schema.OCCURRENCE_SPACE_FILE
    save_file(load_file(path) | {"future_key": np.zeros(3)}, path)
    hidden_states, _, bin_indexes = create_occurrences(np.random.default_rng(1), 5, 50)

    actual = OccurrenceSpace.load(tmp_path).project_states(hidden_states, bin_indexes, CPU)

    expected = saved_space.project_states(hidden_states, bin_indexes, CPU)
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.usefixtures("saved_space")
@pytest.mark.parametrize("missing_key", ["centre", "bent.2.bias", "projection"])
def test_missing_array_is_reported_as_damage(missing_key, tmp_path):
    path = tmp_path / schema.OCCURRENCE_SPACE_FILE
    arrays = load_file(path)
    del arrays[missing_key]
    save_file(arrays, path)
    with pytest.raises(DamagedFileError, match=missing_key):
        OccurrenceSpace.load(tmp_path)
