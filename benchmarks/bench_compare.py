"""A whole comparison by the command, start-up included, beside one call of a peer's cleaner."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from imblearn.under_sampling import TomekLinks

from benchmarks.harness import Data, Timing, timed

# A child's peak includes that of the process it was forked from, so a small one starts it.
PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run(data: Data) -> Iterator[Timing]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "results.json")
        command = [sys.executable, "-m", "rareclass", "compare", data.path("creditcard")]
        command += ["--target", "class", "--methods", "rbnr+kelm,cwbusc", "--folds", "3"]
        command += ["--json", output]
        command = [sys.executable, "-c", PEAK_MEMORY, *command]
        seconds, kibibytes = timed(lambda: int(subprocess.check_output(command)))
        results = json.loads(output.read_text())["results"]
    assert all(result["average_precision"] > 0.6 for result in results)
    scores = ", ".join(f"{r['method']} {r['average_precision']:.3f}" for r in results)
    peer_seconds, _ = timed(lambda: TomekLinks(n_jobs=-1).fit_resample(*data.frame("creditcard")))
    checked = f"average precision: {scores}; peak {kibibytes / 2**20:.2f} GiB"
    yield Timing("`compare`, 3 folds", "creditcard", seconds, "TomekLinks", peer_seconds, checked)
