"""Imports run one way."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import harray

PACKAGE = Path(harray.__file__).parent
# A module may import those of its own line and of the lines above.
LAYERS = {
    "harray": [
        "errors __version__",
        "methods options results",
        "runtime",
        "report",
        "skeleton|soccer",
        "demo doctor",
        "cli",
        "__main__",
    ],
    "harray.runtime": [
        "compilations environment progress revisions",
        "compiled storage",
        "inputs",
        "cluster",
        "runs",
    ],
    "harray.skeleton": [
        "clips layouts",
        "learning",
        "paper",
        "best",
        "preparation formats",
        "datasets models",
        "training",
        "detection estimators",
        "review",
        "classifier detector applying",
        "pipeline",
    ],
    "harray.soccer": [
        "pitch",
        "logs",
        "learning playing",
        "paper|best",
        "rating",
        "positions campaigns",
        "trials analysis",
        "pipeline",
    ],
}
USES_RAY = ("harray.runtime.cluster", "harray.runtime.runs")
HANDS_WORK_TO_RAY = (
    *USES_RAY,
    "harray.skeleton.pipeline",
    "harray.soccer.pipeline",
    "harray.demo",
    "harray.doctor",
)


def imports():
    """Each module with each name that it imports, at any depth of its code."""
    for file in PACKAGE.rglob("*.py"):
        module = ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts)
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((module, f"{node.module}.{alias.name}") for alias in node.names)


def runs_backwards(module, imported):
    """Names joined by | share a line, and may not import each other."""
    for package, lines in LAYERS.items():
        if module.startswith(f"{package}.") and imported.startswith(f"{package}."):
            own, other = (name[len(package) + 1 :].partition(".")[0] for name in (module, imported))
            rank = {n: i for i, line in enumerate(lines) for n in line.replace("|", " ").split()}
            if own != other and (
                rank[other] > rank[own] or f"{own}|{other}" in lines or f"{other}|{own}" in lines
            ):
                return True
    return False


def test_no_layer_imports_a_later_one():
    assert [pair for pair in imports() if runs_backwards(*pair)] == []


@pytest.mark.parametrize(
    "pair",
    [
        "harray.soccer.logs.store harray.skeleton.clip",
        "harray.runtime.storage.tables harray.report.table",
        "harray.skeleton.paper.svm harray.skeleton.pipeline.train",
        "harray.doctor harray.cli.main",
    ],
)
def test_a_backward_import_would_be_seen(pair):
    assert runs_backwards(*pair.split())


def test_only_the_pipelines_know_of_ray():
    users = {m for m, name in imports() if name.startswith(("ray.", *USES_RAY)) or name == "ray"}
    assert users and [module for module in users if not module.startswith(HANDS_WORK_TO_RAY)] == []


def test_one_module_touches_rays_internals_and_nothing_is_mocked():
    assert [pair for pair in imports() if pair[1].startswith(("ray._", "unittest"))] == []
    touching = [f.name for f in PACKAGE.rglob("*.py") if '"_private.' in f.read_text()]
    assert touching == ["quiet_ray.py"]


def test_lazy_names_are_seen_by_dir_and_by_a_type_checker(tmp_path):
    assert {"sweep", "read_dataset"} <= set(dir(harray.soccer)) & set(dir(harray.skeleton))
    pytest.importorskip("mypy")
    program = "import harray; reveal_type(harray.soccer.stats('m').record.pairings[0].wins)"
    command = [
        sys.executable,
        "-m",
        "mypy",
        "--config-file=",
        "--ignore-missing-imports",
        "--follow-imports=silent",
        "--no-site-packages",
        "-c",
        program,
    ]
    checked = subprocess.run(command, cwd=PACKAGE.parent, capture_output=True, text=True)
    assert 'Revealed type is "int"' in checked.stdout.replace("builtins.", "")
