"""Write a study's `model/` directory."""

from yearbert.errors import YearbertError
from yearbert.modeling.io import save_model
from yearbert.modeling.occurrence_store import QuantizedEmbeddingStore
from yearbert.storage import schema
from yearbert.storage.atomic import write_directory_atomically
from yearbert.storage.records import ModelManifest, write_settings
from yearbert.storage.store import StudyStore
from yearbert.training.context import TrainingContext
from yearbert.training.pretraining_stage import PretrainedModel
from yearbert.training.stages import EvaluatedModel, ProjectedOccurrences


def find_usable_model(store: StudyStore) -> ModelManifest | None:
    """Return the study's model, if it is intact and was trained on the current corpus."""
    try:
        return store.require_model()
    except YearbertError:
        return None


def write_model(
    context: TrainingContext,
    pretrained: PretrainedModel,
    projected: ProjectedOccurrences,
    evaluated: EvaluatedModel,
) -> ModelManifest:
    """Replace the study's model atomically.

    Args:
        context: The run.
        pretrained: Saved in a subdirectory. Queries encode occurrences with it.
        projected: The occurrence space, and the vectors that queries can reuse.
        evaluated: Saved at the top level. Queries embed prompts with it.
    """
    tokenizer = context.corpus.tokenizer
    occurrences = projected.occurrences
    settings = context.collect_settings(pretrained.model_config, pretrained.lr_scale)
    with write_directory_atomically(context.store.model_directory) as directory:
        save_model(pretrained.model, tokenizer, directory / schema.PRETRAINED_DIRECTORY)
        projected.space.save(directory)
        QuantizedEmbeddingStore.from_vectors(occurrences.spans, occurrences.vectors).save(directory)
        save_model(evaluated.model, tokenizer, directory)
        write_settings(directory, settings)
        manifest = _create_manifest(context, pretrained, evaluated)
        manifest.write(directory)
    return manifest


def _create_manifest(
    context: TrainingContext, pretrained: PretrainedModel, evaluated: EvaluatedModel
) -> ModelManifest:
    checkpoint = pretrained.manifest
    return ModelManifest(
        fingerprint=checkpoint.fingerprint,
        size=checkpoint.size,
        seed=checkpoint.seed,
        tokens_seen=checkpoint.tokens_seen,
        base_model=checkpoint.base_model,
        parameter_count=sum(parameter.numel() for parameter in evaluated.model.parameters()),
        device_description=str(pretrained.device_config),
        training_seconds=context.budget.elapsed_seconds,
        held_out_loss=evaluated.losses.dated,
        undated_loss=evaluated.losses.undated,
        unigram_loss=evaluated.unigram_loss,
        grounded_terms=evaluated.grounded_terms,
    )
