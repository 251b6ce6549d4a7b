import { expect, test } from "@jest/globals";
import sharp from "sharp";
import { i420ToRgb, toPixels } from "./convert.ts";
import { isImageFile, pack, rawFormatOf } from "./formats.ts";
import { decodeImage, encodeJpeg, resize, sizeOfImage, sizeWithin } from "./images.ts";

/** Red and blue, and the same in BT.601. */
const RGB = [
  [255, 0, 0],
  [0, 0, 255],
];
const YUV = [
  [81, 90, 240],
  [41, 240, 110],
];

const convert = (picture) => toPixels(pack(picture, rawFormatOf(picture.format)));

/** The colour of each corner. */
async function corners(pixels) {
  const { width, height, data, layout } = pixels.layout === "i420" ? await i420ToRgb(pixels) : pixels;
  const at = (x, y) =>
    [0, 1, 2].map((channel) => Math.round(data[(y * width + x) * layout.length + channel] / 255) * 255);
  return [at(0, 0), at(width - 1, 0), at(0, height - 1), at(width - 1, height - 1)];
}
const CHEQUER = [RGB[0], RGB[1], RGB[1], RGB[0]];

/** One plane of a chequer: `cell` gives the bytes of `across` pixels in one of the two colours. */
function plane({ width, height, stride }, cell, across = 1) {
  const data = Buffer.alloc(stride * height, 7);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < Math.floor(width / across); x++) {
      const bytes = cell(x * across < width / 2 === y < height / 2 ? 0 : 1);
      data.set(bytes, y * stride + x * bytes.length);
    }
  }
  return data;
}

const yuyv = ([y, u, v]) => [y, u, y, v];
const uyvy = ([y, u, v]) => [u, y, v, y];

test.each([
  ["rgb8", (i) => RGB[i]],
  ["bgr8", (i) => RGB[i].toReversed()],
  ["rgba8", (i) => [...RGB[i], 0]],
  ["BGRA8", (i) => [...RGB[i].toReversed(), 0]],
  ["yuyv", (i) => yuyv(YUV[i]), 2],
  ["yuv422_yuy2", (i) => yuyv(YUV[i]), 2],
  ["uyvy", (i) => uyvy(YUV[i]), 2],
  ["yuv422", (i) => uyvy(YUV[i]), 2],
])(
  "%s with padded rows and an odd size keeps its colours, scaled and as JPEG too",
  async (format, cell, across = 1) => {
    const size = { width: 129, height: 97, stride: 520 };
    const pixels = await convert({ format, ...size, data: plane(size, cell, across) });
    expect(pixels).toMatchObject({ width: 128, height: 96 });
    expect(await corners(pixels)).toEqual(CHEQUER);
    expect(await corners(await resize(pixels, { width: 64, height: 48 }))).toEqual(CHEQUER);
    const jpeg = await encodeJpeg(pixels);
    expect(await corners(await decodeImage(jpeg.data, jpeg, { maxWidth: 64, maxHeight: 64 }))).toEqual(
      CHEQUER,
    );
  },
);

test.each(["i420", "nv12", "nv21"])(
  "%s with padded rows and an odd size keeps its colours",
  async (format) => {
    const size = { width: 41, height: 31, stride: 48 };
    const half = { width: 21, height: 16, stride: format === "i420" ? 24 : 48 };
    const chroma = { i420: [[1], [2]], nv12: [[1, 2]], nv21: [[2, 1]] }[format];
    const planes = chroma.map((order) => plane(half, (i) => order.map((index) => YUV[i][index])));
    const data = Buffer.concat([plane(size, (i) => [YUV[i][0]]), ...planes]);
    expect(await corners(await convert({ format, ...size, data }))).toEqual(CHEQUER);
  },
);

async function shades(format, samples, bigEndian = false) {
  const data = Buffer.from(samples.buffer);
  if (bigEndian) samples.BYTES_PER_ELEMENT === 2 ? data.swap16() : data.swap32();
  // At an odd offset, as in a message.
  const picture = {
    format,
    width: 2,
    height: 2,
    bigEndian,
    data: Buffer.concat([Buffer.of(0), data]).subarray(1),
  };
  return [...(await i420ToRgb(await convert(picture))).data.filter((_, index) => index % 3 === 0)];
}

test.each([
  ["16UC1", Uint16Array, 1000, 0],
  ["mono16", Uint16Array, 1000, 0],
  ["32FC1", Float32Array, 1, Number.NaN],
  ["32FC1", Float32Array, 1, Number.POSITIVE_INFINITY],
  ["32FC1", Float32Array, 1, -1],
])(
  "depth as %s is visible, empty where invalid, and steady when the scene changes",
  async (format, Samples, metre, invalid) => {
    const [empty, near, far] = await shades(format, Samples.of(invalid, metre, 4 * metre, 2 * metre));
    expect(empty).toBe(0);
    expect(Math.min(near, far)).toBeGreaterThan(50);
    expect(Math.abs(near - far)).toBeGreaterThan(30);
    const changed = await shades(format, Samples.of(0.1 * metre, metre, 4 * metre, 60 * metre), true);
    expect(changed.slice(1, 3)).toEqual([near, far]);
  },
);

test("8-bit grey keeps its levels", async () => {
  expect(await shades("mono8", Uint8Array.of(0, 64, 128, 255))).toEqual([0, 64, 128, 255]);
});

test("a large conversion lets the event loop run meanwhile", async () => {
  let turns = 0;
  let timer = setImmediate(function count() {
    turns++;
    timer = setImmediate(count);
  });
  const data = Buffer.alloc(1920 * 1080 * 2, Buffer.from(yuyv(YUV[0])));
  const pixels = await convert({ format: "yuyv", width: 1920, height: 1080, data });
  clearImmediate(timer);
  expect(turns).toBeGreaterThan(5);
  const planes = YUV[0].map((level, index) => Buffer.alloc((1920 * 1080) / (index ? 4 : 1), level));
  expect(Buffer.concat(planes).equals(pixels.data)).toBe(true);
});

test("a picture is copied, so its sender may reuse the buffer", () => {
  const data = new Uint8Array(12).fill(9);
  const packed = pack({ width: 2, height: 2, data }, "rgb");
  data.fill(0);
  expect([...packed.data]).toEqual(Array(12).fill(9));
});

test("a grey PNG of an odd size loses its last row and column", async () => {
  const png = await sharp(Buffer.alloc(15 * 15, 200), { raw: { width: 15, height: 15, channels: 1 } })
    .toColourspace("b-w")
    .png()
    .toBuffer();
  const pixels = await decodeImage(png, await sizeOfImage(png), { maxWidth: 99, maxHeight: 99 });
  expect(pixels).toMatchObject({ layout: "rgb", width: 14, height: 14 });
  expect([...pixels.data]).toEqual(Array(14 * 14 * 3).fill(200));
});

test("a cap keeps the picture's shape", () => {
  expect(sizeWithin({ width: 3840, height: 2160 }, { maxWidth: 1920, maxHeight: 1920 })).toEqual({
    width: 1920,
    height: 1080,
  });
  expect(sizeWithin({ width: 640, height: 480 }, { maxWidth: 1920, maxHeight: 241 })).toEqual({
    width: 320,
    height: 240,
  });
});

test.each(["jpg", "JPEG", "png", "rgb8; jpeg compressed bgr8", "bgr8; png compressed "])(
  "%s names an image",
  (name) => {
    expect(isImageFile({ format: name, width: 4 })).toBe(true);
  },
);

test.each([
  [{ format: "32SC4" }, '"32sc4" is none of rgb'],
  [{ height: 5, width: 6 }, "needs 72 bytes, and has 48"],
  [{ stride: 11 }, "a stride of 11 cannot hold"],
  [{ width: 1 }, "each side must be 2 to 8192"],
  [{ height: Number.NaN }, "each side must be"],
])("a picture with %j is refused with the cause", (fault, words) => {
  expect(() => convert({ format: "rgb", width: 4, height: 4, data: new Uint8Array(48), ...fault })).toThrow(
    words,
  );
});

test("only JPEG and PNG reach the image decoder", async () => {
  await expect(sizeOfImage(Buffer.from('<svg width="9" height="9"/>'))).rejects.toThrow(
    "neither a JPEG nor a PNG",
  );
});

test("a JPEG's size is that of its own frame header, and not of a thumbnail before it", async () => {
  const jpegOfSize = async (width, height) =>
    (await encodeJpeg({ layout: "rgb", width, height, data: new Uint8Array(3 * width * height) })).data;
  const [picture, thumbnail] = [await jpegOfSize(321, 47), await jpegOfSize(8, 8)];
  const segment = Buffer.of(0xff, 0xff, 0xe1, 0, 0);
  segment.writeUInt16BE(2 + thumbnail.length, 3);
  const jpeg = Buffer.concat([picture.subarray(0, 2), segment, thumbnail, picture.subarray(2)]);
  expect(await sizeOfImage(jpeg)).toEqual({ width: 321, height: 47 });
  await expect(sizeOfImage(jpeg.subarray(0, 40))).rejects.toThrow("no frame header");
  jpeg.fill(
    0xfe,
    jpeg.lastIndexOf("ffc0", undefined, "hex") + 5,
    jpeg.lastIndexOf("ffc0", undefined, "hex") + 9,
  );
  await expect(sizeOfImage(jpeg)).rejects.toThrow("too large");
});
