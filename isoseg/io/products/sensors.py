"""Each sensor's bands in spectral order, and how to tell the sensor from names."""

import re
from collections.abc import Collection

Sensor = dict[str, str]
"""Common names by band, in spectral order."""


def _sensor(bands: str) -> Sensor:
    return dict(band.split("=") for band in bands.split())


MSI = _sensor(
    "b1=coastal b2=blue b3=green b4=red b5=rededge071 b6=rededge075 b7=rededge078 b8=nir b8a=nir08 "
    "b9=nir09 b10=cirrus b11=swir16 b12=swir22"
)
OLI = _sensor(
    "b1=coastal b2=blue b3=green b8=pan b4=red b5=nir b9=cirrus b6=swir16 b7=swir22 b10=lwir11 b11=lwir12"
)
TM = _sensor(
    "b1=blue b2=green b3=red b8=pan b4=nir b5=swir16 b7=swir22 b6=lwir b6_vcid_1=lwir b6_vcid_2=lwir"
)
MSS = _sensor("b1=green b2=red b3=rededge b4=nir")
EARLY_MSS = _sensor("b4=green b5=red b6=rededge b7=nir b8=lwir")

LANDSAT_ID = re.compile(
    r"(?<![A-Z])L[COTEM](0\d_L[12]\w\w_\d{6}_\d{8}(_\d{8}_\d\d_\w\w)?|\d{14}[A-Z]{3}\d\d)"
)
_BY_NAME = (
    (r"(?<![A-Z])L[COT]0?[89][_\d]|HLS\.L30|(?i:landsat[_ -]?[89])", OLI),
    (r"(?<![A-Z])L[TE]0?[457][_\d]|(?i:landsat[_ -]?[457])", TM),
    (r"(?<![A-Z])LM0?[45][_\d]", MSS),
    (r"(?<![A-Z])LM0?[123][_\d]", EARLY_MSS),
    (r"(?<![A-Z])(S2[A-D]_|T\d\d[A-Z]{3}_\d{8}T)|HLS\.S30|(?i:sentinel[_ -]?2)", MSI),
)


def sensor_of(bands: Collection[str], *names: str) -> Sensor:
    """From the first of `names` that tells, or else from the bands themselves. Empty if unknown."""
    for name in names:
        for pattern, sensor in _BY_NAME:
            if re.search(pattern, name):
                return sensor
    # Sentinel-2 pads its numbers, and Landsat does not.
    padded = set(bands) <= {f"B{number:02}" for number in range(1, 13)}
    telling = {"B08", "B12"} & set(bands) or set(bands) == {"B02", "B03", "B04"}
    return MSI if "B8A" in bands or (padded and telling) else {}
