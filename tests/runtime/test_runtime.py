import ast
import importlib
import subprocess
import sys
from pathlib import Path

import pytest

import rareclass
from rareclass.runtime import limits
from rareclass.runtime.threads import thread_count, thread_map

LAYERS = [
    {"runtime"},
    {"geometry"},
    {"tables"},
    {"metrics"},
    {"sampling"},
    {"over_sampling", "under_sampling"},
    {"combine"},
    {"classifiers"},
    {"ensemble", "pipeline", "datasets", "model_selection"},
    {"auto", "distributed", "stream"},
    {"evaluation"},
    {"report", "io"},
    {"cli"},
    {"__main__"},
]
HEIGHT = {package: height for height, layer in enumerate(LAYERS) for package in layer}
SOURCE = Path(rareclass.__file__).parent


def imports(node):
    """Every name imported below a node, except by the views that a result offers of itself."""
    if isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif getattr(node, "name", None) not in ("_repr_html_", "__repr__", "to_html"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


def test_imports_point_downward_and_are_public():
    for path in SOURCE.rglob("*.py"):
        package = path.relative_to(SOURCE).parts[0].removesuffix(".py")
        for name in imports(ast.parse(path.read_text(encoding="utf-8"))):
            library, *parts = name.split(".")
            if library == "rareclass" and parts and parts[0] != package:
                assert HEIGHT[parts[0]] < HEIGHT[package], f"{path.name} imports {name}"
            if library == "sklearn":
                assert not any(part.startswith("_") for part in parts), f"{path.name}: {name}"


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, rareclass; print({'numba', 'sklearn', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_every_public_class_is_at_the_top_level():
    samplers = "over_sampling", "under_sampling", "combine"
    for package in (*samplers, "classifiers", "ensemble", "stream"):
        module = importlib.import_module(f"rareclass.{package}")
        for name in module.__all__:
            assert getattr(rareclass, name) is getattr(module, name)


def test_thread_map_keeps_order_and_does_not_nest():
    assert thread_map(lambda n: (n, thread_count(8)), range(50), 3) == [(n, 1) for n in range(50)]


def test_thread_map_passes_an_error_on():
    with pytest.raises(ZeroDivisionError):
        thread_map(lambda n: 1 / n, range(-5, 5), 2)


def test_a_worker_process_keeps_to_its_share_of_cores(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (thread_count(None), thread_count(-1), thread_count(3)) == (1, 1, 3)


def test_a_kernel_runs_though_its_cache_cannot_be_written(tmp_path):
    (tmp_path / "doubling.py").write_text(
        "import resource, signal\n"
        "from rareclass.runtime.compiled import kernel\n"
        "signal.signal(signal.SIGXFSZ, signal.SIG_IGN)\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))\n"
        "@kernel\n"
        "def double(x): return 2 * x\n"
        "print(double(21))\n"
    )
    assert subprocess.check_output([sys.executable, tmp_path / "doubling.py"]).strip() == b"42"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows refuses by itself")
def test_a_containers_memory_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CONTAINER_LIMIT", tmp_path / "memory.max")
    monkeypatch.setattr(limits, "_container_limit", limits._container_limit.__wrapped__)
    without = limits.memory_limit()
    (tmp_path / "memory.max").write_text("max\n")
    assert limits.memory_limit() == without
    (tmp_path / "memory.max").write_text("100000000\n")
    assert limits.memory_limit() == 10**8 < without
