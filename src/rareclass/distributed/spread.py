"""One value for each partition, computed where Dask puts it.

Every task is a pure function with its own seed, so Dask can redo what a lost worker held.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

import dask
from dask.base import get_scheduler
from dask.delayed import Delayed
from dask.optimization import cull
from dask.task_spec import DataNode, Task, TaskRef

from rareclass.runtime.blas import serial_blas
from rareclass.runtime.threads import alone

MERGED_AT_ONCE = 8
# Rows are broadcast inside the graph on purpose: scattered data would be lost with its workers.
_SETTINGS = {"distributed.admin.large-graph-warning-threshold": "4GB"}


@dataclass(frozen=True)
class Spread:
    """Some keys of a task graph, in the order of the partitions."""

    graph: dict[Any, Any]
    keys: list[Any]

    @classmethod
    def of(cls, values: Iterable[Any]) -> "Spread":
        """Small values that are at hand."""
        return _joined([], "value", [partial(DataNode, value=value) for value in values])

    @classmethod
    def of_frame(cls, frame: Any) -> "Spread":
        # Optimising X and y apart could give them different partitions.
        parts = frame.to_delayed(optimize_graph=False)
        return cls(dict(parts[0].dask), [part.key for part in parts])

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, positions: Iterable[int]) -> "Spread":
        return Spread(self.graph, [self.keys[position] for position in positions])

    def __add__(self, other: "Spread") -> "Spread":
        return Spread(self.graph | other.graph, self.keys + other.keys)

    def map(self, function: Callable[..., Any], *others: "Spread", **shared: Any) -> "Spread":
        """`function` of each partition's values. `shared` is sent once to each worker."""
        name = getattr(function, "__name__", "map").strip("_<>")
        job = Spread.of([partial(function, **shared)])
        rows = zip(self.keys, *(other.keys for other in others), strict=True)
        return _joined([job, self, *others], name, [_call(job, keys) for keys in rows])

    def fold(self, merge: Callable[..., Any], **shared: Any) -> "Spread":
        """One value. `merge` gets lists of neighbouring values, and then lists of its results."""
        job, values = Spread.of([partial(_on_list, merge, **shared)]), self
        while values is self or len(values) > 1:
            starts = range(0, len(values), MERGED_AT_ONCE)
            tasks = [_call(job, values.keys[at : at + MERGED_AT_ONCE]) for at in starts]
            values = _joined([job, values], "merge", tasks)
        return values

    def compute(self) -> list[Any]:
        return compute([self])[0]

    def persist(self) -> "Spread":
        """The same values, kept on the workers for as long as the result is in use."""
        client = getattr(get_scheduler(), "__self__", None)
        if client is None:
            return Spread.of(self.compute())
        with dask.config.set(_SETTINGS):
            futures = client.get(cull(self.graph, self.keys)[0], self.keys, sync=False)
        return Spread(dict(zip(self.keys, futures, strict=True)), self.keys)

    def delayed(self) -> list[Delayed]:
        return [Delayed(key, cull(self.graph, key)[0]) for key in self.keys]


def compute(spreads: Sequence[Spread]) -> list[list[Any]]:
    """The values of several, from one pass over the partitions."""
    graph = {key: task for spread in spreads for key, task in spread.graph.items()}
    keys: Any = [spread.keys for spread in spreads]
    get = get_scheduler() or dask.threaded.get
    with dask.config.set(_SETTINGS):
        return [list(values) for values in get(cull(graph, keys)[0], keys)]


def _joined(inputs: list[Spread], name: str, tasks: list[Callable[[Any], Any]]) -> Spread:
    graph = {key: task for spread in inputs for key, task in spread.graph.items()}
    name = f"{name}-{uuid4().hex}"
    layer = {(name, position): make((name, position)) for position, make in enumerate(tasks)}
    return Spread(graph | layer, list(layer))


def _call(job: Spread, keys: Iterable[Any]) -> Callable[[Any], Task]:
    return lambda key: Task(key, _run, *map(TaskRef, [*job.keys, *keys]))


def _run(job: Callable[..., Any], *values: Any) -> Any:
    with serial_blas(), alone():  # Dask supplies the threads
        return job(*values)


def _on_list(merge: Callable[..., Any], *values: Any, **shared: Any) -> Any:
    return merge(list(values), **shared)
