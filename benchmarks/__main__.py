"""Run benchmarks and print their results as a Markdown table."""

import argparse
import importlib
import pkgutil
from pathlib import Path

from benchmarks.harness import Data, Timing

PREFIX = "bench_"


def main() -> None:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    known = [module.name.removeprefix(PREFIX) for module in modules if PREFIX in module.name]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(known)}; default: all")
    parser.add_argument("--only", default="", help="a pattern for the classes to time")
    arguments = parser.parse_args()
    print(Timing.HEADER)
    for name in arguments.names or known:
        for timing in importlib.import_module(f"benchmarks.{PREFIX}{name}").run(
            Data(arguments.data, arguments.only)
        ):
            print(timing, flush=True)


main()
