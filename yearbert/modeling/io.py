"""Save and load models in the transformers format. Loading never runs a model's code."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModelForMaskedLM, AutoTokenizer, PreTrainedTokenizerFast
from transformers.utils import logging as transformers_logging

from yearbert.corpus.corpus import CLS_ID, MASK_ID, PAD_ID, SEP_ID, SPECIAL_TOKENS, UNK_ID
from yearbert.errors import YearbertError
from yearbert.modeling.architectures import MLM_HEADS, MaskedLM, get_max_sequence_length
from yearbert.storage.integrity import report_damage

# transformers patches torch for all threads while it loads, and its logging settings are global.
_TRANSFORMERS_LOCK = threading.RLock()


def save_model(model: MaskedLM, tokenizer: Tokenizer, directory: Path) -> None:
    """Write `model` and `tokenizer` so that `from_pretrained(directory)` loads them.

    Raises:
        OSError: The tokenizer cannot be written.
    """
    wrapped_tokenizer = wrap_tokenizer(tokenizer, get_max_sequence_length(model))
    with _suppress_progress_bars():
        model.save_pretrained(directory)
    try:
        wrapped_tokenizer.save_pretrained(directory)
    except Exception as error:  # tokenizers reports a full disk with no narrower class.
        raise OSError(error) from error


def load_model(directory: Path) -> MaskedLM:
    """Load one of a study's models on the CPU, in float32 and in eval mode.

    Raises:
        DamagedFileError: A file is missing or cannot be parsed.
    """
    with report_damage(directory):
        return _load_masked_lm(directory, local_files_only=True, use_safetensors=True)


def load_pretrained_encoder(name_or_path: str) -> tuple[MaskedLM, Any]:
    """Load any supported encoder, in eval mode, and its transformers tokenizer.

    Args:
        name_or_path: A name on the Hugging Face hub, or a directory.

    Raises:
        YearbertError: The model cannot be loaded, has an unsupported architecture, or lacks a
            tokenizer.
    """
    try:
        # transformers would warn about the weights of every head that is not loaded.
        with _suppress_warnings():
            _check_architecture(name_or_path)
            model = _load_masked_lm(name_or_path)
            tokenizer = AutoTokenizer.from_pretrained(name_or_path, trust_remote_code=False)
    except (OSError, ValueError, SafetensorError) as error:
        reason = str(error).partition("\n")[0]
        raise YearbertError(
            f"Could not load '{name_or_path}': {reason} Name a model's directory, or a model on "
            "the Hugging Face hub such as distilbert/distilbert-base-uncased."
        ) from None
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise YearbertError(
            f"{name_or_path} has no tokenizer. Save the model's tokenizer beside it."
        )
    return model, tokenizer


def wrap_tokenizer(tokenizer: Tokenizer, max_length: int) -> PreTrainedTokenizerFast:
    """Wrap a corpus's `tokenizer` in the transformers interface."""
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        model_max_length=max_length,
        model_input_names=["input_ids", "attention_mask"],
        pad_token=SPECIAL_TOKENS[PAD_ID],
        unk_token=SPECIAL_TOKENS[UNK_ID],
        cls_token=SPECIAL_TOKENS[CLS_ID],
        sep_token=SPECIAL_TOKENS[SEP_ID],
        mask_token=SPECIAL_TOKENS[MASK_ID],
    )


def _check_architecture(name_or_path: str) -> None:
    model_type = AutoConfig.from_pretrained(name_or_path, trust_remote_code=False).model_type
    if model_type not in MLM_HEADS:
        choices = ", ".join(MLM_HEADS)
        raise YearbertError(f"{name_or_path} is a {model_type} model. Choose one of: {choices}.")


def _load_masked_lm(name_or_path: Path | str, **options: Any) -> MaskedLM:
    with _suppress_progress_bars():
        model = AutoModelForMaskedLM.from_pretrained(
            name_or_path,
            dtype="float32",
            attn_implementation="sdpa",
            trust_remote_code=False,
            **options,
        )
    # The weights are memory-mapped, and Windows cannot replace a file that is mapped.
    for parameter in model.parameters():
        parameter.data = parameter.data.clone()
    return model.eval()


@contextmanager
def _suppress_progress_bars() -> Iterator[None]:
    def create_disabled_bar(factory: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        return factory(*args, **kwargs | {"disable": True})

    with _TRANSFORMERS_LOCK:
        previous_hook = transformers_logging.set_tqdm_hook(create_disabled_bar)
        try:
            yield
        finally:
            transformers_logging.set_tqdm_hook(previous_hook)


@contextmanager
def _suppress_warnings() -> Iterator[None]:
    with _TRANSFORMERS_LOCK:
        previous_verbosity = transformers_logging.get_verbosity()
        transformers_logging.set_verbosity_error()
        try:
            yield
        finally:
            transformers_logging.set_verbosity(previous_verbosity)
