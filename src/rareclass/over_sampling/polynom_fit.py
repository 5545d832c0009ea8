from collections.abc import Iterator

import numpy as np

from rareclass.geometry.clusters import distances_from_center
from rareclass.runtime.checks import check_choice
from rareclass.sampling import OverSampler, Plan
from rareclass.sampling.draws import another, apportion
from rareclass.tables import Dataset


class PolynomFitSMOTE(OverSampler):
    """Add evenly spaced rows along lines through a class (Gazzah and Ben Amara, 2008).

    Parameters
    ----------
    topology : {"star", "bus", "mesh"}, default="star"
        Lines run from each row to the class's hub, to the next row in input order, or to a
        random other row. The paper's hub is the mean; ours is the row nearest to it, so that
        every new row has real parents.
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for the fitted attributes.
    """

    topology: str = "star"

    def _grow(
        self, data: Dataset, code: int, n_new: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        topology = check_choice(self.topology, "topology", ("star", "bus", "mesh"))
        members = data.members(code)
        points = self._points(data, members)
        n_lines = max(1, len(members) - (topology == "bus"))
        while True:
            counts = apportion(np.ones(n_lines), n_new, rng)
            starts = np.repeat(np.arange(n_lines), counts)
            steps = np.arange(1, n_new + 1) - (np.cumsum(counts) - counts)[starts]
            gaps = steps / (counts[starts] + 1)
            if topology == "bus":
                ends = (starts + 1) % len(members)
            elif topology == "mesh":
                ends = another(starts, len(members), rng)
            else:
                distances = distances_from_center(points, self.n_jobs)
                ends = np.full(n_new, (distances <= distances.min() * (1 + 1e-9)).argmax())
            yield Plan.breeding(data, members[starts], members[ends], gaps, rng)
