"""The network of comparisons around one pair."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from panelscale.comparisons.network import Network
from panelscale.data import Floats
from panelscale.figures.axes import one_panel
from panelscale.figures.comparisons import show_picture
from panelscale.figures.style import BLUE, GREY, INK, ORANGE, PAGE, label, styled

# Lengths are in inches, and the axes count in inches too.
_PAIR_X, _COLUMN_X, _HEAD, _LETTER, _HALF_BOX = 2.95, 1.25, 0.07, 0.03, 0.06
_BOX = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
_DARK_GREEN = "#00734F"
_PALE_BLUE, _PALE_GREEN = "#B3D9F0", "#B3E5D6"


@styled
def plot_network(
    network: Network, names: Sequence[str], pictures: Mapping[str, Path], ax: Axes | None = None
) -> Figure:
    """Arrows point at the loser. A dark box beat the case of the pair that it is joined to.

    Each name stands in a box, and links end at the boxes' sides, so that none crosses a name.
    """
    rows = max(len(network.of_first), len(network.shared) + 1, len(network.of_second))
    half_height = float(np.clip(0.16 * rows, 0.9, 1.9))
    paths = [pictures.get(names[case]) for case in network.pair]
    figure, axes = one_panel(ax, PAGE, 2 * half_height + 0.6, aspect="equal", xlim=(-3.45, 3.45))
    axes.set_ylim(-half_height - 0.2, half_height + 0.2)
    axes.set_axis_off()

    place = _lay_out(network, len(names), half_height)
    first, second = network.pair
    fills = dict.fromkeys(network.shared, "white") | dict.fromkeys(network.pair, ORANGE)
    for case, column, dark, pale in (
        (first, network.of_first, BLUE, _PALE_BLUE),
        (second, network.of_second, _DARK_GREEN, _PALE_GREEN),
    ):
        beat_it = network.winner[(network.loser == case) & ~network.level]
        fills |= {other: dark if other in beat_it else pale for other in column}
    shown = {case: label(names[case], 12) for case in fills}
    half = np.tile([0.03 + _LETTER * max(map(len, shown.values())), _HALF_BOX], (len(names), 1))
    half[list(network.pair)] *= 1.25, 2
    _draw_links(axes, network, place, half[:, 0])
    boxes = [place[case] + _BOX * half[case] for case in fills]
    axes.add_collection(PolyCollection(boxes, fc=[*fills.values()], ec=INK, lw=0.4, zorder=3))
    for case, fill in fills.items():
        ink, size = "white" if fill in (BLUE, _DARK_GREEN) else INK, 7.5 if fill == ORANGE else 6
        x, y = place[case]
        axes.text(x, y, shown[case], c=ink, size=size, ha="center", va="center_baseline", zorder=4)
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


def _draw_links(axes: Axes, network: Network, place: Floats, half_width: Floats) -> None:
    start, end = place[network.winner], place[network.loser]
    rightwards = np.sign(end[:, 0] - start[:, 0])
    start[:, 0] += rightwards * half_width[network.winner]
    end[:, 0] -= rightwards * half_width[network.loser]
    direction = (end - start) / np.hypot(*(end - start).T)[:, None]
    touches = np.isin([network.winner, network.loser], network.pair)
    direct = touches.all(axis=0)
    colours, widths = np.where(direct, INK, GREY), np.where(direct, 1.2, 0.5)
    axes.add_collection(LineCollection(list(np.stack([start, end], 1)), colors=colours, lw=widths))
    # Arrows into one of the pair stop short, or their heads would merge.
    end = end - direction * np.where(touches[1], 0.3, 0)[:, None]
    end[direct] = 0.55 * direction[direct]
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
