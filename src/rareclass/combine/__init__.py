"""Samplers made of other samplers."""

from rareclass.combine.rbnr import RBNR

__all__ = ["RBNR"]
