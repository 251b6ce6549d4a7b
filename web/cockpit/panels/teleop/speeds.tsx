import { useState } from "react";
import type { DriveOffer, Pose } from "../../../sdk/index.ts";
import { useFrames } from "../../common/channel.ts";
import { fixed } from "../../common/format.ts";
import { useRobot, useTick, useValue } from "../../common/hooks.ts";
import { Velocity } from "./velocity.ts";

const REFRESH_MS = 200;
/** A speed from poses older than this is not shown. */
const MAX_POSE_AGE_MS = 1500;

const AXES = [
  { axis: "vx", label: "Forward", unit: "m/s" },
  { axis: "wz", label: "Turn", unit: "rad/s" },
  { axis: "vy", label: "Sideways", unit: "m/s" },
] as const;

/** What the controls ask for, beside what the robot's pose shows. */
export function Speeds({ offer }: { offer: DriveOffer }) {
  const { drive, manifest, channels } = useRobot();
  const poses = useValue(manifest).channels.filter(({ encoding }) => encoding === "pose.json.v1");
  const channel = (poses.find(({ name }) => name === "odom") ?? poses[0])?.name;
  const [velocity] = useState(() => new Velocity());
  useFrames<Pose>(channel, ({ value }) => velocity.add(value));
  useTick(REFRESH_MS);
  const fresh = channel && (channels.status(channel).ageMs ?? Number.POSITIVE_INFINITY) < MAX_POSE_AGE_MS;
  const measured = fresh ? velocity.twist : undefined;
  const commanded = drive.commanded.get();

  return (
    <table className="speeds">
      <thead>
        <tr>
          <td />
          <th className="commanded">Commanded</th>
          <th className="measured">Measured</th>
        </tr>
      </thead>
      <tbody>
        {AXES.map(({ axis, label, unit }) => {
          const limit = (axis === "wz" ? offer.maxAngular : offer.maxLinear) * offer.boost;
          // Left is positive, and is drawn to the left.
          const full = axis === "vx" ? limit : -limit;
          return (
            <tr key={axis}>
              <th scope="row">
                {label} <small>{unit}</small>
              </th>
              <Speed kind="commanded" value={commanded[axis]} full={full} />
              <Speed kind="measured" value={measured?.[axis]} full={full} />
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

function Speed({ kind, value, full }: { kind: string; value: number | undefined; full: number }) {
  const share = Math.max(-1, Math.min(1, (value ?? 0) / full || 0));
  return (
    <td className={kind}>
      {value === undefined ? "–" : fixed(value)}
      <div className="gauge">
        <div style={{ transform: `scaleX(${share})` }} />
      </div>
    </td>
  );
}
