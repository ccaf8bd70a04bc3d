"""treefold/torch/_private.py holds all that the plugin takes from torch's private modules."""

import ast
import re
from pathlib import Path

import pytest
import torch

from treefold.torch import _private

# The plugin's own switch, a function of Python's, and the name of an aten operator.
NOT_PRIVATE_TO_TORCH = {"_switch", "_current_frames", "_softmax"}


@pytest.mark.parametrize("name", _private.NAMES)
def test_this_torch_has_the_name(name):
    assert getattr(_private, name) is not None


def private_names_in(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self":
            if re.match(r"_(?!_|replace$)", node.attr) and node.attr not in NOT_PRIVATE_TO_TORCH:
                yield ast.unparse(node)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            paths = (
                f"{getattr(node, 'module', '')}.{alias.name}".strip(".") for alias in node.names
            )
            yield from (path for path in paths if re.match(r"torch\b.*\._", path))


def test_no_other_module_has_one():
    here = Path(_private.__file__)
    assert "torch._ops.OpOverload" in set(private_names_in(here.read_text()))
    others = [path for path in here.parent.rglob("*.py") if path != here]
    assert len(others) > 20
    assert [name for path in others for name in private_names_in(path.read_text())] == []


def test_a_missing_name_is_named(monkeypatch):
    monkeypatch.delitem(vars(_private), "parse_schema", raising=False)
    monkeypatch.delattr(torch._C, "parse_schema")
    with pytest.raises(AttributeError, match=r"needs torch._C.parse_schema, which torch 2.* lacks"):
        _private.parse_schema("f() -> ()")
