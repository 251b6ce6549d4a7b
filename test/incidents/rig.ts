import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@jest/globals";
import { record } from "../../robot/record/record.ts";
import { IncidentState } from "../../web/sdk/index.ts";
import { defer, tempFolder } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";

export const KEYS = { reader: { role: "viewer", scopes: ["incidents"] } };

/** Gives a robot a black box whose incidents end 0.2 s after their mark. `frames` has what its cameras gave it. */
export async function startRecording(robot, { folder = tempFolder(), ...options } = {}) {
  const log = { warn() {}, info() {}, error() {} };
  const frames = [];
  // Each tap has an encoder of its own, so no other tap can tell what the recorder has.
  const tapCamera = (name, tap, signal) => {
    const onFrame = (frame) => {
      frames.push(frame);
      tap.onFrame(frame);
    };
    robot.tapCamera(name, { ...tap, onFrame }, signal);
  };
  const recorder = await record({ ...robot, tapCamera }, { folder, log, afterS: 0.2, ...options });
  defer(() => recorder.close());
  const fileOf = ({ id }) => readFileSync(join(folder, "incidents", `${robot.id}-${id}.mcap`));
  return { ...recorder, folder, fileOf, frames };
}

/** The newest incident, once it is kept. */
export function newestKept(incidents) {
  return eventually(async () => {
    const [incident] = (await incidents.list()).incidents;
    expect(incident?.state).toBe(IncidentState.KEPT);
    return incident;
  });
}
