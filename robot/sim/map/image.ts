/** Above the 4000 × 4000 that SLAM tools save by default. */
const MAX_PIXELS = 4096 * 4096;

export interface MapImage {
  width: number;
  height: number;
  /** From 0 for black to 1 for white, counting pixels from the top left. NaN where it is not opaque. */
  shade(pixel: number): number;
}

const GAP = String.raw`(?:\s|#[^\r\n]*[\r\n])+`;
const PGM_HEADER = new RegExp(String.raw`^P([25])${GAP}(\d+)${GAP}(\d+)${GAP}(\d+)\s`);

export async function decodeMapImage(bytes: Buffer): Promise<MapImage> {
  if (/^P[25]/.test(bytes.toString("latin1", 0, 2))) return decodePgm(bytes);
  const { default: sharp } = await import("sharp");
  const { data, info } = await sharp(bytes, { limitInputPixels: MAX_PIXELS, ignoreIcc: true })
    .toColourspace("srgb")
    .ensureAlpha()
    .raw()
    .toBuffer({ resolveWithObject: true });
  const shade = (pixel: number): number => {
    const at = pixel * 4;
    const sum = data.readUInt8(at) + data.readUInt8(at + 1) + data.readUInt8(at + 2);
    return data[at + 3] === 255 ? sum / (3 * 255) : Number.NaN;
  };
  return { width: info.width, height: info.height, shade };
}

function decodePgm(bytes: Buffer): MapImage {
  const header = PGM_HEADER.exec(bytes.toString("latin1", 0, 4096));
  const [kind, width = 0, height = 0, white = 0] = header?.slice(1).map(Number) ?? [];
  const pixels = width * height;
  if (!header || pixels === 0 || white === 0 || white > 0xffff) throw new Error("its PGM header is damaged");
  if (pixels > MAX_PIXELS) throw new Error(`${width} × ${height} is over the limit of ${MAX_PIXELS} pixels`);

  let body = bytes.subarray(header[0].length);
  const depth = white > 255 ? 2 : 1;
  // A header written in text mode on Windows ends in two bytes, where the format has one.
  if (header[0].endsWith("\r") && body[0] === 0x0a && body.length > pixels * depth) body = body.subarray(1);
  const words = kind === 2 ? (body.toString("latin1").replace(/#.*/g, "").match(/\d+/g) ?? []) : undefined;
  const found = words?.length ?? Math.floor(body.length / depth);
  if (found < pixels) throw new Error(`it ends after ${found} of its ${width} × ${height} pixels`);
  const level = (pixel: number): number =>
    words ? Number(words[pixel]) : body.readUIntBE(pixel * depth, depth);
  return { width, height, shade: (pixel) => level(pixel) / white };
}
