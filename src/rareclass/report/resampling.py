"""A picture of what a sampler does to a table."""

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import clone

from rareclass.classifiers.regression import spread_over_classes
from rareclass.classifiers.training import Training
from rareclass.geometry.points import Matrix, Points
from rareclass.sampling import Sampler
from rareclass.tables import Dataset, Scaler, as_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_DRAWN = 3000  # of each fate
MOST_RINGS = 150
ROOMY = 1000  # past this many marks, they shrink
MOST_AXIS_ROWS = 5000
LEGEND_ROWS = 20
# Later ones are drawn on top.
FATES: dict[str, dict[str, Any]] = {
    "dropped": {"marker": "x", "s": 18, "linewidths": 0.8},
    "made": {"marker": "+", "s": 40, "linewidths": 1.0},
    "kept": {"marker": "o", "s": 13, "linewidths": 0},
}
RING: dict[str, Any] = {"facecolors": "none", "edgecolors": "0.15", "linewidths": 0.5}
CHINESE_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Noto Sans SC",
    "Source Han Sans SC",
    "Microsoft YaHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "WenQuanYi Zen Hei",
    "SimHei",
)


def plot_resampling(sampler: Sampler, X: Any, y: Any, *, ax: "Axes | None" = None) -> "Axes":
    """Draw the rows that a sampler keeps, drops and makes, with a colour for each class.

    Rings grow with a row's safe level or boundary weight, if the sampler has them. Two numeric
    columns are drawn as they are, and any other table on the principal axes of its scaled rows.
    At most 3,000 rows of each fate are drawn, and 150 rings; the legend counts all rows.

    Parameters
    ----------
    sampler : sampler from rareclass
        A copy of it is fitted.
    X, y
        As `fit_resample` takes them.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    if not isinstance(sampler, Sampler):
        raise TypeError(
            f"plot_resampling needs a sampler from rareclass, such as SMOTE(), not {sampler!r}."
        )

    sampler = clone(sampler)
    data = sampler._fit(as_table(X), y, None)
    if not sampler._reads_values:  # the picture does
        data = Training.read(X, y, None, None, None).data
    plan, plane, rng = sampler.plan_, _Plane(data, sampler.scale), np.random.default_rng(0)

    def some(classes: np.ndarray) -> np.ndarray:
        return spread_over_classes(classes, MOST_DRAWN, rng)

    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(8, 5), layout="constrained")[1]
    colours, after = _colours(data.counts), data.classes[plan.origins]
    dropped, n_kept = np.delete(np.arange(len(data)), plan.kept), len(plan.kept)
    real = {"dropped": dropped, "kept": plan.kept}
    real = {fate: rows[some(data.classes[rows])] for fate, rows in real.items()}
    parts = {fate: data.take(rows) for fate, rows in real.items()}
    parts["made"] = plan.select(n_kept + some(after[n_kept:])).apply(data)
    totals = {"dropped": len(dropped), "made": len(plan) - n_kept, "kept": n_kept}

    key: list[tuple[str, dict[str, Any]]] = [
        (f"{label}: {before:,} → {now:,}", {"marker": "s", "color": colour})
        for label, before, now, colour in zip(
            data.labels.tolist(),
            data.counts,
            np.bincount(after, minlength=len(colours)),
            colours,
            strict=True,
        )
    ]
    shrink = min(1, np.sqrt(ROOMY / sum(map(len, parts.values()))))
    for fate, style in FATES.items():
        if len(part := parts[fate]):
            rare_last = np.argsort(-data.counts[part.classes], kind="stable")
            places = plane.places(part)[rare_last]
            # Many dropped rows fade into the background, but a few must stand out.
            alpha = np.clip(30 / len(part), 0.3, 1) if fate == "dropped" else 1
            style = style | {"s": shrink * style["s"], "alpha": alpha, "gid": fate}
            ax.scatter(places[:, 0], places[:, 1], c=colours[part.classes[rare_last]], **style)
            note = f" ({len(part):,} drawn)" if len(part) < totals[fate] else ""
            key.append((f"{totals[fate]:,} {fate}{note}", {"marker": style["marker"], "c": "0.3"}))
    key += _draw_scores(ax, sampler, data, plane, np.concatenate(list(real.values())))
    _write(ax, type(sampler).__name__, plane.names, key)
    return ax


class _Plane:
    """Puts encoded rows in two dimensions."""

    def __init__(self, data: Dataset, scale: bool) -> None:
        width = len(data.n_levels)
        as_they_are = width <= 2 and not data.n_levels.any()
        self.scaler = Scaler.fit(
            data.matrix, data.n_levels, scale=scale and not as_they_are, names=data.names
        )
        if as_they_are:
            self.centre, self.axes = np.zeros(width), np.eye(width)
            self.names = [str(name) for name in data.names or ["Column 0", "Column 1"][:width]]
        else:
            rows = np.random.default_rng(0).permutation(len(data))[:MOST_AXIS_ROWS]
            self.centre, self.axes = _principal_axes(self._points(data.take(rows)).coordinates())
            self.names = ["First principal axis", "Second principal axis"]
        if len(self.names) == 1:
            self.names.append("Class number")

    def places(self, data: Dataset) -> np.ndarray:
        places = self._points(data).coordinates() @ self.axes - self.centre @ self.axes
        return places if places.shape[1] == 2 else np.column_stack([places, data.classes])

    def _points(self, data: Dataset) -> Points:
        return self.scaler.points(data.matrix)


def _principal_axes(rows: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The centre and two axes, by subspace iteration, which keeps sparse rows sparse."""
    centre = rows.mean(axis=0)
    axes = np.random.default_rng(0).normal(size=(len(centre), 10))
    for _ in range(15):
        axes = np.linalg.qr(rows.T @ (rows @ axes - centre @ axes))[0]
    places = rows @ axes - centre @ axes
    return centre, axes @ np.linalg.eigh(places.T @ places)[1][:, :-3:-1]


def _colours(counts: np.ndarray) -> np.ndarray:
    """A colour for each class; the largest gets the first."""
    from matplotlib import colormaps

    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    return colormaps["tab10"](ranks) if len(ranks) <= 10 else colormaps["turbo"](ranks / max(ranks))


def _draw_scores(
    ax: "Axes", sampler: Any, data: Dataset, plane: _Plane, rows: np.ndarray
) -> list[tuple[str, dict[str, Any]]]:
    """Ring those of these rows that have a score, and return a key to the rings."""
    if hasattr(sampler, "safe_levels_"):
        name, scores = "safe level", sampler.safe_levels_
        rows = rows[scores[rows] >= 0]
    elif hasattr(sampler, "boundary_weights_"):
        name, scores = "boundary weight", sampler.boundary_weights_
        rows = rows[scores[rows] > 0]
    else:
        return []
    if not len(rows):
        return []
    if len(rows) > MOST_RINGS:
        name += f" ({MOST_RINGS} drawn):"
        rows = np.random.default_rng(0).choice(rows, MOST_RINGS, replace=False)
    scores = scores[rows]
    areas = 25 + 150 * scores / (scores.max() or 1)
    places = plane.places(data.take(rows))
    ax.scatter(places[:, 0], places[:, 1], s=areas, gid=name, **RING)
    ring = {"marker": "o", "fillstyle": "none", "c": "0.15", "markeredgewidth": 0.5}
    return [
        (f"{name} {scores[end]:.3g}", ring | {"markersize": np.sqrt(areas[end])})
        for end in dict.fromkeys([scores.argmin(), scores.argmax()])
    ]


def _write(ax: "Axes", title: str, names: list[str], key: list[tuple[str, dict[str, Any]]]) -> None:
    """Users' words are never read as TeX, and fall back on a Chinese font if one is installed."""
    from matplotlib import font_manager, rcParams
    from matplotlib.lines import Line2D

    legend = ax.legend(
        [Line2D([], [], linestyle="", **style) for _, style in key],
        [words for words, _ in key],
        loc="upper left",
        bbox_to_anchor=(1, 1),
        ncols=1 + (len(key) - 1) // LEGEND_ROWS,
        fontsize="small",
        frameon=False,
    )
    installed = set(font_manager.get_font_names())
    fonts = [*rcParams["font.family"], *(name for name in CHINESE_FONTS if name in installed)]
    ax.set_title(title)
    for text in [ax.set_xlabel(names[0]), ax.set_ylabel(names[1]), *legend.get_texts()]:
        text.set(parse_math=False, usetex=False, fontfamily=fonts)
