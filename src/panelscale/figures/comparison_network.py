"""The network of comparisons around one pair."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from panelscale.comparisons.network import Network
from panelscale.data import Floats
from panelscale.figures.axes import one_panel
from panelscale.figures.comparisons import show_picture
from panelscale.figures.style import BLUE, GREEN, GREY, INK, ORANGE, PAGE, label, styled

# Lengths are in inches, and the axes count in inches too.
_PAIR_X, _COLUMN_X, _PAIR_RADIUS, _RADIUS, _HEAD = 2.85, 1.2, 0.13, 0.05, 0.07
_PALE_BLUE, _PALE_GREEN = "#B3D9F0", "#B3E5D6"


@styled
def plot_network(
    network: Network, names: Sequence[str], pictures: Mapping[str, Path], ax: Axes | None = None
) -> Figure:
    """Arrows point at the loser. A dark dot beat the case of the pair that it is joined to."""
    rows = max(len(network.of_first), len(network.shared) + 1, len(network.of_second))
    half_height = float(np.clip(0.16 * rows, 0.9, 1.9))
    paths = [pictures.get(names[case]) for case in network.pair]
    figure, axes = one_panel(ax, PAGE, 2 * half_height + 0.6, aspect="equal", xlim=(-3.45, 3.45))
    axes.set_ylim(-half_height - 0.2, half_height + 0.2)
    axes.set_axis_off()

    place = _lay_out(network, len(names), half_height)
    x, y = place.T
    _draw_links(axes, network, place)
    first, second = network.pair
    for case, column, dark, pale, side in (
        (first, network.of_first, BLUE, _PALE_BLUE, -1),
        (second, network.of_second, GREEN, _PALE_GREEN, 1),
    ):
        beat_it = np.isin(column, network.winner[(network.loser == case) & ~network.level])
        axes.scatter(x[column], y[column], s=45, c=np.where(beat_it, dark, pale), ec=dark, zorder=3)
        axes.scatter(x[case], y[case], s=300, c=ORANGE, ec=INK, zorder=3)
        axes.text(
            side * (_PAIR_X + 0.1),
            -0.25,
            label(names[case], 13),
            ha="center",
            va="top",
            weight="bold",
            bbox={"fc": "white", "ec": "none", "pad": 1},
        )
    axes.scatter(x[network.shared], y[network.shared], s=45, c="white", ec=INK, zorder=3)
    for case in np.concatenate([network.of_first, network.shared, network.of_second]):
        axes.text(
            x[case], y[case] + 0.065, label(names[case], 16), ha="center", va="bottom", size=5.5
        )
    for path, left in zip(paths, (-3.45, 2.55), strict=True):
        if path:
            show_picture(
                axes.inset_axes((left, half_height - 0.7, 0.9, 0.9), transform=axes.transData), path
            )
    return figure


def _lay_out(network: Network, cases: int, half_height: float) -> Floats:
    place = np.zeros((cases, 2))
    place[network.pair, 0] = -_PAIR_X, _PAIR_X
    for column, x in (
        (network.of_first, -_COLUMN_X),
        (network.of_second, _COLUMN_X),
        (network.shared, 0),
    ):
        # An even number of places leaves the middle free for the pair's own link.
        places = len(column) + len(column) % 2
        heights = np.linspace(-half_height, half_height, 2 * places + 1)[1::2]
        place[column, 0], place[column, 1] = x, heights[: len(column)]
    return place


def _draw_links(axes: Axes, network: Network, place: Floats) -> None:
    start, end = place[network.winner], place[network.loser]
    direction = (end - start) / np.hypot(*(end - start).T)[:, None]
    touches = np.isin([network.winner, network.loser], network.pair)
    direct = touches.all(axis=0)
    # Arrows into one of the pair stop short, or their heads would merge.
    end = end - direction * np.where(touches[1], 3 * _PAIR_RADIUS, _RADIUS)[:, None]
    colours = np.where(direct, INK, GREY)
    lines = np.stack([start, place[network.loser]], axis=1)
    axes.add_collection(
        LineCollection(list(lines), colors=colours, linewidths=np.where(direct, 1.2, 0.5))
    )
    end[direct] = 0.35 * direction[direct]
    decided = ~network.level & ~direct
    if (direct & ~network.level).any():
        axes.plot(*end[direct].T, ">" if direction[direct, 0] > 0 else "<", color=INK, markersize=7)
    axes.quiver(
        *end[decided].T,
        *(_HEAD * direction[decided]).T,
        color="#555555",
        pivot="tip",
        units="xy",
        scale=1,
        width=_HEAD / 6,
        headwidth=4,
        headlength=6,
        headaxislength=5.5,
    )
