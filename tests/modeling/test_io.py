"""Saving and loading models."""

from concurrent.futures import ThreadPoolExecutor

from transformers import AutoModelForMaskedLM
from transformers.utils import logging as transformers_logging

from tests.synthetic import save_toy_encoder
from yearbert.modeling.io import load_model, load_pretrained_encoder, save_model


def test_concurrent_loads_each_give_a_complete_model(trained_study):
    directory = trained_study.path / "model" / "pretrained"
    with ThreadPoolExecutor(4) as pool:
        for model in pool.map(load_model, [directory] * 12):
            assert model.decoder.weight is model.get_input_embeddings().weight
            assert not any(parameter.is_meta for parameter in model.parameters())
            assert not model.training


def test_progress_bars_are_suppressed_only_while_loading_and_saving(
    toy_corpus, tmp_path, capsys, monkeypatch
):
    # A command-line test in this process may have disabled them.
    monkeypatch.setattr(transformers_logging, "_tqdm_active", True)
    source = save_toy_encoder("bert", tmp_path / "source")
    verbosity = transformers_logging.get_verbosity()
    capsys.readouterr()

    model, _ = load_pretrained_encoder(source)
    save_model(model, toy_corpus.tokenizer, tmp_path / "saved")
    load_model(tmp_path / "saved")
    assert capsys.readouterr().err == ""

    AutoModelForMaskedLM.from_pretrained(source)
    assert "100%" in capsys.readouterr().err
    assert transformers_logging.get_verbosity() == verbosity
