"""Names for the state of harray's own code, so that nothing is reused once its maker changed."""

import ast
import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^ *from (harray[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# These move and show results, and decide none.
_PLUMBING = ("harray.errors", "harray.report", "harray.results", "harray.runtime")


@cache
def _source(module: str) -> str:
    """Empty for a package, and for a name that is no module of harray."""
    file = _PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py")
    return file.read_text("utf-8") if file.is_file() else ""


@cache
def _imports(module: str) -> list[str]:
    found = []
    for origin, names in _IMPORT.findall(_source(module)):
        if _source(origin):
            found.append(origin)
        else:
            found += [f"{origin}.{name}" for name in re.findall(r"\w+", names)]
    return found


def _with_imports(module: str, leave_out: tuple[str, ...] = ()) -> list[str]:
    found, waiting = set(), [module]
    while waiting:
        name = waiting.pop()
        if name not in found and not name.startswith(leave_out):
            found.add(name)
            waiting += _imports(name)
    return sorted(found)


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:12]


@cache
def _statements(module: str) -> str:
    """The module without its comments, docstrings and layout."""
    return ast.unparse(ast.parse(_source(module), optimize=2))


def revision(module: str) -> str:
    """Changes whenever what `module` computes could: with its statements, or its imports'."""
    return _digest(map(_statements, _with_imports(module, _PLUMBING)))


def identity(settings: Mapping[str, Any] | None, revision: str | None) -> str:
    """Names the inputs, settings and code that a run's work comes from."""
    return _digest([json.dumps([settings, revision], sort_keys=True)])


@cache
def source_stamp(module: str) -> str:
    """Changes with any edit of `module` or its imports. It is quick enough for start-up."""
    return _digest(map(_source, _with_imports(module)))
