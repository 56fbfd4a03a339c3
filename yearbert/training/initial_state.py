"""Choose what pretraining starts from: a checkpoint, the study's model, or a new model."""

import logging

import numpy as np
import torch

from yearbert.errors import YearbertError, format_option
from yearbert.modeling.config import MODEL_CONFIGS, ModelConfig, select_model_size
from yearbert.modeling.device import DeviceConfig
from yearbert.modeling.io import load_model
from yearbert.storage import schema
from yearbert.storage.records import CheckpointManifest
from yearbert.storage.store import StudyStore
from yearbert.training.checkpoint import load_latest_checkpoint
from yearbert.training.config import TrainConfig
from yearbert.training.context import TrainingContext
from yearbert.training.initialization import create_model
from yearbert.training.pretraining import compute_batch_tokens
from yearbert.training.state import PretrainingPhase, TrainingProgress, TrainingState
from yearbert.training.vocabulary_transfer import extend_vocabulary, init_from_pretrained

logger = logging.getLogger(__name__)

# The size that a manifest records for a model that started from `TrainConfig.base_model`.
PRETRAINED_SIZE = "pretrained"


def load_initial_state(context: TrainingContext, device_config: DeviceConfig) -> TrainingState:
    """Return the state to train from.

    Raises:
        YearbertError: The options conflict with the study's model or its interrupted run.
    """
    store = context.store
    config = context.config
    state = _resume_interrupted_run(store, config)
    if state:
        tokens_seen = f"{state.manifest.tokens_seen:,}"
        logger.info("Resuming a run that had read %s tokens.", tokens_seen)
        return state
    # With `overwrite` the study's model is never read, so damage to it cannot block the run.
    if not config.overwrite:
        has_stale_model = store.find_stale_model() is not None
        if config.more or (has_stale_model and not config.requests_new_model):
            return _continue_finished_model(context)
        if has_stale_model or store.find_model():
            store.verify_directory(store.model_directory)
            raise YearbertError(
                f"{store.path} already has a trained model. Pass {format_option('more', True)} to "
                f"train it further, or {format_option('overwrite', True)} to replace it."
            )
    return _create_new_state(context, device_config)


def _resume_interrupted_run(store: StudyStore, config: TrainConfig) -> TrainingState | None:
    manifest = store.find_checkpoint()
    if manifest is None:
        return None
    if not _matches_checkpoint(config, manifest):
        if config.overwrite:
            return None
        raise _create_mismatch_error(store, manifest)

    state = load_latest_checkpoint(store, manifest)
    if state is None:
        return None
    # A run that continues the model must not be mistaken for one that replaces it, or vice versa.
    if config.overwrite and state.continues_finished_model:
        return None
    if config.more and not state.continues_finished_model and store.find_model():
        directories = " and ".join(str(directory) for directory, _ in store.list_checkpoints())
        raise YearbertError(
            f"{store.path} holds an interrupted run that will replace its model. Leave out "
            f"{format_option('more')} to finish that run, or delete {directories} to keep the "
            "model."
        )
    return state


def _matches_checkpoint(config: TrainConfig, manifest: CheckpointManifest) -> bool:
    return (
        config.size in (None, manifest.size)
        and config.base_model in (None, manifest.base_model)
        and config.seed == manifest.seed
    )


def _create_mismatch_error(store: StudyStore, manifest: CheckpointManifest) -> YearbertError:
    if manifest.base_model:
        model_option = format_option("from_model", manifest.base_model)
    else:
        model_option = format_option("size", manifest.size)
    return YearbertError(
        f"{store.path} holds an interrupted run. Pass {model_option} "
        f"{format_option('seed', manifest.seed)} to resume it, or "
        f"{format_option('overwrite', True)} to discard it."
    )


def _continue_finished_model(context: TrainingContext) -> TrainingState:
    """Start from the study's pretrained weights, on the current vocabulary."""
    store = context.store
    stale_manifest = store.find_stale_model()
    old_manifest = stale_manifest or store.require_model()
    directory = store.verify_directory(store.model_directory) / schema.PRETRAINED_DIRECTORY
    if stale_manifest:
        model = extend_vocabulary(directory, context.corpus)
    else:
        model = load_model(directory)
    tokens_seen = old_manifest.tokens_seen
    manifest = _create_manifest(context, old_manifest.size, old_manifest.base_model, tokens_seen)
    progress = TrainingProgress(PretrainingPhase.WHOLE_MODEL, data_seed=tokens_seen)
    return TrainingState(manifest, model, progress)


def _create_new_state(context: TrainingContext, device_config: DeviceConfig) -> TrainingState:
    config = context.config
    torch.manual_seed(config.seed)
    if config.base_model:
        model = init_from_pretrained(config.base_model, context.dataset, device_config)
        manifest = _create_manifest(context, PRETRAINED_SIZE, config.base_model)
        return TrainingState(manifest, model, TrainingProgress(PretrainingPhase.WHOLE_MODEL))
    size = config.size or _select_size(context, device_config)
    rng = np.random.default_rng(config.seed)
    model = create_model(context.dataset, MODEL_CONFIGS[size], rng, device_config.device)
    return TrainingState(_create_manifest(context, size), model, TrainingProgress())


def _select_size(context: TrainingContext, device_config: DeviceConfig) -> str:
    config = context.config
    corpus = context.corpus

    def estimate_training_tokens(model_config: ModelConfig) -> float:
        if not config.steps:
            return context.budget.seconds * model_config.estimate_training_throughput(device_config)
        batch_tokens = compute_batch_tokens(corpus, device_config, model_config, config.pretraining)
        return config.steps * batch_tokens

    return select_model_size(estimate_training_tokens, len(corpus.token_ids))


def _create_manifest(
    context: TrainingContext, size: str, base_model: str | None = None, tokens_seen: int = 0
) -> CheckpointManifest:
    return CheckpointManifest(
        fingerprint=context.store.corpus_manifest.fingerprint,
        size=size,
        seed=context.config.seed,
        tokens_seen=tokens_seen,
        base_model=base_model,
    )
