"""Pictures of voxel maps, as slices through their own mask. No anatomical template is assumed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from nibabel.affines import voxel_sizes
from nibabel.orientations import apply_orientation, io_orientation

from calibration.report.page import WIDTH_INCHES

MOST_SLICES = 6
MOST_COLUMNS = 4  # of maps, when each is a single slice
PANEL_INCHES = 3.0


class Slices:
    """Slices across the mask's thinnest axis (axial, for a whole brain), through its strongest weights."""

    def __init__(self, mask: np.ndarray, affine: np.ndarray, strength: np.ndarray) -> None:
        orientation = io_orientation(affine)
        columns = np.full(mask.shape, -1)
        columns[mask] = np.arange(mask.sum())
        columns = apply_orientation(columns, orientation)
        places = np.argwhere(columns >= 0)
        columns = columns[tuple(map(slice, places.min(axis=0), places.max(axis=0) + 1))]
        axis = 2 if min(columns.shape) > 1 else 2 - int(np.argmin(columns.shape[::-1]))
        planes = [plane.T for plane in np.moveaxis(columns, axis, 0) if (plane >= 0).any()]
        totals = np.array([strength[plane[plane >= 0]].sum() for plane in planes])
        slabs = np.array_split(np.arange(len(planes)), min(MOST_SLICES, len(planes)))
        self._planes = [planes[slab[totals[slab].argmax()]] for slab in slabs]
        width, height = np.delete(voxel_sizes(affine)[np.argsort(orientation[:, 0])], axis)
        self._aspect = height / width

    def parcels(self, labels: np.ndarray) -> Figure:
        figure, [panel] = self._panels(1)
        colours = colormaps["tab20"](np.arange(labels.max() + 1) * 7 % 20)
        self._draw(panel, labels, cmap=ListedColormap(colours), vmin=-0.5, vmax=labels.max() + 0.5)
        return figure

    def weights(self, maps: np.ndarray, names: Sequence[str]) -> Figure:
        """One panel for each of the (maps, voxels), on one scale. The top hundredth saturates it."""
        figure, panels = self._panels(len(maps))
        top = np.percentile(np.abs(maps), 99) or np.abs(maps).max() or 1.0
        for panel, values, name in zip(panels, maps, names, strict=True):
            image = self._draw(panel, values, cmap="RdBu_r", vmin=-top, vmax=top)
            panel.set_title(name, loc="left")
        figure.colorbar(image, ax=panels, label="Weight of a voxel", extend="both", fraction=0.02, aspect=20)
        return figure

    def _panels(self, count: int) -> tuple[Figure, list[Axes]]:
        height, width = self._mosaic().shape
        columns = min(count, max(MOST_COLUMNS // len(self._planes), 1))
        rows = -(-count // columns)
        row_inches = min(0.9 * WIDTH_INCHES / columns * self._aspect * height / width, PANEL_INCHES) + 0.35
        figure = Figure(figsize=(WIDTH_INCHES, rows * row_inches))
        return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]

    def _mosaic(self) -> np.ndarray:
        """The slices side by side, as each place's voxel number, or −1."""
        return np.hstack([np.pad(plane, 1, constant_values=-1) for plane in self._planes])

    def _draw(self, panel: Axes, values: np.ndarray, **colouring: Any) -> AxesImage:
        mosaic = self._mosaic()
        panel.set(xticks=[], yticks=[], facecolor="#30353c")
        picture = np.ma.array(values[mosaic], mask=mosaic < 0)
        return panel.imshow(picture, origin="lower", aspect=self._aspect, interpolation="none", **colouring)
