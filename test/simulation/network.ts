/** Simulated time, chance and wires. Everything follows from the seed. */

export const QUANTUM_MS = 5;

export class World {
  now = 1_000_000;
  #seed;
  readonly #due = new Map();

  constructor(seed) {
    this.#seed = seed;
  }

  /** From 0 up to 1: a Weyl sequence through a multiply-and-shift mixer. */
  random() {
    this.#seed = (this.#seed + 0x9e3779b9) | 0;
    let bits = Math.imul(this.#seed ^ (this.#seed >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  }

  between(least, most) {
    return least + this.random() * (most - least);
  }

  pick(choices) {
    return choices[Math.floor(this.random() * choices.length)];
  }

  /** True about once in that many seconds, when asked in every quantum. */
  onceIn(seconds) {
    return this.random() < QUANTUM_MS / (seconds * 1000);
  }

  at(timeMs, action) {
    const slot = Math.max(this.now + QUANTUM_MS, Math.ceil(timeMs / QUANTUM_MS) * QUANTUM_MS);
    if (!this.#due.has(slot)) this.#due.set(slot, []);
    this.#due.get(slot).push(action);
  }

  advance() {
    this.now += QUANTUM_MS;
    for (const action of this.#due.get(this.now) ?? []) action();
    this.#due.delete(this.now);
  }
}

/** One direction of a link whose weather changes: calm, slow, lossy, stalled or cut. */
export class Wire {
  readonly #world;
  #weather = { delayMs: 10, jitterMs: 0, loss: 0, heldUntil: 0 };
  #lastInOrderMs = 0;

  constructor(world) {
    this.#world = world;
    this.#change();
  }

  /** A packet, which may be lost, doubled or overtaken. */
  cast(deliver) {
    const world = this.#world;
    if (world.random() < this.#weather.loss) return;
    world.at(this.#arrivalMs(), deliver);
    if (world.random() < 0.03) world.at(this.#arrivalMs() + world.pick([0, 50, 400, 4000]), deliver);
  }

  /** A message on a connection: it arrives once and in order, and a loss holds up all behind it. */
  send(deliver) {
    const resendMs = this.#world.random() < this.#weather.loss ? 200 : 0;
    this.#lastInOrderMs = Math.max(this.#lastInOrderMs, this.#arrivalMs() + resendMs);
    this.#world.at(this.#lastInOrderMs, deliver);
  }

  #arrivalMs() {
    const { delayMs, jitterMs, heldUntil } = this.#weather;
    return Math.max(this.#world.now, heldUntil) + delayMs + this.#world.between(0, jitterMs);
  }

  #change() {
    const world = this.#world;
    const calm = { delayMs: world.between(0, 60), jitterMs: 40, loss: 0.01, heldUntil: 0 };
    const troubleMs = world.pick([200, 350, 600, 900, 1500, 3500]);
    const heldUntil = world.now + troubleMs;
    const troubles = [
      { delayMs: world.between(150, 600) },
      { loss: 0.5, jitterMs: 300 },
      { heldUntil },
      { loss: 1, heldUntil },
    ];
    const isCalm = world.random() < 0.6;
    this.#weather = isCalm ? calm : { ...calm, ...world.pick(troubles) };
    world.at(world.now + (isCalm ? world.between(1000, 12_000) : troubleMs), () => this.#change());
  }
}
