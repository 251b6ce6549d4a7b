import type { GpsFix } from "../index.ts";
import type { Place } from "./map/grid.ts";

export type Site = Pick<GpsFix, "latitude" | "longitude">;

/** Open ground: Tempelhofer Feld, a former airfield in Berlin. */
const FIELD: Site = { latitude: 52.4735, longitude: 13.4015 };
const METRES_PER_DEGREE = 111_320;
const YARD_SPACING_M = 40;
const GOLDEN_ANGLE_RAD = Math.PI * (3 - Math.sqrt(5));
const ACCURACY_M = 1.5;

/** Where a robot's map has its origin. Each number gives another place, on a spiral, so that no two yards overlap. */
export function siteOf(number: number): Site {
  const [radiusM, angle] = [YARD_SPACING_M * Math.sqrt(number), number * GOLDEN_ANGLE_RAD];
  return moved(FIELD, radiusM * Math.cos(angle), radiusM * Math.sin(angle));
}

/** A site for a robot that runs alone, so that several on one hub stand apart. */
export function siteNamed(id: string): Site {
  return siteOf(100 + [...id].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 97, 0));
}

/** The map's x points east, and its y north. */
export function fixAt(site: Site, { x, y, yaw }: Place): GpsFix {
  return { ...moved(site, x, y), headingDeg: 90 - (yaw * 180) / Math.PI, accuracyM: ACCURACY_M };
}

function moved({ latitude, longitude }: Site, eastM: number, northM: number): Site {
  return {
    latitude: latitude + northM / METRES_PER_DEGREE,
    longitude: longitude + eastM / (METRES_PER_DEGREE * Math.cos((latitude * Math.PI) / 180)),
  };
}
