"""Save and load the state of an unfinished run."""

import json
import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from safetensors.torch import load, save_file
from tokenizers import Tokenizer

from yearbert.errors import DamagedFileError
from yearbert.modeling.io import load_model, save_model
from yearbert.storage import schema
from yearbert.storage.atomic import write_directory_atomically
from yearbert.storage.integrity import report_damage
from yearbert.storage.records import CheckpointManifest, write_settings
from yearbert.storage.store import StudyStore
from yearbert.training.state import PretrainingPhase, TrainingProgress, TrainingState

logger = logging.getLogger(__name__)


def save_checkpoint(
    store: StudyStore, state: TrainingState, tokenizer: Tokenizer, settings: Mapping[str, Any]
) -> None:
    """Write `state` atomically. The previous checkpoint is kept, in case this one gets damaged."""
    progress_document = {
        schema.PROGRESS_KEY: schema.encode_fields(state.progress, schema.TRAINING_PROGRESS_KEYS),
        schema.BUDGET_SECONDS_KEY: state.budget_seconds,
        schema.ELAPSED_SECONDS_KEY: state.elapsed_seconds,
    }
    with write_directory_atomically(store.checkpoint_directory, keep_previous=True) as directory:
        save_model(state.model, tokenizer, directory)
        save_file(state.optimizer_state, directory / schema.OPTIMIZER_FILE)
        progress_path = directory / schema.PROGRESS_FILE
        progress_path.write_text(json.dumps(progress_document), encoding="utf-8")
        write_settings(directory, settings)
        state.manifest.write(directory)


def load_latest_checkpoint(store: StudyStore, run: CheckpointManifest) -> TrainingState | None:
    """Return the newest intact checkpoint of the run that `run` describes, if there is one."""
    for directory, manifest in store.list_checkpoints():
        # The previous checkpoint may be that of another run, which this one overwrote.
        if replace(manifest, tokens_seen=run.tokens_seen) != run:
            continue
        try:
            return _load_checkpoint(store.verify_directory(directory), manifest)
        except DamagedFileError:
            logger.warning("The checkpoint %s is damaged, and is skipped.", directory)
    return None


def _load_checkpoint(directory: Path, manifest: CheckpointManifest) -> TrainingState:
    state = TrainingState(manifest, load_model(directory))
    progress_path = directory / schema.PROGRESS_FILE
    optimizer_path = directory / schema.OPTIMIZER_FILE
    # A checkpoint may hold weights alone.
    if not progress_path.exists():
        return state
    with report_damage(directory):
        document = json.loads(progress_path.read_bytes())
        fields = schema.decode_fields(document[schema.PROGRESS_KEY], schema.TRAINING_PROGRESS_KEYS)
        progress = TrainingProgress(**fields)
        state.progress = replace(progress, phase=PretrainingPhase(progress.phase))
        state.budget_seconds = document.get(schema.BUDGET_SECONDS_KEY)
        state.elapsed_seconds = document.get(schema.ELAPSED_SECONDS_KEY, 0.0)
        if optimizer_path.exists():
            # `load_file` would memory-map it, and Windows cannot replace a file that is mapped.
            state.optimizer_state = load(optimizer_path.read_bytes())
    return state
