import { join } from "node:path";
import { toJsonText } from "../../protocol/encodings/json.ts";
import { within } from "../../util/async/lifetime.ts";
import { follow } from "../../util/async/value.ts";
import type { Log } from "../../util/log.ts";
import type { Robot } from "../bridge/bridge.ts";
import { BlackBox } from "./black-box.ts";
import { recordCamera } from "./cameras.ts";
import { channelMessages } from "./channel-messages.ts";
import { Catalogue } from "./incidents/catalogue.ts";
import { firstNeededFile, IncidentKeeper } from "./incidents/keeper.ts";
import { type EventName, eventTopic } from "./schemas.ts";

export const DEFAULT_MAX_MB = 256;
export const INCIDENT_DEFAULTS = { beforeS: 120, afterS: 60, incidentsMb: 512 };

const DRIVE_EVENTS = ["command", "output", "lease", "stream", "publish", "call", "cancel"] as const;

type RecordedRobot = Omit<Robot, "channels">;

export interface RecordOptions {
  folder: string;
  log: Log;
  /** Channels and cameras to keep as well. They count as watched. */
  channels?: string[];
  /** For all the files together, in millions of bytes. */
  maxMb?: number;
  /** The seconds that an incident keeps on each side of a mark. */
  beforeS?: number;
  afterS?: number;
  /** For all kept incidents together, beside `maxMb`. */
  incidentsMb?: number;
}

/** Keeps a robot's black box until it is closed. Close it after the robot, so that it records the last stop. */
export async function record(
  robot: RecordedRobot,
  options: RecordOptions,
): Promise<{ close(): Promise<void> }> {
  let latched = robot.drive.state.get()?.latch !== undefined;
  const warn = (warning: string): void => robot.drive.warn(warning, "recorder");
  const { folder, log, channels = [], maxMb = DEFAULT_MAX_MB } = options;
  const { beforeS = INCIDENT_DEFAULTS.beforeS, afterS = INCIDENT_DEFAULTS.afterS } = options;
  const incidentBytes = (options.incidentsMb ?? INCIDENT_DEFAULTS.incidentsMb) * 1e6;
  const catalogue = await Catalogue.open(join(folder, "incidents"), robot.id, log);
  const hold = { first: () => firstNeededFile(catalogue), extraBytes: incidentBytes };
  const box = await BlackBox.open({ folder, name: robot.id, maxBytes: maxMb * 1e6, hold, log, warn });
  const life = new AbortController();
  const writer = (name: EventName): ((value: object) => void) => {
    const topic = eventTopic(name);
    return (value) => box.write(topic, Buffer.from(toJsonText(value)), true);
  };
  for (const event of DRIVE_EVENTS) robot.drive.events.on(event, writer(event));

  const [writeState, writeAudience, writeSkipped] = [writer("state"), writer("audience"), writer("skipped")];
  follow(robot.audience, life.signal, (guests) =>
    writeAudience({ guests: guests.map(({ name, role }) => ({ name, role })) }),
  );
  follow(robot.drive.state, life.signal, (state) => {
    if (!state) return;
    const { driver, latch, local, lastStop, epoch, warning, goal, movingByItself, alarm } = state;
    const stop = lastStop && { cause: lastStop.code, message: lastStop.message };
    writeState({
      driver: driver?.name,
      latched_by: latch?.by,
      local,
      last_stop: stop,
      epoch,
      warning,
      goal: goal && { sender: goal.name, channel: goal.channel, following: goal.following },
      moving_by_itself: movingByItself,
      alarm: alarm?.code,
    });
  });

  const cameras = (): string[] => [...new Set(channels)].filter((name) => name in robot.cameras);
  const times = { beforeMs: 1000 * beforeS, afterMs: 1000 * afterS };
  const { audit } = robot.incidents;
  const keeper = new IncidentKeeper(box, catalogue, {
    ...times,
    maxBytes: incidentBytes,
    cameras,
    log,
    audit,
  });
  robot.incidents.serve(keeper);
  // A latch that was there at the start was marked by the run that saw it.
  follow(robot.drive.state, life.signal, (state) => {
    if (state?.latch && !latched) void keeper.mark({ cause: "emergency_stop", by: state.latch.by });
    latched = state?.latch !== undefined;
  });

  robot.help.events.on("opened", ({ reason }) => {
    if (!life.signal.aborted) void keeper.mark({ cause: "help", note: reason });
  });

  for (const name of new Set(channels)) recordStream(robot, name, box, writeSkipped, life.signal);

  return {
    async close() {
      life.abort();
      await Promise.all([keeper.close(), box.close()]);
    },
  };
}

/** Records a channel or a camera. A camera that is declared later is noticed by the first frame on its channel. */
function recordStream(
  robot: RecordedRobot,
  name: string,
  box: BlackBox,
  writeSkipped: (value: object) => void,
  signal: AbortSignal,
): void {
  const asCamera = (): void =>
    recordCamera(
      robot,
      name,
      "compact",
      ({ topic, data, video }, { skipped }) => {
        if (skipped > 0) writeSkipped({ channel: name, messages: skipped, camera: true });
        box.write(topic, data, false, video);
      },
      signal,
    );
  if (name in robot.cameras) return asCamera();
  const asChannel = within(signal);
  const messageOf = channelMessages(name);
  const keep: Parameters<Robot["tapChannel"]>[1] = (frame) => {
    if (name in robot.cameras) {
      asCamera();
      return asChannel.abort();
    }
    if (frame.skipped > 0) writeSkipped({ channel: name, messages: frame.skipped });
    const { topic, data } = messageOf(frame);
    box.write(topic, data, false);
  };
  robot.tapChannel(name, keep, asChannel.signal);
}
