// The map is a palette PNG, so new colours need only a new palette, and no pixel is touched.

function crc32(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

// A copy of `png` in which index i + 1 has colors[i], as [red, green, blue, alpha]. Index 0 stays clear.
function repainted(png, colors) {
  const bytes = png.slice();
  const view = new DataView(bytes.buffer);
  for (let start = 8; start < bytes.length; start += view.getUint32(start) + 12) {
    const chunk = bytes.subarray(start + 4, start + 8 + view.getUint32(start));
    const type = String.fromCharCode(...chunk.subarray(0, 4));
    if (type === "PLTE") chunk.set(colors.flatMap((color) => color.slice(0, 3)), 4 + 3);
    else if (type === "tRNS") chunk.set(colors.map((color) => color[3]), 4 + 1);
    else continue;
    view.setUint32(start + 4 + chunk.length, crc32(chunk));
  }
  return new Blob([bytes], { type: "image/png" });
}

// The palette index at a place in the picture, given as shares of its width and height.
async function indexAt(png, count, x, y) {
  // Indices are spread over two channels, since some browsers add noise to what a canvas returns.
  const spread = (digit) => digit * 16 + 8;
  const colors = Array.from({ length: count }, (_, i) => [spread((i + 1) >> 4), spread((i + 1) & 15), 0, 255]);
  const picture = await createImageBitmap(repainted(png, colors));
  const context = document.createElement("canvas").getContext("2d");
  context.drawImage(picture, -Math.floor(x * picture.width), -Math.floor(y * picture.height));
  const [high, low] = context.getImageData(0, 0, 1, 1).data;
  return (high >> 4) * 16 + (low >> 4);
}
