"""Exact neighbours, local density and k-means: arrays in, arrays out."""

from rareclass.geometry.neighbors import nearest_neighbors

__all__ = ["nearest_neighbors"]
