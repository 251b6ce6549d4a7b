/** The guard on a real robot's scans, along the path that the robot drove. It hit nothing, so every stop is false. */
import { relativeTo } from "../../protocol/drive/arc.ts";
import { ZERO } from "../../protocol/drive/twist.ts";
import { cdrDecoder } from "../../protocol/encodings/cdr.ts";
import { yawOf } from "../../robot/adapters/messages/geometry.ts";
import { openRecording } from "../../robot/replay/open.ts";
import { wrapAngle } from "../../robot/sim/map/grid.ts";
import { createLog } from "../../util/log.ts";
import { coreWithDriver } from "./robot.ts";

/** Each scan in the base's frame, with the odometry's pose at its time. */
export async function readScans(path: string) {
  const recording = await openRecording([path], { log: createLog("bench") });
  const decoders = new Map(
    recording.topics.map((topic) => [topic, cdrDecoder(Buffer.from(topic.schema.data).toString())]),
  );
  const scans = [];
  let pose;
  for await (const { topic, timeNs, data } of recording.messages()) {
    const message = decoders.get(topic)(data);
    if (topic.name === "/odom")
      pose = { ...message.pose.pose.position, yaw: yawOf(message.pose.pose.orientation) };
    if (topic.name !== "/scan") continue;
    const {
      angle_min: angleMin,
      angle_increment: angleIncrement,
      range_min: rangeMin,
      range_max: rangeMax,
      ranges,
    } = message;
    const scan = { angleMin, angleIncrement, rangeMin, rangeMax, ranges };
    scans.push({ atMs: Number(timeNs - recording.startNs) / 1e6, pose, scan });
  }
  await recording.close();
  return scans;
}

/** The constant twist that leads from one scan's pose to a later one's. */
function twistBetween(from, to) {
  const step = relativeTo(from.pose, to.pose);
  const [turn, seconds] = [wrapAngle(step.yaw), (to.atMs - from.atMs) / 1000];
  const stretch = turn === 0 ? 1 : turn / 2 / Math.sin(turn / 2);
  const chord = step.x * Math.cos(turn / 2) + step.y * Math.sin(turn / 2);
  return { vx: (chord * stretch) / seconds, vy: 0, wz: turn / seconds };
}

/** For each scan at which the robot moved: its speed, and what the guard did to the twist that it really drove. */
export function judgeScans(scans, settings) {
  let now = 0;
  let beacon;
  const wide = { maxLinear: 100, maxAngular: 100, maxReverse: 100, obstacles: {} };
  const robot = coreWithDriver(
    { ...wide, ...settings },
    { now: () => now, blind: true, onEffect: (effect) => (beacon = effect.beacon ?? beacon) },
  );
  const send = (twist) => robot.command(twist, { epoch: robot.core.state.epoch, echoMs: now });
  return scans.slice(1, -1).flatMap(({ atMs, scan }, index) => {
    // The log's times jitter, so the twist is taken from the scan before to the scan after.
    const twist = twistBetween(scans[index], scans[index + 2]);
    now = Math.max(now + 1, atMs);
    robot.heartbeat();
    send(ZERO);
    robot.step({ kind: "odometry", twist });
    robot.readings.take(scan);
    send(twist);
    const sentMs = now;
    while (beacon.clockMs <= sentMs) {
      now += 10;
      robot.step({ kind: "tick" });
    }
    const moves = Math.abs(twist.vx) > 0.02 || Math.abs(twist.wz) > 0.02;
    return moves ? [{ speed: Math.abs(twist.vx), limit: beacon.limit }] : [];
  });
}
