"""Which of an input's bands are used."""

from collections.abc import Sequence

from isoseg.bands import Band, BandSet, name_key, positions_named
from isoseg.errors import DataError


def choose_bands(
    name: str, offered: Sequence[Band], wanted: Sequence[int | str] | None, like: BandSet | None
) -> list[Band]:
    """The `wanted` bands of the input called `name`; or else those that match `like`; or else all."""
    if wanted is None:
        return list(offered) if like is None else _matching(name, offered, like)
    chosen = [_find(name, offered, band) for band in wanted]
    if like is None or len(chosen) == len(like):
        return chosen
    # The same option made `like`, which then lost its dead bands.
    if len(offered) == like.offered and {band.number for band in like.used} <= {
        band.number for band in chosen
    }:
        return [offered[band.number - 1] for band in like.used]
    raise DataError(
        f"`bands` gives {_count(len(chosen))} but the model uses {len(like)} ({listing(like.used)}); "
        "give as many, in that order"
    )


def listing(bands: Sequence[Band]) -> str:
    labels = [band.label for band in bands]
    return ", ".join(labels if len(labels) <= 14 else [*labels[:6], "...", *labels[-2:]])


def _find(name: str, offered: Sequence[Band], wanted: int | str) -> Band:
    if isinstance(wanted, int):
        if wanted > len(offered):
            raise DataError(f"`bands` asks for band {wanted} but {name} has {_count(len(offered))}")
        return offered[wanted - 1]
    found = positions_named(offered, wanted)
    if len(found) > 1:
        numbers = " and ".join(str(index + 1) for index in found)
        raise DataError(f"bands {numbers} of {name} are all called {wanted!r}; give `bands` as numbers")
    if found:
        return offered[found[0]]
    if any(band.name or band.common_name for band in offered):
        raise DataError(f"{name} has no band called {wanted!r}; choose `bands` from {listing(offered)}")
    raise DataError(f"the bands of {name} have no names; give `bands` as numbers from 1 to {len(offered)}")


def _matching(name: str, offered: Sequence[Band], like: BandSet) -> list[Band]:
    by_position = _by_position(offered, like)
    if all(band.name for band in like.used):
        found = [_namesakes(offered, band) for band in like.used]
        if all(len(bands) == 1 for bands in found) and len({bands[0] for bands in found}) == len(
            set(like.used)
        ):
            return [bands[0] for bands in found]
        missing = [band for band, bands in zip(like.used, found, strict=True) if not bands]
        if missing and all(band.name for band in by_position or offered):
            raise DataError(
                f"{name} lacks the model's {listing(missing)}: it has {listing(offered)}; if those are "
                "the same bands under other names, give them in the model's order with `bands`"
            )
        if by_position and not missing:
            return _in_order_of_repeats(found, by_position)
    if by_position is None:
        raise DataError(
            f"{name} has {_count(len(offered))} but the model uses {len(like)} ({listing(like.used)}); "
            "give the matching ones with `bands`, map separate scenes with `each`, or fit a new model"
        )
    return by_position


def _by_position(offered: Sequence[Band], like: BandSet) -> list[Band] | None:
    if len(offered) == like.offered:
        return [offered[band.number - 1] for band in like.used]
    return list(offered) if len(offered) == len(like) else None


def _in_order_of_repeats(found: list[list[Band]], by_position: list[Band]) -> list[Band]:
    """In a stack of dates, the model's second red band is the input's second red band."""
    if any(len(bands) != found.count(bands) for bands in found):
        return by_position
    return [bands[found[:index].count(bands)] for index, bands in enumerate(found)]


def _namesakes(offered: Sequence[Band], band: Band) -> list[Band]:
    """Common names overrule the others, for B4 is near infrared on Landsat 7 but red on Landsat 8."""
    named = [other for other in offered if other.name]
    alike = [other for other in named if band.common_name and other.common_name == band.common_name]
    possible = alike or [other for other in named if not (band.common_name and other.common_name)]
    return [other for other in possible if name_key(other.label) == name_key(band.label)] or alike


def _count(bands: int) -> str:
    return "1 band" if bands == 1 else f"{bands} bands"
