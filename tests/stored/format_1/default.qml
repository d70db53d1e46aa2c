<qgis version="3.22.0" styleCategories="Symbology">
  <pipe>
    <rasterrenderer type="paletted" band="1" opacity="1">
      <colorPalette>
        <paletteEntry value="1" color="#30679d" alpha="255" label="Class 1" />
        <paletteEntry value="2" color="#0c551e" alpha="255" label="Class 2" />
        <paletteEntry value="3" color="#af9d79" alpha="255" label="Class 3" />
        <paletteEntry value="4" color="#f8d49d" alpha="255" label="Class 4" />
      </colorPalette>
    </rasterrenderer>
  </pipe>
</qgis>