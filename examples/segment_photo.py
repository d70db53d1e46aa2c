"""Cut a photograph into regions, measure them, and draw them. Writes photo_regions.png."""

from pathlib import Path

import matplotlib.pyplot as plt
from skimage import color, io, measure, segmentation

import isoseg

photo = io.imread(Path(__file__).parents[1] / "sample_rasters" / "coffee.jpg")
labels = isoseg.segment(photo, regions=8)

for region in measure.regionprops(labels, photo):
    red, green, blue = region.intensity_mean
    print(
        f"region {region.label}: {region.area:7,.0f} pixels, mean colour {red:.0f}, {green:.0f}, {blue:.0f}"
    )

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
left.imshow(segmentation.mark_boundaries(photo, labels))
right.imshow(color.label2rgb(labels, photo, kind="avg"))
left.set_axis_off()
right.set_axis_off()
figure.savefig("photo_regions.png")
