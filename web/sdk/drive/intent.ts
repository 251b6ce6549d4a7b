import { isFiniteTwist, isNeutral, type Twist, ZERO } from "../../../protocol/drive/twist.ts";
import { Value } from "../../../util/async/value.ts";
import { isolate } from "../isolate.ts";
import type { Input } from "./types.ts";

/**
 * What the person asks for, from all their inputs. Whatever is held at an interruption counts for
 * nothing until it has passed through neutral.
 */
export class Intent {
  /** From the input that left neutral last. */
  readonly twist = new Value(ZERO);
  readonly streams = new Value<ReadonlyMap<string, number[]>>(new Map());
  readonly #held = new Map<Input, Twist>();
  /** The inputs, and the names of streams, that are ignored until they have been neutral. */
  readonly #needNeutral = new Set<Input | string>();
  readonly #inputs = new Map<Input, (() => void) | undefined>();
  readonly #creeping = new Set<Input>();
  #enabled = false;

  get creep(): boolean {
    return this.#creeping.size > 0;
  }

  get idle(): boolean {
    return this.#held.size === 0 && this.streams.get().size === 0;
  }

  /** An input that leaves neutral while this is off must return to neutral before it counts. */
  enable(enabled: boolean): void {
    this.#enabled = enabled;
    this.interrupt();
  }

  input(onInterrupt?: () => void): Input {
    const input: Input = {
      set: (twist) => {
        if (!this.#inputs.has(input)) return;
        const finite = isFiniteTwist(twist);
        if (this.#accepts(input, !finite || isNeutral(twist))) this.#held.set(input, { ...twist });
        else this.#held.delete(input);
        this.#publish();
        if (!finite) throw new RangeError(`a twist takes finite numbers, not ${Object.values(twist)}`);
      },
      creep: (held) =>
        void (held && this.#inputs.has(input) ? this.#creeping.add(input) : this.#creeping.delete(input)),
      close: () => {
        input.creep(false);
        input.set(ZERO);
        this.#inputs.delete(input);
      },
    };
    this.#inputs.set(input, onInterrupt);
    return input;
  }

  stream(name: string, values: number[] | undefined): void {
    const streams = new Map(this.streams.get());
    if (this.#accepts(name, !values) && values) streams.set(name, [...values]);
    else if (!streams.delete(name)) return;
    this.streams.set(streams);
  }

  interrupt(): void {
    for (const source of [...this.#held.keys(), ...this.streams.get().keys()]) this.#needNeutral.add(source);
    this.#held.clear();
    this.#creeping.clear();
    // A listener that throws must not leave another source held.
    isolate(() => this.#publish());
    if (this.streams.get().size > 0) isolate(() => this.streams.set(new Map()));
    for (const onInterrupt of this.#inputs.values()) isolate(() => onInterrupt?.());
  }

  #accepts(source: Input | string, neutral: boolean): boolean {
    if (neutral) this.#needNeutral.delete(source);
    else if (!this.#enabled) this.#needNeutral.add(source);
    return !neutral && !this.#needNeutral.has(source);
  }

  #publish(): void {
    const next = [...this.#held.values()].at(-1) ?? ZERO;
    const { vx, vy, wz } = this.twist.get();
    if (next.vx !== vx || next.vy !== vy || next.wz !== wz) this.twist.set(next);
  }
}
