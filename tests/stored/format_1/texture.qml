<qgis version="3.22.0" styleCategories="Symbology">
  <pipe>
    <rasterrenderer type="paletted" band="1" opacity="1">
      <colorPalette>
        <paletteEntry value="1" color="#0c0c0c" alpha="255" label="Class 1" />
        <paletteEntry value="2" color="#8b8b8b" alpha="255" label="Class 2" />
      </colorPalette>
    </rasterrenderer>
  </pipe>
</qgis>