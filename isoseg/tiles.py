"""Tile and halo arithmetic, without I/O."""

from typing import NamedTuple

Shape = tuple[int, int]


class Window(NamedTuple):
    """Rows top..bottom-1 and columns left..right-1 of a grid."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def whole(cls, shape: Shape) -> Window:
        return cls(0, 0, *shape)

    @property
    def shape(self) -> Shape:
        return self.bottom - self.top, self.right - self.left

    @property
    def area(self) -> int:
        height, width = self.shape
        return max(height, 0) * max(width, 0)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def grown(self, halo: int) -> Window:
        return Window(self.top - halo, self.left - halo, self.bottom + halo, self.right + halo)

    def shifted(self, rows: int, cols: int) -> Window:
        return Window(self.top + rows, self.left + cols, self.bottom + rows, self.right + cols)

    def clipped(self, other: Window) -> Window:
        """The part shared with `other`; its area is 0 if there is none."""
        return Window(
            max(self.top, other.top),
            max(self.left, other.left),
            min(self.bottom, other.bottom),
            min(self.right, other.right),
        )

    def within(self, outer: Window) -> tuple[slice, slice]:
        """Slices that cut this window from an array that holds `outer`."""
        return self.shifted(-outer.top, -outer.left).slices


def tiles_touching(window: Window, tile_shape: Shape, bounds: Window) -> list[Window]:
    """The tiles of a grid anchored at (0, 0) that meet `window`, cut to `bounds`, row by row."""
    height, width = tile_shape
    return [
        Window(top, left, top + height, left + width).clipped(bounds)
        for top in range(window.top // height * height, window.bottom, height)
        for left in range(window.left // width * width, window.right, width)
    ]


def tiles_over(shape: Shape, tile_shape: Shape) -> list[Window]:
    """Tiles that cover a grid once, row by row."""
    whole = Window.whole(shape)
    return tiles_touching(whole, tile_shape, whole)
