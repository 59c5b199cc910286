"""Where the selected features lie: channel, band and time, or voxel, or else column."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from bci_zs.layout import Layout
from calibration.report.page import WIDTH_INCHES
from calibration.study.comparison import Participant

MOST_COLUMNS = 40
VOXEL_COLOURS = LinearSegmentedColormap.from_list("voxels", ["#e6e9ed", "#0072b2", "#06203a"])


def place_parts(participant: Participant, selected: pd.DataFrame) -> list[str | Figure]:
    """A paragraph and a figure, from the participant's `Study.selected` table."""
    if selected.empty:
        return []
    first, layout = f"Where each selector's first {participant.n_located} features lie", participant.layout
    if layout.voxels is not None:
        text = f"{first}: the share of folds that chose each voxel, looking through the volume."
        return [text, _voxels(selected, layout.voxels)]
    text = f"{first}, as a share of its choices over all folds. At most {MOST_COLUMNS} of the most chosen"
    if layout.channels:
        return [f"{text} channels are shown.", _channels_bands_times(selected, layout)]
    figure = Figure(figsize=(WIDTH_INCHES, 1.0 + 0.25 * selected["selector"].nunique()))
    _heat_map(figure.subplots(), _most_chosen(_shares(selected, "feature")), "Column of X, from 0")
    return [f"{text} columns are shown.", figure]


def _channels_bands_times(selected: pd.DataFrame, layout: Layout) -> Figure:
    figure = Figure(figsize=(WIDTH_INCHES, 2.4 + 0.45 * selected["selector"].nunique()))
    panels = figure.subplot_mosaic("cc;bt", width_ratios=(2, 1))
    channels = _shares(selected, "channel").reindex(columns=layout.channels, fill_value=0)
    bands = _shares(selected, "low_hz").reindex(columns=[low for low, _ in layout.bands_hz], fill_value=0)
    times = _shares(selected, "time_s").reindex(columns=layout.windows_s, fill_value=0)
    bands.columns = pd.Index([f"{low:.0f}–{high:.0f}" for low, high in layout.bands_hz])
    _heat_map(panels["c"], _most_chosen(channels), "Channel")
    _heat_map(panels["b"], bands, "Band (Hz)")
    _heat_map(panels["t"], times.rename(columns="{:.2f}".format), "Window centre (s)")
    panels["t"].set_yticks([])
    return figure


def _shares(selected: pd.DataFrame, column: str) -> pd.DataFrame:
    """(selectors, values of the column): the percentage of each selector's choices."""
    sums = selected.pivot_table("share", "selector", column, aggfunc="sum", fill_value=0)
    return (100 * sums.div(sums.sum(axis="columns"), axis="index")).loc[selected["selector"].unique()]


def _most_chosen(shares: pd.DataFrame) -> pd.DataFrame:
    return shares.loc[:, shares.sum().rank(method="first", ascending=False) <= MOST_COLUMNS]


def _heat_map(axes: Axes, shares: pd.DataFrame, label: str) -> None:
    mesh = axes.pcolormesh(shares.to_numpy(), cmap="Blues", vmin=0, edgecolors="white", lw=0.5)
    step = 1 + shares.shape[1] // (MOST_COLUMNS + 1)
    axes.set_xticks(np.arange(shares.shape[1])[::step] + 0.5, map(str, shares.columns[::step]), rotation=90)
    axes.set_yticks(np.arange(len(shares)) + 0.5, shares.index)
    axes.set(xlabel=label, ylim=(len(shares), 0), frame_on=False)
    axes.tick_params(length=0, labelsize=8)
    axes.grid(False)
    axes.figure.colorbar(mesh, ax=axes, format="{x:.3g}%", pad=0.01, aspect=10).outline.set_visible(False)


def _voxels(selected: pd.DataFrame, voxels: np.ndarray) -> Figure:
    groups = selected.groupby("selector", sort=False)
    cells = np.column_stack([np.unique(axis, return_inverse=True)[1] for axis in voxels.T])
    shape = cells.max(axis=0) + 1
    planes = [plane for plane in ([0, 1], [0, 2], [1, 2]) if shape[plane].min() > 1] or [[0, 1]]
    figure = Figure(figsize=(min(WIDTH_INCHES, 2 + 2 * len(groups)), 0.4 + 1.6 * len(planes)))
    grid = figure.subplots(len(planes), len(groups), squeeze=False)
    shares = np.zeros(len(voxels))
    for panels, (selector, rows) in zip(grid.T, groups, strict=True):
        shares[:] = 0
        shares[rows["feature"]] = 100 * rows["share"]
        for axes, plane in zip(panels, planes, strict=True):
            view = np.full(shape[plane], np.nan)
            np.fmax.at(view, tuple(cells[:, plane].T), shares)
            image = axes.imshow(
                view.T, origin="lower", cmap=VOXEL_COLOURS, vmin=0, vmax=100, interpolation="none"
            )
            axes.set(xticks=[], yticks=[], xlabel="xyz"[plane[0]], ylabel="xyz"[plane[1]], frame_on=False)
        panels[0].set_title(str(selector))
    figure.colorbar(image, ax=grid, format="{x:.0f}%", shrink=0.7, pad=0.02).outline.set_visible(False)
    return figure
