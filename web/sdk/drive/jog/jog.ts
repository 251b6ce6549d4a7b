import { streamsOf } from "../../../../protocol/drive/stream-offers.ts";
import { isVelocity, limit, type StreamSpec } from "../../../../protocol/drive/streams.ts";
import { follow, type ReadonlyValue, Value } from "../../../../util/async/value.ts";
import { isolate } from "../../isolate.ts";
import type { DeviceOptions, Drivable } from "../input/stick.ts";
import { pollWhile } from "../poll-while.ts";
import { choicesOf, controlsOf, type JogControl, type Slot } from "./controls.ts";

/** About once for each command. */
const STEP_MS = 33;
/** After a longer pause of the page, the missing time is not made up. */
const MAX_STEP_MS = 100;
/** A target runs at most this much travel ahead of the robot's output, so that turning back acts at once. */
const MAX_LEAD_S = 0.5;
/** For a round trip and this long after a release, the robot's last report may be from before its stop. A press goes on from the last target. */
const CONTINUE_MS = 250;

/** What a person can move now. */
export interface JogMode {
  choices: readonly StreamSpec[];
  chosen: StreamSpec | undefined;
  controls: readonly JogControl[];
}

/** One source of deflections, such as a keyboard. */
export interface JogInput {
  /** Each from -1 to 1. For the gripper, 1 opens. */
  set(deflections: ReadonlyMap<Slot, number>): void;
  /** Aborts when the input or its jog is closed. */
  readonly signal: AbortSignal;
  close(): void;
}

/** Turns held keys, sticks and buttons into commands of the streams that have axes. A deflection is a speed, also for a position. */
export class Jog {
  readonly robot: Drivable;
  readonly #mode = new Value<JogMode>({ choices: [], chosen: undefined, controls: [] });
  readonly #life = new AbortController();
  readonly #speed: () => number;
  readonly #inputs = new Map<JogInput, { held: ReadonlyMap<Slot, number>; onInterrupt(): void }>();
  /** What each stream was last asked for, by name. */
  readonly #targets = new Map<string, { values: number[]; atMs: number; running: boolean }>();
  #streams: StreamSpec[] = [];

  constructor(robot: Drivable, { speed = () => 1 }: DeviceOptions = {}) {
    const { signal } = this.#life;
    this.robot = robot;
    this.#speed = speed;
    const interruptions = robot.drive.input(() => this.#interrupt());
    signal.addEventListener("abort", () => interruptions.close());
    follow(robot.manifest, signal, ({ drive }) => {
      const streams = streamsOf(drive);
      if (JSON.stringify(streams) === JSON.stringify(this.#streams)) return;
      this.#streams = streams;
      this.choose(this.#mode.get().chosen?.name);
    });
    pollWhile(
      this.#mode,
      ({ controls }) => controls.length > 0,
      STEP_MS,
      signal,
      () => this.#step(),
    );
  }

  get mode(): ReadonlyValue<JogMode> {
    return this.#mode;
  }

  /** Lets go of everything first, so that a held key does not move another axis. An unknown name chooses the first. */
  choose(name: string | undefined): void {
    this.#interrupt();
    const choices = choicesOf(this.#streams);
    const chosen = choices.find((stream) => stream.name === name) ?? choices[0];
    this.#mode.set({ choices, chosen, controls: controlsOf(this.#streams, chosen) });
  }

  chooseNext(): void {
    const { choices, chosen } = this.#mode.get();
    if (chosen) this.choose(choices[choices.indexOf(chosen) + 1]?.name);
  }

  /** `onInterrupt` is called when a stop, a blur, a lost link or a choice drops what it held. It must then wait for a fresh press. */
  input(onInterrupt: () => void): JogInput {
    const life = new AbortController();
    const entry = { held: new Map() as ReadonlyMap<Slot, number>, onInterrupt };
    const input: JogInput = {
      signal: AbortSignal.any([life.signal, this.#life.signal]),
      set: (deflections) => {
        const { drive, session } = this.robot;
        const mayMove = drive.control.get().state === "driving" && session?.maxSpeed === undefined;
        const held = new Map([...deflections].filter(([, amount]) => mayMove && Math.abs(amount) > 0));
        const slotsChanged = String([...held.keys()]) !== String([...entry.held.keys()]);
        entry.held = held;
        // A press or a release goes out at once. A stick's trembling waits for the next step.
        if (slotsChanged) this.#step();
      },
      close: () => {
        life.abort();
        this.#inputs.delete(input);
        this.#step();
      },
    };
    this.#inputs.set(input, entry);
    return input;
  }

  close(): void {
    this.#interrupt();
    this.#inputs.clear();
    this.#life.abort();
  }

  #interrupt(): void {
    for (const entry of this.#inputs.values()) entry.held = new Map();
    for (const name of this.#targets.keys()) isolate(() => this.robot.drive.stream(name, undefined));
    this.#targets.clear();
    for (const { onInterrupt } of this.#inputs.values()) isolate(onInterrupt);
  }

  #step(): void {
    const { controls } = this.#mode.get();
    for (const stream of new Set(controls.map((control) => control.stream))) {
      const amounts = controls
        .filter((control) => control.stream === stream)
        .map((each) => this.#amount(each));
      const last = this.#targets.get(stream.name);
      if (amounts.some((amount) => amount !== 0)) {
        const values = this.#values(stream, amounts);
        // Any target would be a guess, and a control that stayed held would start the joints when they report again.
        if (!values) return this.#interrupt();
        this.#targets.set(stream.name, { values, atMs: performance.now(), running: true });
        this.robot.drive.stream(stream.name, values);
      } else if (last?.running) {
        last.running = false;
        this.robot.drive.stream(stream.name, undefined);
      }
    }
  }

  #amount({ slot, stream }: JogControl): number {
    const sum = [...this.#inputs.values()].reduce((total, { held }) => total + (held.get(slot) ?? 0), 0);
    return limit(sum, -1, 1) * this.#speed() * (stream.closesAtMax ? -1 : 1);
  }

  /** Undefined for a position whose joints the robot does not report. */
  #values({ name, kind, axes }: StreamSpec, amounts: number[]): number[] | undefined {
    if (isVelocity(kind)) {
      return axes.map(({ min, max }, index) => {
        const amount = amounts[index] as number;
        return amount * (amount > 0 ? max : -min);
      });
    }
    const { streams, roundTripMs = 0 } = this.robot.drive.feedback.get() ?? {};
    const output = streams?.[name]?.output;
    if (output?.length !== axes.length) return undefined;
    const last = this.#targets.get(name);
    const sinceMs = performance.now() - (last?.atMs ?? Number.NEGATIVE_INFINITY);
    const from = last && (last.running || sinceMs < CONTINUE_MS + roundTripMs) ? last.values : output;
    const seconds = last?.running ? Math.min(sinceMs, MAX_STEP_MS) / 1000 : 0;
    return axes.map(({ min, max, rate }, index) => {
      const reported = output[index] as number;
      const start = from[index] as number;
      const moved = start + (amounts[index] as number) * rate * seconds;
      const inRange = limit(moved, Math.min(min, start), Math.max(max, start));
      return limit(inRange, reported - rate * MAX_LEAD_S, reported + rate * MAX_LEAD_S);
    });
  }
}
