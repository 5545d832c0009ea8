"""Training and comparing on a table that stays in its partitions. Only this part needs Dask."""

from rareclass.evaluation.cluster.comparison import compare
from rareclass.evaluation.cluster.problem import TallProblem
from rareclass.evaluation.cluster.training import train

__all__ = ["TallProblem", "compare", "train"]
