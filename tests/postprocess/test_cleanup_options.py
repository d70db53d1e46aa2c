import pytest

from isoseg.errors import OptionError
from isoseg.options.cleanup import CleanupOptions, GroundArea


@pytest.mark.parametrize(
    ("given", "area"),
    [
        ("50", 50),
        (0, 0),
        ("900m2", GroundArea(900)),
        ("0.07 ha", GroundArea(700)),
        ("1KM²", GroundArea(1e6)),
        ("0.25m2", GroundArea(0.25)),
    ],
)
def test_areas_parse_and_so_does_the_result(given, area):
    for form in (given, area, str(area)):
        assert CleanupOptions(min_area=form).min_area == area


@pytest.mark.parametrize("given", [-1, 2.5, True, "ha", "-1ha", "nanha", "infm2", "5 acres", 1_000_001])
def test_impossible_areas_are_refused(given):
    with pytest.raises(OptionError, match=r"`min_area` must be .* 0\.5ha"):
        CleanupOptions(min_area=given)
