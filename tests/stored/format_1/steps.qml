<qgis version="3.22.0" styleCategories="Symbology">
  <pipe>
    <rasterrenderer type="paletted" band="1" opacity="1">
      <colorPalette>
        <paletteEntry value="1" color="#af8b67" alpha="255" label="Class 1" />
        <paletteEntry value="2" color="#0c551e" alpha="255" label="Class 2" />
        <paletteEntry value="3" color="#e6e68b" alpha="255" label="Class 3" />
      </colorPalette>
    </rasterrenderer>
  </pipe>
</qgis>