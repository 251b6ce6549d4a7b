import { type ChildProcess, fork } from "node:child_process";
import { isNeutral } from "../../protocol/drive/twist.ts";
import { after, every, within } from "../../util/async/lifetime.ts";
import { retry } from "../../util/async/retry.ts";
import type { Log } from "../../util/log.ts";
import { SMALL_HEAP_ARGS, SMALL_HEAP_ENV } from "../../util/small-heap.ts";
import type { HubTarget } from "../bridge/link/hub.ts";
import type { GuardedMotors } from "./guarded-motors.ts";
import type { GuardedStreams } from "./guarded-streams.ts";
import {
  ALIVE_MS,
  type BaseWarning,
  type FromWorker,
  type ToWorker,
  type WorkerOptions,
} from "./messages.ts";

/** How long a silent working process is given: while it loads, at rest, and once it has left the robot moving. */
const FROZEN_MS = { starting: 60_000, resting: 10_000, moving: 1500 };
const CLOSE_TIMEOUT_MS = 5000;
/** The pause before a restart doubles for as long as the process dies before it is ready. */
const RESTART_MS = { least: 100, most: 5000 };

export interface SupervisorOptions {
  entry: URL;
  order: WorkerOptions;
  /** The working process loads meanwhile, and gets its order with these. If this rejects, close the supervisor. */
  hubs: Promise<HubTarget[]>;
  log: Log;
  motors: GuardedMotors | undefined;
  streams?: GuardedStreams;
  onReady(ready: { url: string; pin: string }): void;
}

/** Keeps one working process running, and stops the robot whenever that process cannot. */
export class Supervisor {
  readonly #options: SupervisorOptions;
  readonly #life = new AbortController();
  #child: ChildProcess | undefined;
  #warning: BaseWarning = { warning: "", away: false };
  readonly #streamWarnings = new Map<string, ToWorker>();
  #everReady = false;
  #restartMs = RESTART_MS.least;
  #error: string | undefined;

  constructor(options: SupervisorOptions) {
    this.#options = options;
  }

  /** Settles once the last working process has exited. It rejects with an error that a restart cannot mend. */
  async run(): Promise<void> {
    const { signal } = this.#life;
    let end = "";
    const onEnd = (error: unknown): void => {
      if (error) throw error;
      if (!this.#everReady) throw new Error(`the bridge's process ended before it was ready (${end})`);
      this.#options.log.warn(`the bridge's process ended (${end}); starting it again`);
    };
    const delayMs = (): number => {
      const current = this.#restartMs;
      this.#restartMs = Math.min(current * 2, RESTART_MS.most);
      return current;
    };
    await retry({ signal, delayMs, onEnd }, async () => (end = await this.#runOnce()));
    if (this.#error !== undefined) throw new Error(this.#error);
  }

  send(message: ToWorker): void {
    if (message.kind === "warning") this.#warning = message;
    if (message.kind === "stream_warning") this.#streamWarnings.set(message.name, message);
    // A process that has just died is dealt with on its exit.
    this.#child?.send(message, () => {});
  }

  close(): void {
    this.#life.abort();
    this.send({ kind: "close" });
  }

  async #runOnce(): Promise<string> {
    const { entry, order, motors, streams, log } = this.#options;
    // Its own process group keeps Ctrl-C from it until the motors have stopped, and lets its children be ended too.
    const child = fork(entry, {
      env: { ...SMALL_HEAP_ENV, ...process.env },
      execArgv: SMALL_HEAP_ARGS,
      detached: true,
      stdio: ["ignore", 2, 2, "ipc"],
    });
    const running = new AbortController();
    const kill = (): void => void child.kill("SIGKILL");
    let ready = false;
    // Counted in ticks, so that this process's own pause is not taken for the other's silence.
    let quietMs = 0;
    this.#child = child;
    child.on("message", (message: FromWorker) => {
      quietMs = 0;
      ready ||= message.kind === "ready";
      if (!running.signal.aborted) this.#receive(message);
    });
    every(ALIVE_MS, running.signal, () => {
      quietMs += ALIVE_MS;
      const leftMoving = motors?.ownZero || streams?.intervened;
      if (quietMs <= FROZEN_MS[leftMoving ? "moving" : ready ? "resting" : "starting"]) return;
      kill();
      log.error("the bridge's process is frozen");
    });
    const closing = within(this.#life.signal, running.signal).signal;
    closing.addEventListener("abort", () => after(CLOSE_TIMEOUT_MS, running.signal, kill));

    // "close" comes after the last message. The motors do not wait for it.
    const halt = (): void => {
      motors?.halt("bridge_ended");
      streams?.halt("bridge_ended");
    };
    child.once("disconnect", halt);
    const end = await new Promise<string>((resolve) => {
      child.once("close", (code, signal) => resolve(signal ?? `exit code ${code}`));
      child.on("error", (error) => resolve(error.message));
    });
    running.abort();
    this.#child = undefined;
    halt();
    order.missed = motors?.ownZero;
    if (motors) motors.ownZero = undefined;
    killGroup(child);
    return end;
  }

  #sendOrder(hubs: HubTarget[]): void {
    if (this.#life.signal.aborted) return;
    const { order } = this.#options;
    // The hub has answered once, so a restarted process waits for it instead of giving up.
    const wait = order.placement.wait || this.#everReady;
    this.send({ kind: "order", order: { ...order, placement: { ...order.placement, hubs, wait } } });
    for (const warning of this.#streamWarnings.values()) this.send(warning);
    this.send({ kind: "warning", ...this.#warning });
  }

  #receive(message: FromWorker): void {
    const { order, motors, streams, onReady } = this.#options;
    switch (message.kind) {
      case "listening":
        if (this.#life.signal.aborted) return this.send({ kind: "close" });
        return void this.#options.hubs.then(
          (hubs) => this.#sendOrder(hubs),
          () => {},
        );
      case "output":
        motors?.pass(message.output, message.sentMs);
        if (isNeutral(message.output.twist)) this.send({ kind: "resting", sentMs: message.sentMs });
        return;
      case "stream": {
        const { output, sentMs } = message;
        streams?.pass(output, sentMs);
        if (output.cause !== "command") this.send({ kind: "stream_resting", name: output.name, sentMs });
        return;
      }
      case "goal":
        order.hadGoal = message.underWay;
        return;
      case "ready":
        this.#restartMs = RESTART_MS.least;
        if (!this.#everReady) onReady(message);
        this.#everReady = true;
        return;
      case "over":
        this.#error = message.error;
        return this.#life.abort();
    }
  }
}

function killGroup({ pid }: ChildProcess): void {
  try {
    if (pid) process.kill(-pid, "SIGKILL");
  } catch {
    // It left no child behind.
  }
}
