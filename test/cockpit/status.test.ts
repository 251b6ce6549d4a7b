import { beforeAll, expect, test } from "@jest/globals";
import { rx, tx } from "../../robot/index.ts";
import { startBrowser } from "../support/browser.ts";
import { eventually } from "../support/eventually.ts";
import { startRig } from "../support/rig.ts";
import { openWithKey, press, recordMotors, says, staysNeutral, takeControl, testCamera } from "./pages.ts";

let browser;
beforeAll(async () => {
  browser = await startBrowser();
});

const ACTIONS = { buttons: [{ label: "Dock", channel: "dock", value: true }] };

async function setUp(key, options = {}) {
  const motors = recordMotors();
  const rig = await startRig({
    drive: motors.drive,
    channels: {
      dock: tx("bool.json.v1", { publish: "shared", moves: true, on() {} }),
      chat: rx("chat.json.v1"),
      say: tx("text.json.v1", { publish: "shared", on() {} }),
    },
    layout: ["teleop", ACTIONS, { chat: { messages: "chat", input: "say" } }],
    ...options,
  });
  const page = await openWithKey(browser, rig.url, rig.keys[key]);
  await says(page, "Nobody is driving");
  return { ...rig, page, motors };
}

/** The second click falls on the button that replaces the first. The page makes it at once, so it cannot be late. */
async function doubleClick(page, name, replacement) {
  await page.evaluate((replacement) => {
    globalThis.secondClick = new Promise((resolve) =>
      new MutationObserver((_changes, observer) => {
        const buttons = [...document.querySelectorAll("button")];
        const button = buttons.find(({ textContent }) => textContent.includes(replacement));
        if (!button || button.disabled) return;
        observer.disconnect();
        resolve(
          button.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, detail: 2 })),
        );
      }).observe(document.body, { subtree: true, childList: true, characterData: true, attributes: true }),
    );
  }, replacement);
  await press(page, name);
  await page.evaluate(() => secondClick);
}

test("the second click of a double click does not undo the first, and the top speed applies at once and is kept", async () => {
  const { page, robot, motors } = await setUp("driver");
  await doubleClick(page, "Take control", "Give up control");
  await staysNeutral(robot);
  await page.keyboard.down("w");
  await motors.run({ vx: 0.8 });
  await page.getByLabel("Top speed").fill("0.1");
  await motors.run({ vx: expect.closeTo(0.08) });
  await page.keyboard.up("w");

  await doubleClick(page, "Give up control", "Take control");
  await page.getByRole("button", { name: "Take control" }).click({ trial: true });
  await eventually(() => expect(robot.drive.state.get().driver).toBeUndefined());

  await page.reload();
  await takeControl(page);
  await says(page, "Top speed is 10%");
});

test("a panel's outcome follows the robot: a stop ends a trip, and a reset ends a refusal", async () => {
  const { page } = await setUp("admin");
  const panel = page.getByRole("region", { name: "Actions" });
  await press(page, "Dock");
  await panel.getByText("Delivered").waitFor();
  await press(page, "Emergency stop");
  await panel.getByText("Stopped").waitFor();
  await press(page, "Dock");
  await panel.getByText(/latched/).waitFor();
  await press(page, "Reset");
  await says(page, "Nobody is driving");
  await panel.getByText(/latched/).waitFor({ state: "detached", timeout: 5000 });
});

test("a viewer is offered the stops and nothing that would be refused, and never the browser's own error", async () => {
  const { page } = await setUp("viewer");
  await page.getByText("No actions").waitFor();
  expect(await page.getByRole("tabpanel").locator("button, input, .joystick").count()).toBe(0);
  await page.route("**/reins.v1.TeleopService/Stop", (route) => route.abort());
  await press(page, "Stop");
  await says(page, "Stop not confirmed The hub cannot be reached.");
});

test("a thumbnail's frames do not permit driving while the main camera is dead", async () => {
  const front = Object.assign(testCamera(), { paused: true });
  const { page, motors, robot } = await setUp("driver", {
    cameras: { front, rear: testCamera() },
    layout: ["video", "teleop"],
  });
  await page.locator(".thumbnails canvas").waitFor();
  await press(page, "Take control");
  await says(page, "The picture is frozen, late or missing");
  const refusals = [];
  robot.drive.events.on("command", ({ twist }) => twist.vx > 0 && refusals.push(twist));
  await page.keyboard.down("w");
  await eventually(() => expect(refusals.length).toBeGreaterThan(5));
  expect(motors.writes.filter(({ vx }) => vx !== 0)).toEqual([]);

  await page.keyboard.up("w");
  await press(page, "Show rear large");
  await says(page, "You are driving");
  await page.keyboard.down("w");
  await motors.run({ vx: 0.8 });
});

test("a browser that is too old is told so, and is offered no control by the cockpit or the SDK", async () => {
  const { page, url, keys } = await setUp("driver");
  await page.addInitScript(() => delete Promise.withResolvers);
  await page.reload();
  await page.getByText(/too old .* Safari 17\.4/).waitFor();
  expect(await page.locator("button, input").count()).toBe(0);
  const refusals = await page.evaluate(
    async ([url, key]) => {
      const { connect } = await new Function("url", "return import(url)")(`${url}/reins.js`);
      const { drive, channels } = await connect({ url, key });
      const tries = [drive.take(), drive.move({ vx: 0.1 }, 100), channels.publish("dock", true)];
      return (await Promise.allSettled(tries)).map(({ reason }) => reason?.message);
    },
    [url, keys.driver],
  );
  expect(refusals).toEqual(Array(3).fill(expect.stringContaining("too old")));
});
