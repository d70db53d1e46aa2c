"""The steps of a recipe, as plain numbers. Their fields are the stored format: add, never change.

Band values are physical ones, and bands are counted from 0 among those in use.
"""

from dataclasses import dataclass

from isoseg.options.limits import MAX_WINDOW

CURVES = ("none", "log", "box-cox", "yeo-johnson")
LIMIT = 1e12  # Every step is cut off at plus or minus this, so that squared distances fit in float32.


def require(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


@dataclass(frozen=True)
class Scale:
    """x -> (x - centre) * gain."""

    centre: float = 0.0
    gain: float = 1.0


@dataclass(frozen=True)
class Lab:
    """Three bands, as sRGB from `black` to `white`, become L*, a* and b*."""

    black: float
    white: float
    rgb: tuple[int, ...] = (0, 1, 2)
    """Which band is red, which green and which blue."""

    def __post_init__(self) -> None:
        require(self.black < self.white and sorted(self.rgb) == [0, 1, 2], "impossible colours")


@dataclass(frozen=True)
class Stretch:
    """One band: x -> after(curve(before(x clipped to low..high))).

    The curves are u, sign(u) log(1 + |u|), ((1 + u)^power - 1) / power, and Yeo-Johnson's.
    """

    before: Scale
    after: Scale = Scale()
    curve: str = "none"
    power: float = 0.0
    low: float | None = None
    high: float | None = None

    def __post_init__(self) -> None:
        require(self.curve in CURVES, f"unknown curve {self.curve!r}")


@dataclass(frozen=True)
class Taper:
    """Shorten lengths: r -> knee log(1 + r / knee).

    First the whole offset of the components from `centres`, with `joint_knee`; then each one's own.
    """

    centres: tuple[float, ...]
    joint_knee: float
    own_knee: float

    def __post_init__(self) -> None:
        require(
            all(1 / LIMIT <= knee <= LIMIT for knee in (self.joint_knee, self.own_knee)), "impossible knee"
        )


@dataclass(frozen=True)
class Index:
    """scale((A - B) / (A + B)), the ratio being kept within -1..1, and 0 where A + B is."""

    first: int
    second: int
    scale: Scale = Scale()


@dataclass(frozen=True)
class Denoise:
    """For each stride in turn, the weighted mean of a pixel and the eight that lie a stride from it.

    A valid pixel at distance r in feature space weighs (1 - (r / radius)^2)^2, or 0 beyond the radius.
    """

    strides: tuple[int, ...]
    radius: float

    def __post_init__(self) -> None:
        require(min(self.strides, default=0) > 0 and self.halo <= MAX_WINDOW // 2, "impossible strides")
        require(1 / LIMIT <= self.radius <= LIMIT, "impossible denoising radius")

    @property
    def halo(self) -> int:
        return sum(self.strides)


@dataclass(frozen=True)
class Term:
    """One band's share of a brightness: scale(x), or 0 if x is outside low..high, as a hot pixel is."""

    band: int
    low: float
    high: float
    scale: Scale


@dataclass(frozen=True)
class Texture:
    """For each size, its scale of the standard deviation of the sum of `terms` in such a window."""

    terms: tuple[Term, ...]
    sizes: tuple[int, ...]
    scales: tuple[Scale, ...]

    def __post_init__(self) -> None:
        require(len(self.terms) > 0 and len(self.sizes) == len(self.scales) > 0, "incomplete texture")
        require(all(3 <= size <= MAX_WINDOW and size % 2 == 1 for size in self.sizes), "impossible window")


@dataclass(frozen=True)
class Energy:
    """Describe a window's texture, from the features so far of the pixels within `lows`..`highs`.

    They and the energies of their mix, `brightness`, are pooled; then x -> matrix (x - centres).
    """

    size: int
    lows: tuple[float, ...]
    highs: tuple[float, ...]
    brightness: tuple[float, ...]
    centres: tuple[float, ...] = ()
    matrix: tuple[tuple[float, ...], ...] = ()

    def __post_init__(self) -> None:
        require(3 <= self.size <= MAX_WINDOW and self.size % 2 == 1, "impossible window")
        require(len(self.lows) == len(self.highs) == len(self.brightness), "incomplete energy")
        require(all(len(row) == len(self.centres) for row in self.matrix), "incomplete energy")
