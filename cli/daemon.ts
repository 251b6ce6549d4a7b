/** The process that the user starts on a robot. It stays small: it writes to the motors and supervises. */

import { robotIdProblem } from "../protocol/rpc/headers.ts";
import type { Motors } from "../robot/bridge/drive/motors.ts";
import { type OwnHub, startOwnHub } from "../robot/bridge/link/own-hub.ts";
import { GuardedMotors } from "../robot/daemon/guarded-motors.ts";
import type { GuardedStreams } from "../robot/daemon/guarded-streams.ts";
import type { ToWorker } from "../robot/daemon/messages.ts";
import { Supervisor } from "../robot/daemon/supervisor.ts";
import type { EpisodeOptions } from "../robot/record/episodes/settings.ts";
import type { RecordOptions } from "../robot/record/record.ts";
import { lockDaemon } from "../robot/robot-lock.ts";
import { driveSettings, type GivenDriveSettings } from "../robot/safety/settings.ts";
import { createLog, type Log } from "../util/log.ts";
import { unblockStandardStreams } from "../util/standard-streams.ts";
import { type DaemonStreams, guardStreams } from "./daemon-streams.ts";
import { hubsOf, type RobotFlags } from "./flags.ts";
import { joinedRobots, readJoinedHub } from "./joined-hub.ts";
import { browserUrl, printEvent, printReady, stopRequested } from "./output.ts";

export interface DaemonOptions {
  id: string;
  /** The working process's program, which calls `runWorker`. */
  entry: URL;
  /** Plain data for it. */
  config: unknown;
  /** As the bridge's option of that name: it decides whether the ready line has a PIN for another hub. */
  pin?: "local" | "everywhere";
  /** What the black box keeps beside the drive, if --record asks for one. */
  record?: Omit<RecordOptions, "folder" | "log">;
  /** Every robot that can be driven records episodes. */
  episodes?: EpisodeOptions;
  /** Left out for a robot that cannot be driven. */
  drive?: GivenDriveSettings & {
    /** Opens the motors here. Without it, each output is echoed to the working process. */
    open?(context: MotorContext): Promise<Motors>;
    /** The robot has only streams. */
    noBase?: boolean;
  };
  streams?: DaemonStreams;
}

export interface MotorContext {
  log: Log;
  signal: AbortSignal;
  watchdogMs: number;
  warn(warning: string, away?: boolean): void;
}

/** Runs a robot until Ctrl-C, or until its bridge closes. It rejects with an error that a restart cannot mend. */
export async function runDaemon(flags: RobotFlags, options: DaemonOptions): Promise<void> {
  const { id, entry, config } = options;
  const { state } = flags;
  const record = flags.record ? { ...options.record, folder: flags.record } : undefined;
  const problem = robotIdProblem(id);
  if (problem) throw new Error(problem);
  const joined = readJoinedHub(state, id);
  const { serve, remote } = hubsOf(flags, joined);
  // A joined hub has answered before, and a robot may start before its network.
  const wait = flags.wait || remote.some((hub) => hub === joined);
  const drive = options.drive && driveSettings(options.drive);
  unblockStandardStreams();
  using _lock = await lockDaemon(state, id);
  const log = createLog("daemon");
  const others = joined || flags.hub ? [] : joinedRobots(state);
  if (others.length > 0)
    log.warn(
      `this machine joined a hub as "${others.join('", "')}", not "${id}", so "${id}" runs a hub of its own`,
    );
  const stop = stopRequested();
  // Suspended, this process could not stop the robot.
  process.on("SIGTSTP", () => {});

  const life = new AbortController();
  await using stack = new AsyncDisposableStack();
  stack.defer(() => life.abort());
  let supervisor: Supervisor | undefined;
  let base = { warning: "", away: false };
  const warn = (warning: string, away = false): void => {
    base = { warning, away };
    supervisor?.send({ kind: "warning", ...base });
  };

  // The hub, the motors and the working process each take a while to load, so they load side by side.
  let ownHub: OwnHub | undefined;
  const hubs = Promise.try(async () => {
    if (!serve) return remote;
    ownHub = await startOwnHub({ ...serve, robot: id, state }, log);
    return [{ url: ownHub.url, key: ownHub.key, authority: ownHub.authority, own: true }, ...remote];
  });
  const hubFailed = hubs.then(
    () => false,
    () => true,
  );
  stack.defer(() => hubFailed.then(() => ownHub?.close()));
  let motors: GuardedMotors | undefined;
  const noBase = options.drive?.noBase;
  if (drive && !noBase) {
    const context = { log, signal: life.signal, watchdogMs: drive.watchdogMs, warn };
    const output: Motors = (await options.drive?.open?.(context)) ?? {
      write: (twist, cause) => supervisor?.send({ kind: "echo", output: { twist, cause } }),
    };
    motors = new GuardedMotors(flags.json ? printing(output) : output, drive, log, warn);
  }
  let streams: GuardedStreams | undefined;
  let motorsClosed: Promise<unknown> | undefined;
  const closeMotors = async (): Promise<void> => {
    motorsClosed ??= Promise.all([motors?.close(), streams?.close()]);
    await motorsClosed;
  };
  stack.defer(closeMotors);
  /** What the streams' outputs say before there is a supervisor to pass it on. */
  const early: ToWorker[] = [];
  if (drive && options.streams) {
    const send = (message: ToWorker): void =>
      supervisor ? supervisor.send(message) : void early.push(message);
    const context = { log, signal: life.signal, watchdogMs: drive.watchdogMs, json: flags.json, send };
    streams = await guardStreams(options.streams, context);
  }

  const order = {
    config,
    placement: { state, wait, episodes: drive && (options.episodes ?? {}) },
    record,
    drive,
    noBase,
    streams: options.streams?.settings,
  };
  const onReady = ({ url, pin }: { url: string; pin: string }): void => {
    printReady(
      flags,
      { url, robot: id, pin: ownHub || options.pin === "everywhere" ? pin : undefined },
      ownHub?.addresses,
    );
    if (ownHub && flags.open && !flags.json) void openBrowser(browserUrl(flags, url), log);
  };
  supervisor = new Supervisor({ entry, order, hubs, log, motors, streams, onReady });
  for (const message of early) supervisor.send(message);
  warn(base.warning, base.away);
  process.once("exit", () => {
    motors?.halt("shutdown");
    streams?.halt("shutdown");
  });
  void stop.then(() => {
    // Its failure is reported when the stack closes.
    closeMotors().catch(() => {});
    supervisor.close();
  });
  void hubFailed.then((failed) => failed && supervisor.close());
  await supervisor.run();
  await hubs;
}

/** Prints each output after the motors have had it. */
function printing(motors: Motors): Motors {
  return {
    lossy: motors.lossy,
    close: () => motors.close?.(),
    write(twist, cause) {
      try {
        return motors.write(twist, cause);
      } finally {
        printEvent("drive", { ...twist, cause });
      }
    },
  };
}

export async function openBrowser(url: string, log: Log): Promise<void> {
  const { DISPLAY, WAYLAND_DISPLAY, WSL_DISTRO_NAME, BROWSER } = process.env;
  if (process.platform === "linux" && !(DISPLAY || WAYLAND_DISPLAY || WSL_DISTRO_NAME || BROWSER)) return;
  const failed = (error: Error): void => log.warn(`could not open the browser: ${error.message}`);
  const { default: open } = await import("open");
  await open(url).then((child) => child.on("error", failed), failed);
}
