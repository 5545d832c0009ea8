"""What every sampler shares: the base classes, plans and target counts."""

from rareclass.sampling.base import OverSampler, Sampler, UnderSampler
from rareclass.sampling.plan import Plan
from rareclass.sampling.targets import Strategy

__all__ = ["OverSampler", "Plan", "Sampler", "Strategy", "UnderSampler"]
