"""What every sampler shares: the base classes, plans and target counts."""

from rareclass.sampling.base import Sampler
from rareclass.sampling.function import FunctionSampler
from rareclass.sampling.kinds import Cleaner, OverSampler, UnderSampler
from rareclass.sampling.plan import Plan
from rareclass.sampling.targets import Strategy

__all__ = [
    "Cleaner",
    "FunctionSampler",
    "OverSampler",
    "Plan",
    "Sampler",
    "Strategy",
    "UnderSampler",
]
