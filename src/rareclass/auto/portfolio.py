"""The candidates, in the order tried, each with its claim on the time that is left."""

from rareclass.auto.boosting import Boosting
from rareclass.auto.forest import Forest
from rareclass.auto.machines import Machine
from rareclass.auto.trials import Candidate
from rareclass.classifiers.training import MANY_ROWS

PORTFOLIO: tuple[tuple[Candidate, float], ...] = (
    (Forest("extra trees on under-sampled rows", 160, ratio=2), 0.15),
    (Forest("extra trees", 240), 0.2),
    (Machine("RBF kernel machine", "rbf", (1 / 32, 1 / 8, 1 / 2, 2)), 0.3),
    (Machine("Laplacian kernel machine on ranks", "laplacian", (1 / 4, 1), ranks=True), 0.4),
    (Boosting("boosting on the best cuts", 4, 0.1, 1.0, False, least_rows=MANY_ROWS), 0.6),
    (Boosting("boosting on random cuts", 6, 0.15, 5.0, True), 1.0),
)
