import { afterEach, beforeEach, describe, expect, jest, test } from "@jest/globals";
import { Value } from "../../../../util/async/value.ts";
import { Intent } from "../intent.ts";
import { attachGamepad } from "./gamepad.ts";
import { attachJoystick } from "./joystick.ts";
import { attachKeyboard } from "./keyboard.ts";

let intent;
let robot;
const twist = () => Object.values(intent.twist.get()).map((value) => +value.toFixed(2) + 0);
const fire = (target, type, fields) => target.dispatchEvent(Object.assign(new Event(type), fields));

beforeEach(() => {
  jest.useFakeTimers();
  globalThis.window = new EventTarget();
  intent = new Intent();
  intent.enable(true);
  robot = {
    manifest: new Value({ drive: { maxLinear: 0.8, maxAngular: 1, boost: 2 } }),
    drive: {
      control: new Value({ state: "driving" }),
      input: (onInterrupt) => intent.input(onInterrupt),
      stop: jest.fn(() => intent.interrupt()),
      feedback: new Value(undefined),
      release: jest.fn(),
    },
  };
});
afterEach(() => void jest.useRealTimers());

describe("the keyboard", () => {
  const down = (code, fields) => fire(window, "keydown", { code, ...fields });
  beforeEach(() => void attachKeyboard(robot, { rampMs: 0 }));

  test.each([
    ["KeyW", [0.8, 0, 0]],
    ["ArrowDown", [-0.8, 0, 0]],
    ["KeyA", [0, 0, 1]],
    ["ArrowRight", [0, 0, -1]],
    ["KeyQ", [0, 0.8, 0]],
    ["KeyE", [0, -0.8, 0]],
  ])("%s asks for %j while it is down, whatever letter it types", (code, expected) => {
    down(code, { key: "ц" });
    expect(twist()).toEqual(expected);
    fire(window, "keyup", { code });
    expect(twist()).toEqual([0, 0, 0]);
  });

  test("Shift boosts, and two keys for one direction do not add up", () => {
    down("KeyW");
    down("ArrowUp");
    expect(twist()).toEqual([0.8, 0, 0]);
    down("ShiftLeft", { shiftKey: true });
    expect(twist()).toEqual([1.6, 0, 0]);
  });

  test("reversing keeps to the reverse limit, on the same arc, unless Shift boosts it", () => {
    robot.manifest.set({ drive: { ...robot.manifest.get().drive, maxReverse: 0.4 } });
    down("KeyS");
    down("KeyA");
    expect(twist()).toEqual([-0.4, 0, 0.5]);
    down("ShiftLeft", { shiftKey: true });
    expect(twist()).toEqual([-1.6, 0, 2]);
  });

  test("after Space, neither auto-repeat nor another key brings a held key back", () => {
    down("KeyW");
    down("Space");
    expect(robot.drive.stop).toHaveBeenCalledTimes(1);
    down("KeyW", { repeat: true });
    expect(twist()).toEqual([0, 0, 0]);
    down("KeyA");
    expect(twist()).toEqual([0, 0, 1]);
  });

  test("a shortcut releases every key and drives nothing", () => {
    down("KeyW");
    down("KeyS", { metaKey: true });
    expect(twist()).toEqual([0, 0, 0]);
  });

  test.each([
    ["a text field", { matches: () => true }],
    ["a menu", { closest: () => ({}) }],
  ])("Esc in %s releases the keys and keeps control", (_place, target) => {
    down("KeyW");
    down("Escape", { composedPath: () => [target] });
    down("Escape", { repeat: true });
    expect(twist()).toEqual([0, 0, 0]);
    expect(robot.drive.release).not.toHaveBeenCalled();
  });

  test("Space stops without the lease, and Esc gives it up", () => {
    down("Escape");
    expect(robot.drive.release).toHaveBeenCalled();
    robot.drive.control.set({ state: "none" });
    down("Space");
    expect(robot.drive.stop).toHaveBeenCalled();
  });
});

test("a key asks for a quarter at once and for all after 400 ms, and neither a release nor a reversal is ramped", () => {
  attachKeyboard(robot);
  fire(window, "keydown", { code: "KeyW" });
  expect(twist()).toEqual([0.2, 0, 0]);
  jest.advanceTimersByTime(120);
  expect(twist()).toEqual([0.38, 0, 0]);
  jest.advanceTimersByTime(300);
  fire(window, "keydown", { code: "KeyA" });
  expect(twist()).toEqual([0.8, 0, 0.25]);
  fire(window, "keyup", { code: "KeyW" });
  fire(window, "keydown", { code: "KeyS" });
  expect(twist()).toEqual([-0.2, 0, 0.25]);
  fire(window, "keydown", { code: "Space" });
  jest.advanceTimersByTime(300);
  expect(twist()).toEqual([0, 0, 0]);
});

test("X creeps while it is held, and a stop ends that", () => {
  attachKeyboard(robot);
  fire(window, "keydown", { code: "KeyX" });
  expect(intent.creep).toBe(true);
  fire(window, "keydown", { code: "Space" });
  fire(window, "keydown", { code: "KeyX", repeat: true });
  expect(intent.creep).toBe(false);
});

describe("a gamepad", () => {
  const poll = (forward, pressed = [4], fields = {}) => {
    const buttons = Array.from({ length: 17 }, (_, index) => ({ pressed: pressed.includes(index) }));
    const pad = {
      id: "pad",
      index: 0,
      connected: true,
      mapping: "standard",
      axes: [0, -forward, 0, 0],
      buttons,
    };
    navigator.getGamepads = () => [null, { ...pad, ...fields }];
    jest.advanceTimersByTime(16);
    return intent.twist.get().vx + 0;
  };
  beforeEach(() => {
    attachGamepad(robot);
    poll(0);
  });

  test("rumbles for an obstacle, and not for the reverse limit", () => {
    const vibrationActuator = { playEffect: jest.fn(async () => {}) };
    poll(1, [4], { vibrationActuator });
    for (const assist of ["reverse", "obstacle"]) {
      robot.drive.feedback.set({ limit: { assist, scale: 0.25 } });
      jest.advanceTimersByTime(200);
    }
    expect(vibrationActuator.playEffect.mock.calls).toEqual([
      ["dual-rumble", expect.objectContaining({ strongMagnitude: 0.75 })],
    ]);
  });

  test("drives only while its enable button is held, and a resting stick is exactly zero", () => {
    expect([poll(1, []), poll(1), poll(1, [4, 5]), poll(0.05)]).toEqual([0, 0.8, 1.6, 0]);
  });

  test("that goes out of range with its stick forward is zero, and must be centred when it returns", () => {
    expect([poll(1), poll(1, [4], { connected: false }), poll(1), poll(0), poll(1)]).toEqual([
      0.8, 0, 0, 0, 0.8,
    ]);
  });

  test("stops once for each press of B, and must then be centred", () => {
    expect([poll(1), poll(1, [4, 1]), poll(1, [4, 1]), poll(1, []), poll(1)]).toEqual([0.8, 0, 0, 0, 0]);
    expect(robot.drive.stop).toHaveBeenCalledTimes(1);
  });

  test("with an unknown mapping is ignored", () => {
    expect([poll(0, [4], { mapping: "" }), poll(1, [4], { mapping: "" })]).toEqual([0, 0]);
  });
});

describe("the joystick", () => {
  let element;
  let speed;
  const push = (type, pointerId = 1) =>
    fire(element, type, { pointerId, buttons: 1, clientX: 50, clientY: -400 });
  beforeEach(() => {
    element = Object.assign(new EventTarget(), {
      style: {},
      setPointerCapture() {},
      getBoundingClientRect: () => ({ left: 0, top: 0, width: 100, height: 100 }),
    });
    speed = 1;
    attachJoystick(robot, element, { speed: () => speed });
    push("pointerdown");
  });

  test.each(["pointerup", "pointercancel", "lostpointercapture"])("is neutral after %s", (type) => {
    fire(window, type, { pointerId: 2 });
    expect(twist()).toEqual([0.8, 0, 0]);
    fire(window, type, { pointerId: 1 });
    push("pointermove");
    expect(twist()).toEqual([0, 0, 0]);
  });

  test.each([
    ["is hidden", { width: 0, height: 0 }, 0],
    ["has moved", { left: 300 }, 0],
    ["has grown", { width: 160, height: 160 }, 0],
    ["has shifted by a line of text", { top: 15 }, 0.8],
  ])("under a resting finger, one that %s asks for %j", (_change, box, vx) => {
    element.getBoundingClientRect = () => ({ left: 0, top: 0, width: 100, height: 100, ...box });
    jest.advanceTimersByTime(30);
    expect(twist()).toEqual([vx, 0, 0]);
    push("pointermove");
    expect(twist()).toEqual([vx, 0, 0]);
  });

  test("takes a new top speed under a resting finger, and stops polling once it is let go", () => {
    speed = 0.5;
    jest.advanceTimersByTime(30);
    expect(twist()).toEqual([0.4, 0, 0]);
    const timersWhileHeld = jest.getTimerCount();
    fire(window, "pointerup", { pointerId: 1 });
    expect(jest.getTimerCount()).toBe(timersWhileHeld - 2);
  });

  test("needs a new touch after a stop", () => {
    intent.interrupt();
    push("pointermove");
    expect(twist()).toEqual([0, 0, 0]);
    push("pointerdown");
    expect(twist()).toEqual([0.8, 0, 0]);
  });
});
