import subprocess
import sys

import pytest

from yearbert import YearbertError
from yearbert.embeddings.registry import parse_method_name, parse_method_names


def test_listing_methods_imports_no_numerical_library():
    script = (
        "import sys\n"
        "from yearbert.embeddings.registry import METHODS\n"
        "titles = [method.title for method in METHODS.values()]\n"
        "print(*sys.modules)"
    )
    module_names = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "yearbert.embeddings.registry" in module_names
    assert module_names.isdisjoint({"numba", "numpy", "pandas", "scipy", "sklearn", "torch"})


def test_names_are_normalized_and_groups_are_expanded():
    assert parse_method_names([" Tagged_SVD", "tagged-svd", "ppmi"]) == ["tagged-svd", "ppmi"]
    static_names = parse_method_names("static")
    assert len(static_names) == 10
    assert parse_method_names("all") == ["yearbert", "passages", "original", *static_names]


@pytest.mark.parametrize(
    ("name", "message"), [("glove", "no method 'glove'"), ("static", "Name one")]
)
def test_unknown_name_or_group_is_not_a_single_method(name, message):
    with pytest.raises(YearbertError, match=message):
        parse_method_name(name)
