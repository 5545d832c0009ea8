"""Draw the pictures of docs/gallery.md: `python examples/gallery.py [FOLDER]`."""

import io
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from rareclass import combine, over_sampling, plot_resampling, under_sampling


def example_rows():
    """A common class with a dense core, and a rare one in two clumps with three strays."""
    rng = np.random.default_rng(3)
    common = [rng.normal((0, 0), 1.2, (200, 2)), rng.normal((-1, -0.6), 0.4, (100, 2))]
    rare = [rng.normal((2.3, 1.5), 0.6, (20, 2)), rng.normal((2.2, -2.2), 0.45, (10, 2))]
    strays = [[-1.8, 1.2], [0.1, 0.5], [-0.2, -1.8]]
    return np.vstack([*common, *rare, strays]), np.repeat(["common", "rare"], [300, 33])


def draw(sampler, path):
    if "random_state" in sampler.get_params():
        sampler.set_params(random_state=0)
    figure = Figure(figsize=(6, 3.6), dpi=90)
    ax = figure.add_axes((0.01, 0.02, 0.66, 0.89))
    plot_resampling(sampler, *example_rows(), ax=ax).set(xticks=[], yticks=[], xlabel="", ylabel="")
    figure.savefig(picture := io.BytesIO(), format="png")
    # A palette makes the file a third of the size.
    Image.open(picture).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE).save(path)


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent / "docs/gallery"
    folder.mkdir(parents=True, exist_ok=True)
    for package in (over_sampling, under_sampling, combine):
        for name in package.__all__:
            draw(getattr(package, name)(), folder / f"{name}.png")
