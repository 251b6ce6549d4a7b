/** Tile archives that a test can tell by their colour. The formats are PMTiles 3 and Mapbox Vector Tile 2. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import sharp from "sharp";
import { tempFolder } from "../support/cleanup.ts";

const HEADER_BYTES = 127;
const varints = (...numbers) =>
  numbers.reduce((writer, each) => writer.uint64(each), new BinaryWriter()).finish();

export const pngTile = (background) =>
  sharp({ create: { width: 256, height: 256, channels: 3, background } })
    .png()
    .toBuffer();

/** One square in the layer "water", which covers the tile. */
export function waterTile() {
  const [moveTo, threeLines, close] = [9, 26, 15];
  const geometry = varints(moveTo, 0, 0, threeLines, 8192, 0, 0, 8192, 8191, 0, close);
  const { Varint, LengthDelimited } = WireType;
  const feature = new BinaryWriter()
    .tag(3, Varint)
    .uint32(3)
    .tag(4, LengthDelimited)
    .bytes(geometry)
    .finish();
  const layer = new BinaryWriter().tag(15, Varint).uint32(2).tag(1, LengthDelimited).string("water");
  layer.tag(2, LengthDelimited).bytes(feature).tag(5, Varint).uint32(4096);
  return new BinaryWriter().tag(3, LengthDelimited).bytes(layer.finish()).finish();
}

/** An archive with this tile everywhere, down to zoom 14. It returns the file's path. */
export function writeArchive(type, tile, attribution) {
  const maxZoom = 14;
  const count = (4 ** (maxZoom + 1) - 1) / 3;
  const sections = [
    varints(1, 0, count, tile.length, 1),
    Buffer.from(JSON.stringify({ attribution })),
    Buffer.alloc(0),
    tile,
  ];
  const header = Buffer.alloc(HEADER_BYTES);
  header.write("PMTiles\x03");
  let offset = HEADER_BYTES;
  for (const [index, { length }] of sections.entries()) {
    header.writeBigUInt64LE(BigInt(offset), 8 + 16 * index);
    header.writeBigUInt64LE(BigInt(length), 16 + 16 * index);
    offset += length;
  }
  const uncompressed = 1;
  header.set([1, uncompressed, uncompressed, { mvt: 1, png: 2 }[type], 0, maxZoom], 96);
  const path = join(tempFolder(), "site map.pmtiles");
  writeFileSync(path, Buffer.concat([header, ...sections]));
  return path;
}
