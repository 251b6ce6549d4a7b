import { beforeAll, expect, test } from "@jest/globals";
import { startBrowser } from "../support/browser.ts";
import { defer } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { startRig } from "../support/rig.ts";
import { openWithKey, press, recordMotors, says, takeControl, testCamera } from "./pages.ts";

let browser;
beforeAll(async () => {
  browser = await startBrowser();
});

async function setUp(drive, options) {
  const motors = recordMotors({ fullSpeedDelayMs: 60_000, ...drive });
  const rig = await startRig({ drive: motors.drive, ...options });
  const page = await openWithKey(browser, rig.url, rig.keys.driver);
  await takeControl(page);
  return { ...rig, motors, page };
}

test("the driver sees what blocks the lane, creeps through it, and reverses by the rear camera with no stop between", async () => {
  const front = Object.assign(testCamera(), { geometry: { mount: [0, 0, 0.1, 0, 0, 0, 1], fovDegrees: 90 } });
  const { page, robot, motors } = await setUp(
    { footprint: 0.25, obstacles: { timeoutMs: 5000 }, rearCamera: "rear" },
    { cameras: { front, rear: testCamera() }, layout: ["front", "teleop"] },
  );
  const ranges = Array.from({ length: 72 }, (_, beam) => (beam === 0 ? 0.32 : 10));
  const scan = { angleMin: 0, angleIncrement: Math.PI / 36, rangeMin: 0.1, rangeMax: 12, ranges };
  const lidar = setInterval(() => robot.drive.obstacles(scan), 100);
  defer(() => clearInterval(lidar));
  await robot.drive.obstacles(scan);
  const shown = page.locator(".main-picture[data-waiting=false]");
  await shown.getByText("Live").waitFor();

  await page.keyboard.down("w");
  await says(page, "Something is in the way");
  await page.getByRole("img", { name: "Lane", exact: true }).locator(".obstacle").waitFor();
  await page.getByRole("img", { name: "Lane from above" }).locator(".obstacle").waitFor();
  await page.keyboard.down("x");
  await motors.run({ vx: expect.closeTo(0.1) });
  await says(page, "Creeping");

  await page.keyboard.up("w");
  await page.keyboard.up("x");
  await page.keyboard.down("s");
  await motors.run({ vx: expect.closeTo(-0.4) });
  await shown.getByText("rear").waitFor();
  await page.keyboard.up("s");
  ranges[0] = 10;
  await page.keyboard.down("w");
  await motors.run({ vx: 0.8 });
  await shown.getByText("front").waitFor();
  expect(motors.writes.map(({ cause }) => cause)).not.toContain("video");
});

test("a gamepad without the standard mapping is mapped in the page, and drives after a reload", async () => {
  const { page, motors } = await setUp({}, { layout: "teleop" });
  const plugIn = () => {
    // Its third axis is a trigger, which rests at -1.
    const buttons = Array.from({ length: 8 }, () => ({ pressed: false }));
    globalThis.pad = { id: "Odd pad", index: 0, connected: true, mapping: "", axes: [0, 0, -1, 0], buttons };
    navigator.getGamepads = () => [globalThis.pad];
  };
  await page.addInitScript(plugIn);
  await page.evaluate(plugIn);
  /** The control stays so until the page has read the gamepad a number of times. */
  const set = (kind, index, value) =>
    page.evaluate(
      async ([kind, index, value]) => {
        globalThis.pad[kind][index] = kind === "axes" ? value : { pressed: value > 0 };
        for (let turn = 0; turn < 5; turn++) await new Promise((resolve) => setTimeout(resolve, 30));
      },
      [kind, index, value],
    );
  await press(page, "Map gamepad");
  const controls = [
    ["axes", 3, 1],
    ["axes", 1, -1],
    ["buttons", 6, 1],
    ["buttons", 2, 1],
  ];
  for (const [step, [kind, index, value]] of controls.entries()) {
    await page.getByText(`${step + 1} of 7`).waitFor();
    await set(kind, index, value);
    await set(kind, index, 0);
  }
  for (let skipped = 0; skipped < 3; skipped++) await press(page, "Skip");
  expect(motors.writes).toEqual([]);

  await page.reload();
  await page.getByRole("button", { name: "Map again" }).waitFor();
  await takeControl(page);
  await set("buttons", 6, 1);
  await eventually(async () => {
    await set("axes", 3, 0);
    await set("axes", 3, 1);
    expect(motors.writes.at(-1)).toMatchObject({ vx: 0.8, wz: 0 });
  });
  await set("buttons", 2, 1);
  await motors.run({ vx: 0, cause: "stop" });
});
