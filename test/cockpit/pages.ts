import { expect } from "@jest/globals";
import { defer } from "../support/cleanup.ts";
import { PATIENT } from "../support/driver.ts";
import { eventually } from "../support/eventually.ts";

export const PHONE = { viewport: { width: 390, height: 780 }, isMobile: true, hasTouch: true };

/** A page that closes after the test, which fails if the page has thrown. */
export async function openPage(browser, url, options?) {
  const page = await browser.open(url, options);
  page.setDefaultTimeout(20_000);
  defer(async () => {
    await page.context().close();
    expect(page.errors).toEqual([]);
  });
  return page;
}

export async function openWithKey(browser, url, key, options?) {
  const page = await openPage(browser, url, options);
  await press(page, "Use a key");
  await page.getByLabel("Key").fill(key);
  await press(page, "Connect");
  return page;
}

export function press(page, name) {
  return page.getByRole("button", { name, exact: true }).click();
}

export function says(page, text) {
  return page.getByRole("status").filter({ hasText: text }).waitFor();
}

export function hasControl(page, state = "driving") {
  return page.waitForSelector(`body[data-control=${state}]`);
}

export async function takeControl(page) {
  await press(page, "Take control");
  await says(page, "You are driving");
}

/** A robot's drive option, and what its motors were given. */
export function recordMotors(options = {}) {
  const writes = [];
  const write = (twist, cause) => writes.push({ ...twist, cause });
  const run = (expected) => eventually(() => expect(writes.at(-1)).toMatchObject(expected));
  return { drive: { ...PATIENT, maxVideoAgeMs: 10_000, write, ...options }, writes, run };
}

/** The next twists that reach the robot, whether or not it follows them. */
export async function nextCommands(robot, count = 5) {
  const twists = [];
  const listener = ({ twist }) => twists.push(twist);
  robot.drive.events.on("command", listener);
  await eventually(() => expect(twists.length).toBeGreaterThanOrEqual(count));
  robot.drive.events.off("command", listener);
  return twists;
}

/** The page comes to ask for no motion, and goes on so. Commands from before may still be on their way. */
export async function staysNeutral(robot) {
  const neutral = { vx: 0, vy: 0, wz: 0 };
  await eventually(async () => expect((await nextCommands(robot, 1)).at(-1)).toMatchObject(neutral));
  for (const twist of await nextCommands(robot, 8)) expect(twist).toMatchObject(neutral);
}

/** A small grey camera that a test can pause. */
export function testCamera() {
  const picture = { format: "rgb", width: 64, height: 48, data: new Uint8Array(64 * 48 * 3).fill(128) };
  const camera = {
    paused: false,
    maxHz: 10,
    source(port, signal) {
      const timer = setInterval(() => camera.paused || port.send(picture), 100);
      signal.onabort = () => clearInterval(timer);
    },
  };
  return camera;
}

/** Headless Chromium never hides a page, so this tells the page what a browser would. */
export function setHidden(page, hidden) {
  return page.evaluate((hidden) => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    Object.defineProperty(document, "visibilityState", {
      value: hidden ? "hidden" : "visible",
      configurable: true,
    });
    document.dispatchEvent(new Event("visibilitychange"));
  }, hidden);
}
