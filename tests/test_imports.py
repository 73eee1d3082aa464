"""What a module may use: the layers above its own, and the public names of Qiskit."""

import ast
from functools import cache
from pathlib import Path

import pytest
from qiskit import QuantumCircuit

PACKAGE = Path(__file__).parents[1] / "src" / "qutuner"
INTERNALS = "circuits/qiskit_internals.py"
LAYERS = [
    *("errors", "steps", "migration", "circuits", "objectives", "devices", "problem", "ir", "passes"),
    *("compilers", "verify", "models", "workers", "search"),
    *(
        "recipe",
        "explain",
        "result",
        "tuner",
        "batch",
        "search_pass",
        "pass_managers",
        "stage_plugin",
        "__init__",
    ),
    *("service", "pipeline", "cli", "__main__"),
]
# Of tuples, ctypes, os and ANTLR.
OF_OTHER_LIBRARIES = {
    "_asdict",
    "_fields",
    "_fields_",
    "_make",
    "_replace",
    "_exit",
    "_interp",
}


@cache
def modules():
    paths = (path for path in sorted(PACKAGE.rglob("*.py")) if "generated" not in path.parts)
    return {path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_text()) for path in paths}


def imports(path, tree):
    """The full name of everything imported, in functions and for type checking too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = ["qutuner", *path.split("/")][: -node.level] if node.level else []
            base += node.module.split(".") if node.module else []
            yield from ([*base, alias.name] for alias in node.names)


def imports_from_below(path, tree):
    own = LAYERS.index(path.split("/")[0].removesuffix(".py"))
    names = (name for name in imports(path, tree) if name[0] == "qutuner")
    layers = {name[1] if name[1:] and name[1] in LAYERS else "__init__" for name in names}
    return sorted(layer for layer in layers if LAYERS.index(layer) > own)


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def private_names(path, tree):
    """Of anything but `self`, unless the module's own classes have that name and Qiskit's circuits do not."""
    used, own = set(), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            (own if getattr(node.value, "id", "") in ("self", "cls") else used).add(node.attr)
        elif isinstance(node, ast.FunctionDef) and node.args.args and node.args.args[0].arg == "self":
            own.add(node.name)
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "").endswith(("attr", "attrgetter")):
            used |= {str(argument.value) for argument in node.args if isinstance(argument, ast.Constant)}
    imported = {part for name in imports(path, tree) if name[0].startswith("qiskit") for part in name}
    foreign = used - (own - set(dir(QuantumCircuit()))) - OF_OTHER_LIBRARIES
    return sorted(filter(is_private, foreign | imported))


def test_a_module_imports_only_from_the_layers_above_it():
    assert {
        path: found for path, tree in modules().items() if (found := imports_from_below(path, tree))
    } == {}


def test_one_module_touches_the_private_names_of_qiskit():
    users = {path: found for path, tree in modules().items() if (found := private_names(path, tree))}
    assert "_append" in users.pop(INTERNALS)
    assert users == {}


@pytest.mark.parametrize(
    "code", ["import qutuner.search.run", "def f():\n from qutuner import search", "from ..search import run"]
)
def test_an_import_from_below_is_noticed(code):
    assert imports_from_below("circuits/read.py", ast.parse(code)) == ["search"]


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("from qiskit._accelerate import sabre", "_accelerate"),
        ("self.circuit._layout = self._layout", "_layout"),
        ("getattr(gate, '_definition', None)", "_definition"),
    ],
)
def test_a_private_name_is_noticed(code, name):
    assert private_names("tuner.py", ast.parse(code)) == [name]
