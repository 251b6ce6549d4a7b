import { isTyping } from "../input/keyboard.ts";
import type { Slot } from "./controls.ts";
import type { Jog } from "./jog.ts";

type Keys = readonly [plus: string, minus: string];

/** By slot. None is a key of the base's, or the cockpit's T for talking. They name physical positions, as on a US keyboard. */
const AXIS_KEYS: readonly Keys[] = [
  ["I", "K"],
  ["J", "L"],
  ["R", "F"],
  ["B", "N"],
  ["Y", "H"],
  ["U", "O"],
  [",", "."],
];
/** On a robot with no base, its keys move the first two slots too. */
const BASE_KEYS: readonly Keys[] = [
  ["W", "S"],
  ["A", "D"],
];
const GRIPPER_KEYS: Keys = ["V", "C"];
export const NEXT_STREAM_KEY = "M";

const PUNCTUATION_CODES: Record<string, string> = { ",": "Comma", ".": "Period" };
const codeOf = (key: string): string => PUNCTUATION_CODES[key] ?? `Key${key}`;

/** The pairs of keys that move a slot, the handiest first. */
export function jogKeys({ robot }: Jog, slot: Slot): Keys[] {
  if (slot === "gripper") return [GRIPPER_KEYS];
  const noBase = robot.manifest.get().drive?.noBase;
  return [noBase ? BASE_KEYS[slot] : undefined, AXIS_KEYS[slot]].filter((keys) => keys !== undefined);
}

/** Moves the jog's axes while their keys are down. Stop and Esc are `attachKeyboard`'s. The returned function lets go of the keyboard. */
export function attachJogKeyboard(jog: Jog): () => void {
  const held = new Set<string>();
  const slots = (): Slot[] => jog.mode.get().controls.map(({ slot }) => slot);
  const update = (): void => {
    const isDown = (slot: Slot, side: 0 | 1): number =>
      +jogKeys(jog, slot).some((keys) => held.has(codeOf(keys[side])));
    input.set(new Map(slots().map((slot) => [slot, isDown(slot, 0) - isDown(slot, 1)])));
  };
  const releaseAll = (): void => {
    held.clear();
    update();
  };
  const input = jog.input(releaseAll);

  const onKeyDown = (event: KeyboardEvent): void => {
    const { code, repeat } = event;
    // A shortcut can take the focus away, and macOS sends no keyup while Command is down.
    if (isTyping(event) || code === "Escape" || event.ctrlKey || event.metaKey || event.altKey)
      return releaseAll();
    if (jog.robot.drive.control.get().state !== "driving") return;
    if (code === codeOf(NEXT_STREAM_KEY) && !repeat && jog.mode.get().choices.length > 1)
      return jog.chooseNext();
    const keys = slots().flatMap((slot) => jogKeys(jog, slot).flat());
    if (!keys.some((key) => code === codeOf(key))) return;
    event.preventDefault();
    if (!repeat) held.add(code);
    update();
  };
  const onKeyUp = ({ code }: KeyboardEvent): void => void (held.delete(code) && update());

  // In the capture phase, so that no element can keep a release to itself.
  const listening = { signal: input.signal, capture: true };
  window.addEventListener("keydown", onKeyDown, listening);
  window.addEventListener("keyup", onKeyUp, listening);
  window.addEventListener("contextmenu", releaseAll, listening);
  window.addEventListener("focusin", (event) => isTyping(event) && releaseAll(), listening);
  return input.close;
}
