"""Ctrl-C, a full disk and a lack of memory, and what a command does not load."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from rareclass.cli import app
from rareclass.io import reading

resource = pytest.importorskip("resource")

# One compiled call of minutes, in which Python handles no signal.
STUCK = """
import hashlib, pathlib
from rareclass.cli.stopping import resumable, stoppable
from rareclass.io.writing import replacing, scratch_folder
with stoppable(), resumable(True), scratch_folder(), replacing(pathlib.Path("out")) as partial:
    partial.write_text("half")
    print(flush=True)
    hashlib.pbkdf2_hmac("sha256", b"", b"", 10**9)
"""
LOADED = """
import sys
from rareclass.cli import app
for command in sys.argv[1:]:
    app(command.split(), standalone_mode=False)
    print("loaded", *sorted({"duckdb", "numpy", "sklearn"} & set(sys.modules)), file=sys.stderr)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    pl.DataFrame({"a": rng.normal(size=300), "class": [0, 0, 1] * 100}).write_csv("t.csv")
    return lambda command: CliRunner().invoke(app, command.split(), catch_exceptions=False)


@contextmanager
def files_of_at_most(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_ctrl_c_ends_a_long_call_and_leaves_nothing_half_done(tmp_path):
    (tmp_path / "out").write_text("earlier")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", STUCK], cwd=tmp_path, env=env, **pipes) as process:
        try:
            process.stdout.readline()
            time.sleep(0.1)
            process.send_signal(signal.SIGINT)
            assert "folds are kept" in process.communicate(timeout=20)[1]
        finally:
            process.kill()
    assert process.returncode == 130
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"out": "earlier"}


@pytest.mark.parametrize(
    "command",
    [
        "resample t.csv --target class --method ros --output out.csv",
        "resample t.csv --target class --method ros --output out.csv.gz",
        "resample t.csv --target class --method ros --output out.parquet",
        "train t.csv --target class --method logistic --folds 2 --output out.skops",
        "compare t.csv --target class --methods logistic --folds 2 --no-resume --json out.json",
        "profile t.csv --target class --report out.html",
    ],
)
def test_a_full_disk_leaves_the_earlier_output(command, run, tmp_path):
    assert run(command).exit_code == 0
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with files_of_at_most(1000):
        result = run(command)
    assert result.exit_code == 2
    assert f"{command.split()[-1]}: File too large. Nothing was written" in result.stderr
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_lack_of_memory_is_told(run, monkeypatch):
    monkeypatch.setattr(reading, "read_source", lambda *_: np.empty(2**60, np.int8))
    result = run("profile t.csv --target class")
    assert (result.exit_code, "not enough memory" in result.stderr) == (2, True)


def test_commands_load_only_what_they_use(run):
    commands = ["--help", "methods", "profile t.csv --target class"]
    done = subprocess.run([sys.executable, "-c", LOADED, *commands], capture_output=True, text=True)
    assert done.stderr.splitlines() == ["loaded", "loaded", "loaded numpy"]
