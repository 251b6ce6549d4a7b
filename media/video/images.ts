/** JPEG, PNG and scaling. All of it runs on sharp's threads, and sharp is loaded on first use. */
import type { Sharp, SharpOptions } from "sharp";
import { i420ToRgb, planesOf } from "./convert.ts";
import { MAX_SIDE } from "./formats.ts";
import type { Pixels } from "./picture.ts";

export const DEFAULT_QUALITY = 75;

export interface Size {
  width: number;
  height: number;
}

export interface Bounds {
  maxWidth: number;
  maxHeight: number;
}

export interface Jpeg extends Size {
  data: Uint8Array;
}

let loading: Promise<(data: Uint8Array, options: SharpOptions) => Sharp> | undefined;

function loadSharp(): NonNullable<typeof loading> {
  loading ??= import("sharp").then(({ default: sharp }) => {
    // No picture is ever seen twice.
    sharp.cache(false);
    return sharp;
  });
  return loading;
}

export async function openImage(data: Uint8Array, raw?: SharpOptions["raw"]): Promise<Sharp> {
  // Webcams often pad or cut the end of a JPEG, which shows well enough.
  return (await loadSharp())(data, { raw, failOn: "error", limitInputPixels: MAX_SIDE ** 2 });
}

function openPixels({ layout, width, height, data }: Pixels): Promise<Sharp> {
  return openImage(data, { width, height, channels: layout === "rgba" ? 4 : 3, premultiplied: false });
}

/** The largest even size within the bounds that keeps the shape, and is no larger than the picture. */
export function sizeWithin({ width, height }: Size, { maxWidth, maxHeight }: Bounds): Size {
  const scale = Math.min(1, maxWidth / width, maxHeight / height);
  const even = (side: number): number => Math.max(2, Math.round(side * scale) & ~1);
  return { width: even(width), height: even(height) };
}

export function isJpeg(data: Uint8Array): boolean {
  return data[0] === 0xff && data[1] === 0xd8;
}

export function isPng(data: Uint8Array): boolean {
  return data[0] === 0x89 && data[1] === 0x50;
}

/** The markers of a JPEG's frame header, one for each way of coding. */
const START_OF_FRAME = new Set([
  0xc0, 0xc1, 0xc2, 0xc3, 0xc5, 0xc6, 0xc7, 0xc9, 0xca, 0xcb, 0xcd, 0xce, 0xcf,
]);

/** Read here, so that a JPEG which goes on as it is need not wait for sharp to load. */
function sizeOfJpeg(data: Uint8Array): Size {
  const view = new DataView(data.buffer, data.byteOffset, data.length);
  for (let at = 2; at + 9 <= data.length; ) {
    const marker = view.getUint8(at + 1);
    // Decoders skip fill and stray bytes between segments.
    if (data[at] !== 0xff || marker === 0xff || marker < 0xc0) at++;
    else if (START_OF_FRAME.has(marker))
      return { width: view.getUint16(at + 7), height: view.getUint16(at + 5) };
    else at += 2 + view.getUint16(at + 2);
  }
  throw new Error("the JPEG has no frame header");
}

/** It throws for anything but a JPEG or a PNG. */
export async function sizeOfImage(data: Uint8Array): Promise<Size> {
  if (!isJpeg(data) && !isPng(data)) throw new Error("it is neither a JPEG nor a PNG");
  const { width, height } = isJpeg(data) ? sizeOfJpeg(data) : await (await openImage(data)).metadata();
  if (width * height > MAX_SIDE ** 2) throw new Error(`a ${width} × ${height} picture is too large to show`);
  if (Math.min(width, height) < 2) throw new Error(`a ${width} × ${height} picture is too small to show`);
  return { width, height };
}

/** Decodes a JPEG or a PNG of a known size, to fit the bounds. */
export async function decodeImage(data: Uint8Array, own: Size, bounds: Bounds): Promise<Pixels> {
  const size = sizeWithin(own, bounds);
  const image = (await openImage(data)).removeAlpha().toColourspace("srgb");
  const scaled = own.width > bounds.maxWidth || own.height > bounds.maxHeight;
  const sized = scaled ? image.resize({ ...size, fit: "fill" }) : image.extract({ left: 0, top: 0, ...size });
  return { layout: "rgb", ...size, data: await sized.raw().toBuffer() };
}

export async function resize(pixels: Pixels, size: Size): Promise<Pixels> {
  if (size.width === pixels.width && size.height === pixels.height) return pixels;
  const scale = (image: Sharp, { width, height }: Size): Promise<Buffer> =>
    image.resize({ width, height, fit: "fill", kernel: "linear" }).raw().toBuffer();
  if (pixels.layout !== "i420") {
    // A camera's alpha is often zero, by which scaling would multiply the colours.
    const opaque =
      pixels.layout === "rgb" ? pixels.data : await (await openPixels(pixels)).removeAlpha().raw().toBuffer();
    const image = await openPixels({ ...pixels, layout: "rgb", data: opaque });
    return { layout: "rgb", ...size, data: await scale(image, size) };
  }
  const planes = planesOf(pixels).map(async (plane, index) => {
    const of = ({ width, height }: Size): Size =>
      index === 0 ? { width, height } : { width: width / 2, height: height / 2 };
    return scale((await openImage(plane, { ...of(pixels), channels: 1 })).toColourspace("b-w"), of(size));
  });
  return { layout: "i420", ...size, data: Buffer.concat(await Promise.all(planes)) };
}

export async function encodeJpeg(pixels: Pixels, quality = DEFAULT_QUALITY): Promise<Jpeg> {
  const image = await openPixels(pixels.layout === "i420" ? await i420ToRgb(pixels) : pixels);
  const data = await image.removeAlpha().jpeg({ quality, optimiseCoding: false }).toBuffer();
  return { width: pixels.width, height: pixels.height, data };
}
