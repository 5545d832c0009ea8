"""Samplers that remove rows from the large classes."""

from rareclass.under_sampling.cluster_centroids import ClusterCentroids
from rareclass.under_sampling.condensed import CondensedNearestNeighbour
from rareclass.under_sampling.density import DensityUnderSampler
from rareclass.under_sampling.distance import DistanceUnderSampler
from rareclass.under_sampling.edited import EditedNearestNeighbours
from rareclass.under_sampling.instance_hardness import InstanceHardnessThreshold
from rareclass.under_sampling.near_miss import NearMiss
from rareclass.under_sampling.neighbourhood_cleaning import NeighbourhoodCleaningRule
from rareclass.under_sampling.one_sided import OneSidedSelection
from rareclass.under_sampling.random import RandomUnderSampler
from rareclass.under_sampling.repeated import AllKNN, RepeatedEditedNearestNeighbours
from rareclass.under_sampling.tomek import TomekLinks
from rareclass.under_sampling.weighted_boundary import WeightedBoundaryUnderSampler

__all__ = [
    "AllKNN",
    "ClusterCentroids",
    "CondensedNearestNeighbour",
    "DensityUnderSampler",
    "DistanceUnderSampler",
    "EditedNearestNeighbours",
    "InstanceHardnessThreshold",
    "NearMiss",
    "NeighbourhoodCleaningRule",
    "OneSidedSelection",
    "RandomUnderSampler",
    "RepeatedEditedNearestNeighbours",
    "TomekLinks",
    "WeightedBoundaryUnderSampler",
]
