"""Imports between packages point one way, in the order of the table in docs/architecture.md."""

import ast
import re
import tomllib
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs/architecture.md").read_text(encoding="utf-8"), re.MULTILINE)
PACKAGES = sorted(path.parent.name for path in ROOT.glob("cachelint/*/__init__.py"))


def imported_layers(source, package):
    """Also those in functions, under TYPE_CHECKING, or named in the text that `import_module` is given."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), f"cachelint.{package}")
            names += [f"{module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
            names += re.findall(r"cachelint\.\w+", ast.unparse(node))
    return {name.split(".")[1] for name in names if name.startswith("cachelint.")} & set(LAYERS)


def test_every_package_has_a_layer_and_is_shipped():
    shipped = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]["packages"]
    assert sorted(LAYERS) == sorted([*PACKAGES, "rules"])
    assert sorted(shipped) == ["cachelint", *(f"cachelint.{name}" for name in sorted(LAYERS))]


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_imports_only_those_above_it(package):
    allowed = set(LAYERS[: LAYERS.index(package) + 1])
    wrong = [
        f"{path.name} imports {layer}"
        for path in sorted((ROOT / "cachelint" / package).rglob("*.py"))
        for layer in sorted(imported_layers(path.read_text(encoding="utf-8"), package) - allowed)
    ]
    assert wrong == []


@pytest.mark.parametrize(
    "source",
    [
        "import cachelint.cli.main",
        "from cachelint import cli",
        "from ..cli import main",
        "def late():\n    from cachelint.cli.main import main",
        "import_module(f'cachelint.cli.{name}')",
    ],
)
def test_each_form_of_import_is_seen(source):
    assert imported_layers(source, "model") == {"cli"}
