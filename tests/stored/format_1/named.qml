<qgis version="3.22.0" styleCategories="Symbology">
  <pipe>
    <rasterrenderer type="paletted" band="1" opacity="1">
      <colorPalette>
        <paletteEntry value="1" color="#30679d" alpha="255" label="água" />
        <paletteEntry value="2" color="#af9d79" alpha="255" label="R&amp;D &lt;land&gt;" />
      </colorPalette>
    </rasterrenderer>
  </pipe>
</qgis>