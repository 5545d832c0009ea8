"""Samplers and classifiers for a Dask DataFrame, which may be far larger than memory.

Each class takes the parameters of its namesake, and is that namesake on any other table.
"""

from importlib.util import find_spec

if not (find_spec("distributed") and find_spec("pandas")):
    raise ImportError(
        "rareclass.distributed needs Dask. In a clone of rareclass, run: pip install '.[dask]'"
    )

from rareclass.distributed.boundary import WeightedBoundaryUnderSampler
from rareclass.distributed.cleaning import EditedNearestNeighbours, TomekLinks
from rareclass.distributed.growing import RBNR, SMOTE
from rareclass.distributed.kelm import KELMClassifier
from rareclass.distributed.resampled import ResampledClassifier
from rareclass.distributed.sampler import RandomUnderSampler

__all__ = [
    "RBNR",
    "SMOTE",
    "EditedNearestNeighbours",
    "KELMClassifier",
    "RandomUnderSampler",
    "ResampledClassifier",
    "TomekLinks",
    "WeightedBoundaryUnderSampler",
]
