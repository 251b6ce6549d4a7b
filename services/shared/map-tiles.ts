import { closeSync, openSync, readSync } from "node:fs";
import { resolve } from "node:path";

/** The file's first bytes: the format's name and its version. */
const PMTILES_V3 = "PMTiles\x03";

/** Where the street map's tiles come from. With neither `url` nor `file` it has none. */
export interface MapTiles {
  url?: string;
  file?: string;
  attribution?: string;
}

/** It throws with what is wrong, so that a hub does not start with a map that no page can draw. */
export function mapTilesOf(source: string | undefined, attribution: string | undefined): MapTiles {
  if (!source) return {};
  if (!/^[a-z]+:\/\//i.test(source)) return { file: checkedFile(resolve(source)), attribution };
  const isTemplate = ["{z}", "{x}", "{y}"].every((part) => source.includes(part));
  const url = URL.parse(source);
  if (url && /^https?:$/.test(url.protocol) && (isTemplate || url.pathname.endsWith(".pmtiles")))
    return { url: source, attribution };
  throw new Error(
    "--map-tiles takes a PMTiles file, or an http(s) address that ends in .pmtiles or has {z}, {x} and {y}",
  );
}

function checkedFile(path: string): string {
  const head = Buffer.alloc(PMTILES_V3.length);
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
    readSync(descriptor, head);
  } catch (error) {
    throw new Error(`--map-tiles cannot be read: ${(error as Error).message}`);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
  if (head.toString("latin1") === PMTILES_V3) return path;
  throw new Error(
    `--map-tiles ${path} is no PMTiles file of version 3: "pmtiles convert" makes one from MBTiles`,
  );
}
