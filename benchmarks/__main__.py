"""Run the benchmarks, print each timing, and write them all into a page."""

import argparse
import importlib
import json
import pkgutil
from dataclasses import asdict
from pathlib import Path
from types import ModuleType

from benchmarks import page
from benchmarks.harness import Data, Timing

PREFIX = "bench_"


def measure(module: ModuleType, data: Data, kept: Path | None) -> list[Timing]:
    if kept and kept.exists():
        return [Timing(**fields) for fields in json.loads(kept.read_text())]
    timings = []
    for timing in module.run(data):
        print(timing, flush=True)
        timings.append(timing)
    if kept:
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps([asdict(timing) for timing in timings]))
    return timings


def main() -> None:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    known = [module.name.removeprefix(PREFIX) for module in modules if PREFIX in module.name]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(known)}; default: all")
    parser.add_argument("--only", default="", help="a pattern for what to time")
    parser.add_argument("--page", type=Path, help="such as docs/benchmarks.md")
    parser.add_argument("--keep", type=Path, help="a folder of finished benchmarks, to resume from")
    args = parser.parse_args()
    if args.only and (args.page or args.keep):
        parser.error("--only would leave timings out of --page or --keep.")
    print(Timing.HEADER)
    sections = []
    for name in args.names or known:
        module = importlib.import_module(f"benchmarks.{PREFIX}{name}")
        kept = args.keep and args.keep / f"{name}.json"
        sections.append((module, measure(module, Data(args.data, args.only), kept)))
    if args.page:
        page.write(args.page, sections)


if __name__ == "__main__":
    main()
