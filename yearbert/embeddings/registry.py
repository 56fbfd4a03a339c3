"""The embedding methods by name, with their capabilities. A new method gets an entry here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from yearbert.embeddings.static import config as static_config
from yearbert.errors import YearbertError, format_option
lazy from yearbert.corpus.view import CorpusView
lazy from yearbert.embeddings.base import Embedder
lazy from yearbert.embeddings.contextual import ContextualEmbedder
lazy from yearbert.embeddings.prompt import GroundedPromptEmbedder, PretrainedPromptEmbedder
lazy from yearbert.embeddings.static import histwords, svd, word2vec_methods
lazy from yearbert.embeddings.static.dense import DenseEmbedder, FitFunction
lazy from yearbert.embeddings.static.sparse import SparseCountEmbedder
lazy from yearbert.storage.store import StudyStore

# A dataclass evaluates its annotations, but not these aliases, so the imports stay lazy.
type EmbedderFactory = Callable[[CorpusView], Embedder]
type DataKeyGetter = Callable[[StudyStore], object]


@dataclass(frozen=True)
class MethodEntry:
    """One embedding method. Callers read these fields, and never compare method names.

    Attributes:
        title: The method's name in figures.
        create_embedder: Opens the method on a view.
        get_data_key: Verifies the stored model or vectors that the method reads, and returns a
            value that changes when they are replaced. A method that is fitted on first use
            returns its config.
        needs_model: Whether the study must be trained.
        needs_running_text: Whether a corpus of ngrams is insufficient.
        is_standard: Whether the groups "all" and "static" include it.
        prefers_prompts: Whether it embeds grounded terms as prompts, and others from occurrences.
        is_imported: Whether its vectors were trained elsewhere, and so have no null distribution.
        measures_change: False if its distances are known not to reflect change of meaning.
        vocabulary_method: The name of the method that embeds a whole vocabulary on its behalf, if
            its prompts cover only some words.
    """

    title: str
    create_embedder: EmbedderFactory
    get_data_key: DataKeyGetter = lambda store: None
    needs_model: bool = False
    needs_running_text: bool = False
    is_standard: bool = True
    prefers_prompts: bool = False
    is_imported: bool = False
    measures_change: bool = True
    vocabulary_method: str | None = None


def _require_model(store: StudyStore) -> object:
    return store.require_model()


def _define_dense_method[Config](
    title: str,
    import_fit_function: Callable[[], FitFunction[Config]],
    config: Config,
    needs_running_text: bool = False,
) -> MethodEntry:
    return MethodEntry(
        title,
        lambda view: DenseEmbedder(view, title, import_fit_function(), config),
        get_data_key=lambda store: config,
        needs_running_text=needs_running_text,
    )


def _define_sparse_method(title: str, measure_name: str, is_standard: bool = False) -> MethodEntry:
    return MethodEntry(
        title, lambda view: SparseCountEmbedder(view, measure_name), is_standard=is_standard
    )


# Each factory is a lambda, so that only the method in use is imported.
METHODS: dict[str, MethodEntry] = {
    "yearbert": MethodEntry(
        "yearbert",
        lambda view: GroundedPromptEmbedder(view),
        get_data_key=_require_model,
        needs_model=True,
        needs_running_text=True,
        prefers_prompts=True,
        vocabulary_method="passages",
    ),
    "passages": MethodEntry(
        "Masked passages",
        lambda view: ContextualEmbedder(view),
        get_data_key=_require_model,
        needs_model=True,
        needs_running_text=True,
    ),
    "original": MethodEntry(
        "Original recipe (unvalidated)",
        lambda view: PretrainedPromptEmbedder(view),
        get_data_key=_require_model,
        needs_model=True,
        needs_running_text=True,
        measures_change=False,
    ),
    "sgns": _define_dense_method(
        "SGNS + Procrustes",
        lambda: word2vec_methods.train_independent,
        static_config.INDEPENDENT_SGNS,
    ),
    "cbow": _define_dense_method(
        "CBOW + Procrustes", lambda: word2vec_methods.train_independent, static_config.CBOW
    ),
    "incremental": _define_dense_method(
        "Incremental SGNS", lambda: word2vec_methods.train_incremental, static_config.SHARED_SGNS
    ),
    "structured": _define_dense_method(
        "Structured SGNS", lambda: word2vec_methods.train_incremental, static_config.STRUCTURED_SGNS
    ),
    "tagged-sgns": _define_dense_method(
        "Tagged SGNS",
        lambda: word2vec_methods.train_temporal_referencing,
        static_config.SHARED_SGNS,
    ),
    "sentence": _define_dense_method(
        "Whole sentence",
        lambda: word2vec_methods.train_temporal_referencing,
        static_config.CLAUSE_CBOW,
        needs_running_text=True,
    ),
    "svd": _define_dense_method(
        "SVD + Procrustes", lambda: svd.fit_independent_svd, static_config.INDEPENDENT_SVD
    ),
    "tagged-svd": _define_dense_method(
        "Tagged SVD", lambda: svd.fit_stacked_svd, static_config.STACKED_SVD
    ),
    "deep-context": _define_dense_method(
        "Deep context", lambda: svd.fit_second_order_svd, static_config.SECOND_ORDER_SVD
    ),
    "ppmi": _define_sparse_method("PPMI", "ppmi", is_standard=True),
    "ppmi-raw": _define_sparse_method("Raw counts", "raw"),
    "ppmi-dice": _define_sparse_method("Dice", "dice"),
    "ppmi-llr": _define_sparse_method("Log-likelihood", "llr"),
    "ppmi-mi": _define_sparse_method("Local MI", "mi"),
    "ppmi-pmi": _define_sparse_method("PMI", "pmi"),
    "histwords": MethodEntry(
        "HistWords",
        lambda view: histwords.HistWordsEmbedder(view),
        get_data_key=lambda store: histwords.get_import_key(store),
        is_standard=False,
        is_imported=True,
    ),
}


def parse_method_names(names: str | Sequence[str]) -> list[str]:
    """Normalize and deduplicate method names, and expand the groups "all" and "static".

    Raises:
        YearbertError: A name is unknown.
    """
    standard_names = [name for name, method in METHODS.items() if method.is_standard]
    groups = {
        "all": standard_names,
        "static": [name for name in standard_names if not METHODS[name].needs_model],
    }
    method_names = []
    for typed_name in [names] if isinstance(names, str) else names:
        name = typed_name.strip().lower().replace("_", "-")
        if name not in METHODS and name not in groups:
            raise YearbertError(f"There is no method '{name}'. Choose from: {', '.join(METHODS)}.")
        method_names += groups.get(name, [name])
    return list(dict.fromkeys(method_names))


def parse_method_name(name: str) -> str:
    """Normalize the name of a single method.

    Raises:
        YearbertError: `name` is unknown, or names a group.
    """
    method_names = parse_method_names(name)
    if len(method_names) > 1:
        example = format_option("method", method_names[0])
        raise YearbertError(
            f"'{name}' names {len(method_names)} methods. Name one, as in {example}."
        )
    return method_names[0]


def needs_model(method_names: Sequence[str]) -> bool:
    """Whether any of `method_names` needs a trained model."""
    return any(METHODS[name].needs_model for name in method_names)
