import type { Sent } from "../../index.ts";

export interface NavSatFix {
  status: { status: number };
  latitude: number;
  longitude: number;
  altitude: number;
  /** East, north and up, by rows, in m². */
  position_covariance: ArrayLike<number>;
  position_covariance_type: number;
}

const COVARIANCE_UNKNOWN = 0;

/** A status below zero is "no fix" or "unknown", and drivers then repeat their last position. */
export function fixOf(message: NavSatFix): Sent["gps.json.v1"] {
  const { status, latitude, longitude, altitude, position_covariance: covariance } = message;
  if (status.status < 0) return null;
  const known = message.position_covariance_type !== COVARIANCE_UNKNOWN;
  const accuracyM = known ? Math.sqrt(Math.max(covariance[0] ?? 0, covariance[4] ?? 0)) : undefined;
  return { latitude, longitude, altitudeM: altitude, accuracyM };
}
