"""Write timings into the benchmarks page, between its two marks.

A benchmark's module gives its section a `TITLE`, and its docstring as the text. Its `CAUSES` maps
patterns for "feature, input" to the reason why we are behind there.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from benchmarks.harness import Timing

START, END = "<!-- Written by python -m benchmarks -->", "<!-- End of the written part -->"
LEVEL = 0.9  # below this ratio, we are behind by more than a run's noise
MOST_LISTED = 24  # a longer section becomes a grid of ratios

Section = tuple[ModuleType, list[Timing]]


def write(page: Path, sections: list[Section]) -> None:
    before, rest = page.read_text(encoding="utf-8").split(START)
    blocks = [*_summary(sections), *(block for part in sections for block in _section(*part))]
    text = "\n\n".join([before + START, *blocks, END + rest.split(END)[1]])
    page.write_text(text, encoding="utf-8")


def _summary(sections: list[Section]) -> Iterator[str]:
    raced = [(t, module) for module, timings in sections for t in timings if t.ratio > 0]
    raced.sort(key=lambda pair: pair[0].ratio)
    behind = [(t, module) for t, module in raced if t.ratio < LEVEL and not t.stopped]
    worst, twice = raced[0][0], sum(timing.ratio >= 2 for timing, _ in raced)
    yield "## Where we are behind"
    yield (
        f"The worst ratio is **{worst.verdict}**: {worst.feature} on {worst.input}. "
        f"Of {len(raced)} ratios, {twice} are 2x or more, and these {len(behind)} are below "
        f"{LEVEL}x."
    )
    cases = defaultdict(list)
    for timing, module in behind:
        cases[timing.feature, _cause(timing, module)].append(f"{timing.verdict} ({timing.input})")
    rows = [[feature, ", ".join(ratios), cause] for (feature, cause), ratios in cases.items()]
    yield _table(["Feature", "Ratios", "Cause"], rows)


def _cause(timing: Timing, module: ModuleType) -> str:
    causes, subject = getattr(module, "CAUSES", {}), f"{timing.feature}, {timing.input}"
    return next((why for key, why in causes.items() if re.search(key, subject)), "Not looked into")


def _section(module: ModuleType, timings: list[Timing]) -> Iterator[str]:
    yield f"## {module.TITLE}"
    yield str(module.__doc__).strip()
    if len(timings) <= MOST_LISTED:
        yield "\n".join([Timing.HEADER, *map(str, timings)])
        return
    inputs = list(dict.fromkeys(timing.input for timing in timings))
    rows = []
    for feature in dict.fromkeys(timing.feature for timing in timings):
        own = {timing.input: timing for timing in timings if timing.feature == feature}
        peers = ", ".join(dict.fromkeys(timing.peer for timing in own.values()))
        rows.append([feature, peers, *(own[key].verdict if key in own else "" for key in inputs)])
    yield _table(["Feature", "Peer", *inputs], rows)


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])
