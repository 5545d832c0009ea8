"""Samplers made of other samplers."""

from rareclass.combine.bms import BMS
from rareclass.combine.cleaning import SMOTEENN, SMOTETomek
from rareclass.combine.rbnr import RBNR
from rareclass.combine.rusmote import RUSMOTE
from rareclass.combine.smote_clustering import SMOTEClustering

__all__ = ["BMS", "RBNR", "RUSMOTE", "SMOTEENN", "SMOTEClustering", "SMOTETomek"]
