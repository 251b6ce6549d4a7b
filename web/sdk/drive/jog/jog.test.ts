import { afterEach, beforeEach, describe, expect, jest, test } from "@jest/globals";
import { streamOfferOf } from "../../../../protocol/drive/stream-offers.ts";
import { Value } from "../../../../util/async/value.ts";
import { CommandSender } from "../command-sender.ts";
import { Intent } from "../intent.ts";
import { attachJogButton } from "./button.ts";
import { attachJogGamepad } from "./gamepad.ts";
import { Jog } from "./jog.ts";
import { attachJogKeyboard } from "./keyboard.ts";

const axis = (name, min = -1, max = 1) => ({ name, min, max, rate: 1 });
const STREAMS = [
  { name: "tool", kind: "twist", axes: [axis("x", -0.1, 0.2), axis("z")] },
  { name: "joints", kind: "position", axes: [axis("a"), axis("b")] },
  { name: "jaw", kind: "gripper", axes: [axis("jaw", 0, 1)], closesAtMax: true },
];

let intent;
let robot;
let jog;
let speed;
const fire = (target, type, fields) => target.dispatchEvent(Object.assign(new Event(type), fields));
const down = (code, fields) => fire(window, "keydown", { code, ...fields });
const up = (code) => fire(window, "keyup", { code });
const asked = () =>
  Object.fromEntries(
    [...intent.streams.get()].map(([name, values]) => [name, values.map((each) => +each.toFixed(2) + 0)]),
  );
const offer = (noBase) => ({ drive: { noBase, streamOffers: STREAMS.map(streamOfferOf) } });

beforeEach(() => {
  jest.useFakeTimers();
  globalThis.window = new EventTarget();
  intent = new Intent();
  intent.enable(true);
  speed = 1;
  robot = {
    manifest: new Value(offer(true)),
    drive: {
      control: new Value({ state: "driving" }),
      feedback: new Value({ streams: { joints: { output: [0.5, -0.5] }, jaw: { output: [0.2] } } }),
      input: (onInterrupt) => intent.input(onInterrupt),
      stream: (name, values) => intent.stream(name, values),
    },
  };
  jog = new Jog(robot, { speed: () => speed });
});
afterEach(() => void jest.useRealTimers());

describe("the keyboard", () => {
  beforeEach(() => void attachJogKeyboard(jog));

  test("asks for nothing in a session with a speed limit", () => {
    robot.session = { maxSpeed: 0.2 };
    down("KeyW");
    expect(asked()).toEqual({});
  });

  test("moves each of seven joints, and none by the keys of the base, of talking or of episodes", () => {
    const axes = [..."abcdefg"].map((name) => axis(name));
    const streamOffers = [streamOfferOf({ name: "joints", kind: "velocity", axes })];
    robot.manifest.set({ drive: { noBase: false, streamOffers } });
    for (const key of "WASDQEXTPZ") down(`Key${key}`);
    expect(asked()).toEqual({});
    for (const code of ["KeyI", "KeyJ", "KeyR", "KeyB", "KeyY", "KeyU", "Comma"]) down(code);
    expect(asked()).toEqual({ joints: Array(7).fill(1) });
  });

  test.each([
    ["KeyW", [0.1, 0]],
    ["KeyK", [-0.05, 0]],
    ["KeyR", [0, 0.5]],
  ])("%s asks for its share of the twist's range, %j, while it is down", (code, tool) => {
    speed = 0.5;
    down(code);
    expect(asked()).toEqual({ tool });
    up(code);
    expect(asked()).toEqual({});
  });

  test("W is the base's on a robot that has one", () => {
    robot.manifest.set(offer(false));
    down("KeyW");
    expect(asked()).toEqual({});
  });

  test("a position moves on from the robot's output at its rate, and never far ahead of it", () => {
    down("KeyM");
    down("KeyD");
    expect(asked()).toEqual({ joints: [0.5, -0.5] });
    jest.advanceTimersByTime(330);
    expect(asked()).toEqual({ joints: [0.17, -0.5] });
    jest.advanceTimersByTime(3000);
    expect(asked()).toEqual({ joints: [0, -0.5] });
  });

  test("nothing is asked of joints that the robot does not report, nor by the same press when it does again", () => {
    const reported = robot.drive.feedback.get();
    robot.drive.feedback.set({ streams: { jaw: { output: [] } } });
    down("KeyC");
    expect(asked()).toEqual({});
    robot.drive.feedback.set(reported);
    jest.advanceTimersByTime(100);
    expect(asked()).toEqual({});
  });

  test("a second tap goes on from the first, though the robot's report is behind", () => {
    down("KeyC");
    jest.advanceTimersByTime(99);
    up("KeyC");
    down("KeyC");
    expect(asked()).toEqual({ jaw: [0.3] });
    up("KeyC");
    jest.advanceTimersByTime(300);
    down("KeyC");
    expect(asked()).toEqual({ jaw: [0.2] });
  });

  test.each([
    ["a stop", () => intent.interrupt()],
    ["another stream's choice", () => down("KeyM")],
    ["a shortcut", () => down("KeyT", { ctrlKey: true })],
    ["a text field", () => fire(window, "focusin", { composedPath: () => [{ isContentEditable: true }] })],
  ])("%s lets go of a held key, which only a fresh press brings back", (_why, interrupt) => {
    down("KeyW");
    interrupt();
    down("KeyW", { repeat: true });
    jest.advanceTimersByTime(100);
    expect(asked()).toEqual({});
    down("KeyW");
    expect(Object.keys(asked())).toHaveLength(1);
  });
});

describe("the gamepad", () => {
  const pad = { connected: true, mapping: "standard", index: 0, id: "pad" };
  const hold = (buttons, axes = [0, 0, 0, 0]) => {
    Object.assign(pad, {
      axes,
      buttons: Array.from({ length: 16 }, (_, at) => ({ pressed: buttons.includes(at) })),
    });
    jest.advanceTimersByTime(50);
    return asked();
  };
  const PUSHED = [0, -1, 0, 1];
  beforeEach(() => {
    navigator.getGamepads = () => [pad];
    attachJogGamepad(jog);
  });

  test("moves only with the trigger held, and only after its sticks have been centred", () => {
    expect(hold([6], PUSHED)).toEqual({});
    hold([]);
    expect(hold([], PUSHED)).toEqual({});
    expect(hold([6], PUSHED)).toEqual({ tool: [0.2, -1] });
    intent.interrupt();
    expect(hold([6], PUSHED)).toEqual({});
    hold([6]);
    expect(hold([6, 2]).jaw[0]).toBeGreaterThan(0.2);
    navigator.getGamepads = () => [];
    expect(hold([6, 2])).toEqual({});
  });

  test("sticks that drove the base do not go on to move the arm", () => {
    robot.manifest.set(offer(false));
    hold([]);
    expect(hold([4, 6], PUSHED)).toEqual({});
    expect(hold([6], PUSHED)).toEqual({});
  });
});

test("a button moves its axis until the finger lifts, the button moves, or the robot stops", () => {
  const box = { left: 0, top: 0, width: 60, height: 40 };
  const button = Object.assign(new EventTarget(), {
    style: {},
    setPointerCapture() {},
    getBoundingClientRect: () => ({ ...box }),
  });
  attachJogButton(jog, button, { slot: 2, amount: -1 });
  const finger = { pointerId: 1, buttons: 1 };
  for (const end of [
    () => fire(window, "pointerup", finger),
    () => Object.assign(box, { top: 50 }),
    () => intent.interrupt(),
  ]) {
    fire(button, "pointerdown", finger);
    expect(asked()).toEqual({ tool: [0, -1] });
    end();
    jest.advanceTimersByTime(50);
    fire(button, "pointermove", finger);
    expect(asked()).toEqual({});
  }
});

test("the end of a stream with axes is sent three times, before the next stream, and that of a bare one never", () => {
  const sent = [];
  const sender = new CommandSender({
    ...{ generation: 1n, maxAgeMs: 500, watchdogMs: 300, streams: ["joints", "tool"], intent },
    ...{ now: () => 0, shown: () => undefined, sfuIsUp: () => false },
    send: ({ action }) =>
      action.case === "stream" && sent.push(`${action.value.name} ${action.value.values}`),
  });
  sender.onBeacon({ generation: 1n, epoch: 1, clockMs: 1, needsNeutral: false });
  for (const name of ["tool", "light"]) intent.stream(name, [1]);
  sender.send();
  for (const name of ["tool", "light"]) intent.stream(name, undefined);
  intent.stream("joints", [2]);
  for (let count = 0; count < 4; count++) sender.send();
  expect(sent).toEqual(["tool 1", "light 1", ...Array(3).fill(["tool ", "joints 2"]).flat(), "joints 2"]);
});
