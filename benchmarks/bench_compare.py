"""A whole comparison by the command, start-up included, beside one call of a peer's cleaner."""

import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from imblearn.under_sampling import TomekLinks

from benchmarks.harness import Data, Timing, timed


def run(data: Data) -> Iterator[Timing]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "results.json")
        command = [sys.executable, "-m", "rareclass", "compare", data.path("creditcard")]
        command += ["--target", "class", "--methods", "rbnr+kelm,cwbusc", "--folds", "3"]
        command += ["--json", output]
        seconds, _ = timed(lambda: subprocess.run(command, check=True, capture_output=True))
        results = json.loads(output.read_text())["results"]
    assert all(result["average_precision"] > 0.6 for result in results)
    gigabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    scores = ", ".join(f"{r['method']} {r['average_precision']:.3f}" for r in results)
    peer_seconds, _ = timed(lambda: TomekLinks(n_jobs=-1).fit_resample(*data.frame("creditcard")))
    checked = f"average precision: {scores}; peak {gigabytes:.2f} GB"
    yield Timing("`compare`, 3 folds", "creditcard", seconds, "TomekLinks", peer_seconds, checked)
