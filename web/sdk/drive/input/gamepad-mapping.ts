/** Where a gamepad that the browser does not know has the controls of the standard mapping, by their standard indices. */
export interface GamepadMapping {
  /** `sign` is that of the gamepad's axis when the stick is pushed up or left. */
  axes: Record<number, { index: number; sign: number }>;
  buttons: Record<number, number>;
}

/** One control of a gamepad. A button has no sign. */
export interface GamepadControl {
  index: number;
  sign?: number;
}

/** What Reins reads of a gamepad. */
export interface GamepadState extends Pick<Gamepad, "id" | "index" | "axes"> {
  buttons: readonly { pressed: boolean }[];
  vibrationActuator?: GamepadHapticActuator | null;
}

const STANDARD = { axes: 4, buttons: 17 };
const PUSHED = 0.6;
/** An axis that rests further out is a trigger or a throttle, which would drive with no hand on it. */
const CENTRED = 0.25;

export function toStandard(gamepad: GamepadState, { axes, buttons }: GamepadMapping): GamepadState {
  const { id, index, vibrationActuator } = gamepad;
  return {
    id,
    index,
    vibrationActuator,
    axes: Array.from({ length: STANDARD.axes }, (_, axis) => {
      const source = axes[axis];
      return source ? -source.sign * (gamepad.axes[source.index] ?? 0) : 0;
    }),
    buttons: Array.from({ length: STANDARD.buttons }, (_, button) => ({
      pressed: gamepad.buttons[buttons[button] ?? -1]?.pressed ?? false,
    })),
  };
}

/** Learns a mapping one control at a time. A control counts once it has been pushed and has sprung back. */
export class MappingRecorder {
  readonly mapping: GamepadMapping = { axes: {}, buttons: {} };
  readonly #rest: GamepadState;
  #pushed: GamepadControl | undefined;

  /** `rest` is the gamepad with no hand on it. */
  constructor({ id, index, axes, buttons }: GamepadState) {
    this.#rest = { id, index, axes: [...axes], buttons: buttons.map(({ pressed }) => ({ pressed })) };
  }

  /** Call it with each reading. Returns true once the standard control has been given one of the gamepad's. */
  listen(gamepad: GamepadState, kind: keyof GamepadMapping, standard: number): boolean {
    const pushed = this.#pushed;
    if (!pushed || (pushed.sign === undefined) !== (kind === "buttons")) {
      this.#pushed = kind === "axes" ? this.#pushedAxis(gamepad) : this.#pushedButton(gamepad);
      return false;
    }
    const { index, sign } = pushed;
    if (sign ? Math.abs(gamepad.axes[index] ?? 0) > CENTRED : gamepad.buttons[index]?.pressed) return false;
    if (sign) this.mapping.axes[standard] = { index, sign };
    else this.mapping.buttons[standard] = index;
    this.#pushed = undefined;
    return true;
  }

  #pushedAxis({ axes }: GamepadState): GamepadControl | undefined {
    const taken = Object.values(this.mapping.axes).map(({ index }) => index);
    const index = axes.findIndex(
      (value, axis) =>
        Math.abs(value) > PUSHED && Math.abs(this.#rest.axes[axis] ?? 1) < CENTRED && !taken.includes(axis),
    );
    return index < 0 ? undefined : { index, sign: Math.sign(axes[index] as number) };
  }

  #pushedButton({ buttons }: GamepadState): GamepadControl | undefined {
    const taken = Object.values(this.mapping.buttons);
    const index = buttons.findIndex(
      ({ pressed }, button) => pressed && !this.#rest.buttons[button]?.pressed && !taken.includes(button),
    );
    return index < 0 ? undefined : { index };
  }
}
