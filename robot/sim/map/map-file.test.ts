import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import sharp from "sharp";
import { tempFolder } from "../../../test/support/cleanup.ts";
import { sharedData } from "../../../test/support/data.ts";
import { cellAt } from "./grid.ts";
import { readMapFile } from "./map-file.ts";
import { rangeTo } from "./rays.ts";
import { worldOf } from "./world.ts";

const KEYS = {
  image: "map.pgm",
  resolution: 0.5,
  origin: "[-1, 2, 0.25]",
  negate: 0,
  occupied_thresh: 0.65,
  free_thresh: 0.196,
};
/** The picture's top row is the grid's last. */
const LEVELS = [0, 100, 150, 205, 254, 40];
const TRINARY = [255, 0, 100, 100, 255, 255];
const pgm = (header, body = LEVELS) => Buffer.concat([Buffer.from(header), Buffer.from(body)]);

function read(keys = {}, image = pgm("P5\n3 2\n255\n"), edit = (text) => text) {
  const folder = tempFolder();
  const lines = Object.entries({ ...KEYS, ...keys }).filter(([, value]) => value !== undefined);
  writeFileSync(join(folder, "map.yaml"), edit(lines.map(([key, value]) => `${key}: ${value}\n`).join("")));
  writeFileSync(join(folder, "map.pgm"), image);
  return readMapFile(join(folder, "map.yaml"));
}
const cellsOf = async (...given) => [...(await read(...given)).cells];

test("a map has its size, its origin, and its bottom row first", async () => {
  const cells = Uint8Array.from(TRINARY);
  expect(await read()).toEqual({
    width: 3,
    height: 2,
    resolution: 0.5,
    origin: { x: -1, y: 2, yaw: 0.25 },
    cells,
  });
});

test.each([
  [{ negate: 1 }, [100, 100, 0, 0, 255, 255]],
  [{ negate: "True" }, [100, 100, 0, 0, 255, 255]],
  [{ mode: "Scale" }, [0, 0, 100, 100, 91, 48]],
  [{ mode: "raw" }, [255, 255, 40, 0, 100, 255]],
  [{ mode: "raw", negate: 1 }, [255, 255, 40, 0, 100, 255]],
])("%j gives map_server's cells", async (keys, cells) => {
  expect(await cellsOf(keys)).toEqual(cells);
});

test.each([
  ["comments", pgm("P5\n# by GIMP 2 8\n3 2\n# 9\n255\n")],
  ["a header with CRLF", pgm("P5\r\n3 2\r\n255\r\n")],
  [
    "16 bits",
    pgm(
      "P5 3 2 65535\n",
      LEVELS.flatMap((level) => [level, level]),
    ),
  ],
  ["plain text", Buffer.from(`P2\n3 2\n255\n# 7\n${LEVELS.join(" ")}\n`)],
])("a PGM with %s reads the same", async (_name, image) => {
  expect(await cellsOf({}, image)).toEqual(TRINARY);
});

test("a PNG reads the same, and what is transparent in it is unknown", async () => {
  const png = (levels, channels) =>
    sharp(Buffer.from(levels), { raw: { width: 3, height: 2, channels } })
      .png()
      .toBuffer();
  expect(await cellsOf({}, await png(LEVELS, 1))).toEqual(TRINARY);
  const holed = LEVELS.flatMap((level) => [level, level, level, level === 254 ? 0 : 255]);
  expect(await cellsOf({}, await png(holed, 4))).toEqual(TRINARY.with(1, 255));
});

test("a file from Windows, with numbers in quotes and map_saver's nan, reads the same", async () => {
  const keys = { resolution: '"5e-1"', origin: "[-1.0, 2.0, -nan]" };
  const grid = await read(keys, undefined, (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`);
  expect(grid).toMatchObject({
    resolution: 0.5,
    origin: { x: -1, y: 2, yaw: 0 },
    cells: Uint8Array.from(TRINARY),
  });
});

test.each([
  [{ resolution: undefined }, /map\.yaml: resolution is missing/],
  [{ resolution: "0,05" }, /resolution must be a number, not "0,05"/],
  [{ resolution: 0 }, /resolution must be at least/],
  [{ origin: "[1, 2]" }, /origin must be \[x, y, yaw\]/],
  [{ mode: "binary" }, /mode must be trinary, scale or raw/],
  [{ Mode: "raw" }, /"Mode" must be written "mode"/],
  [{ free_thresh: 0.9 }, /free_thresh above its occupied_thresh/],
  [{ occupied_thresh: 65 }, /occupied_thresh must be from 0 to 1/],
  [{ image: "lost.pgm" }, /cannot read its image .*lost\.pgm/],
])("%j is refused with the cause", async (keys, message) => {
  await expect(read(keys)).rejects.toThrow(message);
});

test("an image that is cut short or too large is refused", async () => {
  await expect(read({}, pgm("P5 3 3 255\n"))).rejects.toThrow("it ends after 6 of its 3 × 3 pixels");
  await expect(read({}, pgm("P5 90000 90000 255\n"))).rejects.toThrow("over the limit");
});

const maps = sharedData("maps");

maps.test.each(["costmap-a", "costmap-b"])("the real %s keeps every cell", async (name) => {
  const { width, height, cells } = await readMapFile(join(maps.path, `${name}.yaml`));
  const saved = readFileSync(join(maps.path, `${name}.pgm`)).subarray(-width * height);
  const rows = Array.from({ length: height }, (_, row) => saved.subarray(row * width, (row + 1) * width));
  expect(Buffer.concat(rows.reverse()).equals(cells)).toBe(true);
});

maps.test.each(["costmap-a", "costmap-b", "willow-2010-02-18-0.10"])(
  "on the real %s the robot starts on free ground, with room ahead",
  async (name) => {
    const world = worldOf(await readMapFile(join(maps.path, `${name}.yaml`)));
    expect(world.grid.cells[cellAt(world.grid, world.home)]).toBe(0);
    expect(rangeTo(world, world.home, world.home.yaw, 10)).toBeGreaterThan(2);
  },
);
