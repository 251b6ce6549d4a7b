import { isNeutral, ZERO } from "../../protocol/drive/twist.ts";
import { reasonOf } from "../../protocol/rpc/reason.ts";
import { every } from "../../util/async/lifetime.ts";
import { follow, until, Value } from "../../util/async/value.ts";
import { monotonicMs } from "../../util/clock.ts";
import { createLog, type Log } from "../../util/log.ts";
import { flushStandardStreams, unblockStandardStreams } from "../../util/standard-streams.ts";
import type { Robot } from "../bridge/bridge.ts";
import { type Motors, MotorWriter } from "../bridge/drive/motors.ts";
import type { DriveOptions } from "../bridge/drive/options.ts";
import type { Placement } from "../bridge/options.ts";
import {
  ALIVE_MS,
  type BaseWarning,
  type FromWorker,
  type ToWorker,
  type WorkerOptions,
} from "./messages.ts";
import { type StreamHooks, WorkerStreams } from "./worker-streams.ts";

const ORPHAN_EXIT_MS = 3000;

/** What a working process gets from the process that supervises it. */
export interface Worker<Config> {
  config: Config;
  /** Spread it into the bridge's options. */
  placement: Placement;
  /** The bridge's `drive` option, which writes through the supervisor. Undefined on a robot with no drive. */
  drive: DriveOptions | undefined;
  log: Log;
  /** Aborts once the bridge has closed. */
  signal: AbortSignal;
  /** Where the supervisor opens no motors, this gets each output after the supervisor's guard has passed it. */
  onOutput(listener: Motors["write"]): void;
  /** How to open the motors from here. It is used for one zero, if the supervisor dies while the robot moves. */
  spareMotors(open: () => Promise<Motors>): void;
  streams: StreamHooks;
  /** After a stop, resolves once the supervisor has given the motors zero velocity. */
  zeroWritten(): Promise<void>;
  /** Runs after the bridge has closed, last first. */
  defer(action: () => void | Promise<void>): void;
}

type Running = Omit<Robot, "channels">;

/**
 * The whole life of a working process: `start` returns the robot of `startBridge`. An error from it
 * ends the daemon with that message, and so does closing the robot, without one. It never returns.
 */
export async function runWorker<Config>(start: (worker: Worker<Config>) => Promise<Running>): Promise<never> {
  unblockStandardStreams();
  const log = createLog("bridge");
  const life = new AbortController();
  const cleanup = new AsyncDisposableStack();
  const ordered = Promise.withResolvers<WorkerOptions>();
  const closing = Promise.withResolvers<void>();
  /** Undefined until there has been one, so that a base in this process keeps its own. */
  const warning = new Value<BaseWarning | undefined>(undefined);
  /** When the newest output was sent, and the newest zero that the supervisor has written. */
  let outputMs = 0;
  const restingMs = new Value(0);
  let echo: Motors["write"] | undefined;
  let spare: (() => Promise<Motors>) | undefined;
  /** When motion was last sent, until the supervisor says that it has written a later zero. */
  let movedMs: number | undefined;
  let rescued: Promise<void> | undefined;
  let streamsRescued: Promise<void> | undefined;
  const streams = new WorkerStreams((message) => void sendToSupervisor(message));

  const write: Motors["write"] = (twist, cause) => {
    const sentMs = monotonicMs();
    outputMs = sentMs;
    if (!isNeutral(twist)) movedMs = sentMs;
    void sendToSupervisor({ kind: "output", output: { twist, cause }, sentMs });
  };
  const rescue = async (): Promise<void> => {
    echo?.(ZERO, "supervisor_ended");
    if (!spare) return;
    const writer = new MotorWriter(await spare(), log, () => {});
    writer.write(ZERO, "supervisor_ended");
    await writer.close();
  };
  process.on("message", (message: ToWorker) => {
    if (message.kind === "order") ordered.resolve(message.order);
    if (message.kind === "echo") echo?.(message.output.twist, message.output.cause);
    if (message.kind === "resting" && message.sentMs > (movedMs ?? 0)) movedMs = undefined;
    if (message.kind === "resting") restingMs.set(message.sentMs);
    if (message.kind === "warning" && (message.warning || warning.get())) warning.set(message);
    streams.receive(message);
    if (message.kind === "close") closing.resolve();
  });
  process.on("SIGTERM", () => closing.resolve());
  process.once("disconnect", () => {
    if (movedMs !== undefined)
      rescued = rescue().catch((error) => log.error(`no last zero was sent: ${reasonOf(error)}`));
    streamsRescued = streams
      .rescue(log)
      .catch((error) => log.error(`no stream was stopped: ${reasonOf(error)}`));
    closing.resolve();
    setTimeout(exit, ORPHAN_EXIT_MS);
  });
  every(ALIVE_MS, life.signal, () => void sendToSupervisor({ kind: "alive" }));
  void sendToSupervisor({ kind: "listening" });

  const work = async (): Promise<void> => {
    const { config, placement, record, drive, missed, hadGoal } = await ordered.promise;
    const { noBase, streams: streamSettings = {} } = await ordered.promise;
    const robot = await start({
      config: config as Config,
      placement: { ...placement, log },
      drive: drive && {
        ...drive,
        write: noBase ? undefined : write,
        streams: streams.options(streamSettings),
      },
      streams,
      log,
      signal: life.signal,
      onOutput(listener) {
        echo = listener;
      },
      spareMotors(open) {
        spare = open;
      },
      async zeroWritten() {
        const sentMs = outputMs;
        await until(restingMs, (ms) => ms >= sentMs, life.signal).catch(() => {});
      },
      defer: (action) => cleanup.defer(action),
    });
    let box: { close(): Promise<void> } | undefined;
    cleanup.defer(() => box?.close());
    cleanup.defer(() => robot.close().finally(() => life.abort()));
    if (record) box = await (await import("../record/record.ts")).record(robot, { ...record, log });
    if (missed) robot.drive.events.emit("output", missed);
    if (hadGoal) robot.drive.cancelOrphanedGoal();
    follow(
      robot.drive.state,
      life.signal,
      (state) => void sendToSupervisor({ kind: "goal", underWay: !!state?.goal }),
    );
    follow(warning, life.signal, (base) => {
      if (!base) return;
      robot.drive.warn(base.warning);
      robot.drive.setBaseAway(base.away);
    });
    streams.passWarningsTo(robot.drive, life.signal);
    robot.ready
      .then(() => sendToSupervisor({ kind: "ready", url: robot.url, pin: robot.pin }))
      .catch(() => {});
    await robot.closed;
  };
  const over = work().then(
    (): FromWorker => ({ kind: "over" }),
    (error): FromWorker => ({ kind: "over", error: reasonOf(error) }),
  );
  const last = await Promise.race([over, closing.promise]);
  if (last) await sendToSupervisor(last);
  await cleanup.disposeAsync().catch((error) => log.error(`could not close in order: ${reasonOf(error)}`));
  await Promise.all([rescued, streamsRescued]);
  await flushStandardStreams();
  return exit();
}

function sendToSupervisor(message: FromWorker): Promise<unknown> {
  return new Promise((resolve) => process.send?.(message, resolve));
}

/** This process leads a group. With no supervisor left to do so, it ends what it started. */
function exit(): never {
  if (!process.connected) process.kill(-process.pid, "SIGKILL");
  process.exit();
}
