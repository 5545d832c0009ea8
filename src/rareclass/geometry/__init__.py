"""Exact neighbours, local density and k-means: arrays in, arrays out."""
