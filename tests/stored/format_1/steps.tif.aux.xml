<PAMDataset>
  <PAMRasterBand band="1">
    <CategoryNames>
      <Category />
      <Category>Class 1</Category>
      <Category>Class 2</Category>
      <Category>Class 3</Category>
    </CategoryNames>
    <GDALRasterAttributeTable tableType="thematic">
      <FieldDefn index="0">
        <Name>Value</Name>
        <Type>0</Type>
        <Usage>5</Usage>
      </FieldDefn>
      <FieldDefn index="1">
        <Name>Count</Name>
        <Type>1</Type>
        <Usage>1</Usage>
      </FieldDefn>
      <FieldDefn index="2">
        <Name>Name</Name>
        <Type>2</Type>
        <Usage>2</Usage>
      </FieldDefn>
      <FieldDefn index="3">
        <Name>Red</Name>
        <Type>0</Type>
        <Usage>6</Usage>
      </FieldDefn>
      <FieldDefn index="4">
        <Name>Green</Name>
        <Type>0</Type>
        <Usage>7</Usage>
      </FieldDefn>
      <FieldDefn index="5">
        <Name>Blue</Name>
        <Type>0</Type>
        <Usage>8</Usage>
      </FieldDefn>
      <FieldDefn index="6">
        <Name>Hectares</Name>
        <Type>1</Type>
        <Usage>0</Usage>
      </FieldDefn>
      <Row index="0">
        <F>1</F>
        <F>3217</F>
        <F>Class 1</F>
        <F>175</F>
        <F>139</F>
        <F>103</F>
        <F>261.24019993405307</F>
      </Row>
      <Row index="1">
        <F>2</F>
        <F>1799</F>
        <F>Class 2</F>
        <F>12</F>
        <F>85</F>
        <F>30</F>
        <F>146.08910958552815</F>
      </Row>
      <Row index="2">
        <F>3</F>
        <F>104</F>
        <F>Class 3</F>
        <F>230</F>
        <F>230</F>
        <F>139</F>
        <F>8.445391661943907</F>
      </Row>
    </GDALRasterAttributeTable>
  </PAMRasterBand>
</PAMDataset>