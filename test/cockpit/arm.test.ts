import { beforeAll, expect, test } from "@jest/globals";
import { addKey, authFilePath } from "../../services/shared/access/auth-file.ts";
import { signIn, startBrowser } from "../support/browser.ts";
import { startReins } from "../support/command.ts";
import { eventually } from "../support/eventually.ts";
import { hasControl, openPage, openWithKey, PHONE, press } from "./pages.ts";

let browser;
let demo;
beforeAll(async () => {
  [browser, demo] = await Promise.all([
    startBrowser(),
    startReins(["demo", "--robot", "arm", "--no-rtc", "--picture", "320x240@15"]),
  ]);
});
const outputs = (name) => demo.events.filter((event) => event.event === "stream" && event.name === name);

async function drive(options) {
  const page = await openPage(browser, demo.url, options);
  await signIn(page, demo.pin, "Ada");
  // The 3D view's badge gives the rate of the joints, and not the age of the model, which comes once.
  if (!options.isMobile) await page.locator(".panel-badge[title=joints]").getByText(/Hz/).waitFor();
  // The 3D view is drawn in software here, which would hold up the picture.
  await page.getByRole("tab", { name: "Actions" }).click();
  await page.getByText(/^Live/).first().waitFor();
  await press(page, "Take control");
  await hasControl(page);
  if (options.isMobile) await page.getByRole("tab", { name: "Arm" }).click();
  const row = (name) =>
    page.getByRole("row").filter({ has: page.getByRole("rowheader", { name, exact: true }) });
  const reading = async (name, kind) => Number(await row(name).locator(`.${kind}`).textContent());
  return { page, reading };
}

/** The demo has its real time limits, so on a loaded machine it may stop, and the control must be pressed again. */
async function holdUntil({ down, up }, check) {
  await eventually(async () => {
    await up();
    await down();
    await eventually(check, 3000);
  }, 40_000);
  await up();
}

const key = (page, name) => ({ down: () => page.keyboard.down(name), up: () => page.keyboard.up(name) });
const rests = (name) => eventually(() => expect(outputs(name).at(-1).cause).not.toBe("command"));

test("the keyboard moves the tool and the gripper, and a release stops each", async () => {
  const { page, reading } = await drive({ viewport: { width: 800, height: 520 } });
  await holdUntil(key(page, "w"), () => expect(outputs("tool").at(-1).values).toEqual([0.1, 0, 0, 0, 0, 0]));
  await rests("tool");
  expect(outputs("tool").at(-1).values).toEqual([0, 0, 0, 0, 0, 0]);

  await holdUntil(key(page, "c"), async () => expect(await reading("gripper", "measured")).toBe(0));
  await rests("gripper");
  expect([outputs("gripper")[0].values, outputs("gripper").at(-1).values]).toEqual([[0.04], [0]]);
  expect(demo.drives()).toEqual([]);
});

test("on a phone, a held button turns one joint from where it is, and the others stay", async () => {
  const { page, reading } = await drive(PHONE);
  await press(page, "joints");
  const touch = await page.context().newCDPSession(page);
  const { x, y } = await page.getByRole("button", { name: "shoulder_pan +" }).boundingBox();
  let isDown = false;
  const send = async (down) => {
    if (down !== isDown) {
      const touchPoints = down ? [{ x: x + 10, y: y + 10 }] : [];
      await touch.send("Input.dispatchTouchEvent", { type: down ? "touchStart" : "touchEnd", touchPoints });
    }
    isDown = down;
  };
  await holdUntil({ down: () => send(true), up: () => send(false) }, async () =>
    expect(await reading("shoulder_pan", "measured")).toBeGreaterThan(0.2),
  );
  await rests("joints");
  const [first, last] = [outputs("joints")[0].values, outputs("joints").at(-1).values];
  expect(first[0]).toBeCloseTo(0);
  expect(last.slice(1)).toEqual(first.slice(1).map((angle) => expect.closeTo(angle, 5)));
  await eventually(async () => expect(await reading("shoulder_pan", "commanded")).toBeCloseTo(last[0], 1));
});

test("a key with a speed limit gets no buttons for the arm, and is told why", async () => {
  const key = addKey(authFilePath(demo.state), { name: "slow", role: "driver", max_speed: 0.2 });
  const page = await openWithKey(browser, demo.url, key, PHONE);
  await page.getByRole("tab", { name: "Arm" }).click();
  await page.getByText("Your key has a speed limit").waitFor();
  expect(await page.locator(".arm .jog button").count()).toBe(0);
});
