import { type Timestamp, timestampMs } from "@bufbuild/protobuf/wkt";
import type { Incident, IncidentMark } from "../../sdk/index.ts";

const CAUSES: Record<string, string> = {
  emergency_stop: "Emergency stop",
  help: "Help request",
  button: "Marked",
};

export function msOf(time: Timestamp | undefined): number {
  return time ? timestampMs(time) : 0;
}

export function describeMark({ cause, by, note }: IncidentMark): string {
  const what = Object.hasOwn(CAUSES, cause) ? CAUSES[cause] : cause;
  return `${what}${by && ` by ${by}`}${note && `: ${note}`}`;
}

export function whenOf({ marks, startTime }: Incident): string {
  return new Date(msOf(marks[0]?.time ?? startTime)).toLocaleString();
}

/** As "45 s", "2 min" or "2 min 30 s". */
export function span(seconds: number): string {
  const [minutes, rest] = [Math.floor(Math.round(seconds) / 60), Math.round(seconds) % 60];
  return [minutes > 0 && `${minutes} min`, (rest > 0 || minutes === 0) && `${rest} s`]
    .filter(Boolean)
    .join(" ");
}
