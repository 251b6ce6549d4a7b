/** A position on Earth, in WGS 84. */
export interface GpsFix {
  /** Degrees north, from -90 to 90. */
  latitude: number;
  /** Degrees east, from -180 to 180. */
  longitude: number;
  altitudeM?: number;
  /** Clockwise from true north, from 0 up to 360. */
  headingDeg?: number;
  /** The horizontal error, as a radius. */
  accuracyM?: number;
}

/** A fix that has not been repeated for this long is no longer where the robot is. */
export const FIX_LIFETIME_MS = 10_000;

/**
 * The fix in its usual ranges, or null if it is none. Receivers with no fix report NaN, or exactly 0, 0. Some count
 * longitude from 0 to 360.
 */
export function checkedFix(given: unknown): GpsFix | null {
  const { latitude, longitude, altitudeM, headingDeg, accuracyM } = (given ?? {}) as Record<string, unknown>;
  if (!isWithin(latitude, 90) || !isWithin(longitude, 360) || (latitude === 0 && longitude === 0))
    return null;
  return {
    latitude,
    longitude: Math.abs(longitude) > 180 ? longitude - 360 * Math.sign(longitude) : longitude,
    altitudeM: isWithin(altitudeM, Number.MAX_SAFE_INTEGER) ? altitudeM : undefined,
    headingDeg: isWithin(headingDeg, Number.MAX_SAFE_INTEGER) ? ((headingDeg % 360) + 360) % 360 : undefined,
    accuracyM: isWithin(accuracyM, Number.MAX_SAFE_INTEGER) && accuracyM > 0 ? accuracyM : undefined,
  };
}

function isWithin(value: unknown, limit: number): value is number {
  return typeof value === "number" && Math.abs(value) <= limit;
}
