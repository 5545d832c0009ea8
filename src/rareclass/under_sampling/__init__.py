"""Samplers that remove rows from the large classes."""

from rareclass.under_sampling.density import DensityUnderSampler
from rareclass.under_sampling.random import RandomUnderSampler
from rareclass.under_sampling.weighted_boundary import WeightedBoundaryUnderSampler

__all__ = ["DensityUnderSampler", "RandomUnderSampler", "WeightedBoundaryUnderSampler"]
