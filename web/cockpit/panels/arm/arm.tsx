import "../teleop/teleop.css";
import "./arm.css";
import { Gamepad2 } from "lucide-react";
import { use } from "react";
import {
  type Jog,
  type Joints,
  NEXT_STREAM_KEY,
  permissionsOf,
  type StreamSpec,
} from "../../../sdk/index.ts";
import { useLatest } from "../../common/channel.ts";
import { type Devices, DevicesContext } from "../../common/devices.ts";
import { fixed } from "../../common/format.ts";
import { Notice } from "../../common/guard.tsx";
import { useRobot, useTick, useValue } from "../../common/hooks.ts";
import { Hint, TopSpeed } from "../teleop/controls.tsx";
import { AxisRow } from "./axis-row.tsx";

const REFRESH_MS = 100;
/** Older joint states are not shown. */
const MAX_JOINTS_AGE_MS = 1500;

/** The streams that have axes: an arm, its gripper or a head. */
export function Arm() {
  const { jog } = use(DevicesContext) as Devices;
  return jog ? <Axes jog={jog} /> : null;
}

function Axes({ jog }: { jog: Jog }) {
  const { drive, manifest, session, channels } = useRobot();
  const { gamepad } = use(DevicesContext) as Devices;
  const { choices, chosen, controls } = useValue(jog.mode);
  const offered = useValue(manifest);
  const channel = offered.channels.find(({ encoding }) => encoding === "joints.json.v1")?.name;
  const latest = useLatest<Joints>(channel)?.value;
  useTick(REFRESH_MS);
  if (!chosen) {
    return (
      <Notice title="This robot has no arm">List its axes under drive.streams in its robot file.</Notice>
    );
  }
  const fresh = channel && (channels.status(channel).ageMs ?? Number.POSITIVE_INFINITY) < MAX_JOINTS_AGE_MS;
  const joints = fresh ? latest : undefined;
  const feedback = drive.feedback.get();
  const reports = feedback?.cause?.code === "no_beacon" ? undefined : feedback?.streams;
  const measuredOf = ({ name, kind, axes }: StreamSpec, index: number): number | undefined => {
    if (reports || kind === "twist") return reports?.[name]?.measured[index];
    return joints?.[axes[index]?.name ?? ""];
  };
  // A twist has no measurement of its own, so the joints of its group stand in.
  const jointStream = choices.find(({ kind, group }) => kind !== "twist" && group && group === chosen.group);
  const moved = (jointStream?.axes ?? []).map(({ name }, index) => ({
    name,
    position: measuredOf(jointStream as StreamSpec, index),
  }));
  const unknown = new Set(
    controls.map(({ stream }) => stream.name).filter((name) => reports?.[name]?.output.length === 0),
  );
  // The robot takes no streams from a session whose speed is limited.
  const mayDrive = permissionsOf(session).drive && session.maxSpeed === undefined;

  return (
    <div className="arm">
      <div className="choices">
        {choices.length > 1 &&
          choices.map(({ name }) => (
            <button
              key={name}
              type="button"
              className="quiet-button"
              aria-pressed={name === chosen.name}
              onClick={() => jog.choose(name)}
            >
              {name}
            </button>
          ))}
        {mayDrive && <TopSpeed />}
      </div>
      {session.maxSpeed !== undefined && (
        <p className="unknown">Your key has a speed limit, so it cannot move these axes.</p>
      )}
      {unknown.size > 0 && (
        <p className="unknown" role="alert">
          The joint states are missing or stale, so {[...unknown].join(" and ")} cannot move.
        </p>
      )}
      <table>
        <thead>
          <tr>
            <td />
            <th className="commanded">Commanded</th>
            <th className="measured">{chosen.kind === "velocity" ? "Position" : "Measured"}</th>
            {mayDrive && <td />}
          </tr>
        </thead>
        <tbody>
          {controls.map((control) => {
            const { stream, axis, index } = control;
            return (
              <AxisRow
                key={`${stream.name} ${axis.name}`}
                jog={mayDrive ? jog : undefined}
                control={control}
                commanded={reports?.[stream.name]?.output[index]}
                measured={measuredOf(stream, index)}
              />
            );
          })}
        </tbody>
      </table>
      {chosen.kind === "twist" && moved.length > 0 && (
        <ul className="hints" aria-label="Measured joints">
          {moved.map(({ name, position }) => (
            <li key={name}>
              {name} <span className="position">{position === undefined ? "–" : fixed(position)}</span>
            </li>
          ))}
        </ul>
      )}
      <ul className="hints keys">
        {mayDrive && choices.length > 1 && <Hint keys={NEXT_STREAM_KEY}>next stream</Hint>}
        <Hint keys="Space">stop</Hint>
        {mayDrive && <Hint keys="Esc">give up</Hint>}
      </ul>
      {gamepad && mayDrive && (
        <ul className="hints" title={gamepad}>
          <li>
            <Gamepad2 /> Gamepad
          </li>
          <Hint keys="LT">hold to move</Hint>
          {controls.some(({ slot }) => slot === "gripper") && <Hint keys="X A">close, open</Hint>}
          {choices.length > 1 && <Hint keys="Y">next stream</Hint>}
          <Hint keys="B">stop</Hint>
        </ul>
      )}
    </div>
  );
}
