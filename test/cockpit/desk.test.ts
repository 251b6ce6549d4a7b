import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, expect, test } from "@jest/globals";
import { bridge } from "../../robot/index.ts";
import { addKey, authFilePath } from "../../services/shared/access/auth-file.ts";
import { signIn } from "../../web/sdk/index.ts";
import { startBrowser } from "../support/browser.ts";
import { defer, tempFolder } from "../support/cleanup.ts";
import { startReins } from "../support/command.ts";
import { eventually } from "../support/eventually.ts";
import { signal } from "../support/process.ts";
import { startTestHub } from "../support/rig.ts";
import { openWithKey, PHONE, press, testCamera } from "./pages.ts";

const LONG_NAME = `z${"warehouse_north_".repeat(4)}`.slice(0, 64);

let browser;
beforeAll(async () => {
  browser = await startBrowser();
});

/** `options` has each robot's own options, by its id. Each robot counts the stops that it gets. */
async function startRobots({ url, state }, options) {
  const key = addKey(authFilePath(state), { name: "fleet", role: "robot", robots: Object.keys(options) });
  const robots = {};
  for (const [id, own] of Object.entries(options)) {
    const start = () => bridge({ id, state: tempFolder(), hubs: [{ url, key }], drive: () => {}, ...own });
    const robot = Object.assign(await eventually(start), { stops: 0 });
    robot.drive.events.on("stop", () => robot.stops++);
    defer(() => robot.close());
    robots[id] = robot;
  }
  return robots;
}

const row = (page, id) => page.locator(`[data-robot="${id}"]`);
const order = (page) =>
  page.locator("[data-robot]").evaluateAll((rows) => rows.map((li) => li.dataset.robot));
const stopBox = (page, id) => row(page, id).getByRole("button", { name: "Stop" }).boundingBox();

test("on a phone, trouble moves no row that is in use, and a press just after a sort stops the robot it was aimed at", async () => {
  const hub = await startTestHub({ keys: { operator: { role: "viewer" } } });
  const robots = await startRobots(hub, { a: {}, b: {}, c: {}, [LONG_NAME]: {} });
  const page = await openWithKey(browser, hub.url, hub.keys.operator, PHONE);
  await page.getByText("4 of 4 online").waitFor();
  const before = await stopBox(page, "b");
  const long = await stopBox(page, LONG_NAME);
  expect(long.x + long.width).toBeLessThanOrEqual(PHONE.viewport.width);

  await page.evaluate(() => {
    window.touching = setInterval(() => dispatchEvent(new Event("touchmove")), 100);
  });
  robots.c.inspect.diagnostic({ name: "Motor", level: "error", message: "<b>too hot</b> ".repeat(12) });
  robots.a.inspect.battery({ percent: 80 });
  await row(page, "c").getByText("Error, Motor: <b>too hot</b>").waitFor();
  await row(page, "a").getByText("80%").waitFor();
  await page.touchscreen.tap(before.x + 10, before.y + 10);
  await row(page, "b").getByText("Stop confirmed").waitFor();
  await press(page, "Stop all");
  await page.getByText("4 of 4 confirmed").waitFor();
  expect(await stopBox(page, "b")).toEqual(before);
  expect([robots.a.stops, robots.b.stops]).toEqual([1, 2]);

  // The press comes in the same task as the sort, so no load on the machine can make it late.
  await page.evaluate(({ x, y }) => {
    clearInterval(window.touching);
    new MutationObserver((_changes, observer) => {
      observer.disconnect();
      const press = new PointerEvent("pointerdown", { bubbles: true, clientX: x + 10, clientY: y + 10 });
      document.querySelector(".desk-row:nth-child(2) .stop").dispatchEvent(press);
    }).observe(document.querySelector(".desk-rows"), { childList: true });
  }, before);
  await eventually(() => expect([robots.a.stops, robots.b.stops, robots.c.stops]).toEqual([2, 3, 1]));
  expect(await order(page)).toEqual(["c", "a", "b", LONG_NAME]);

  await page.getByLabel("Find a robot").fill("NORTH");
  await eventually(async () => expect(await order(page)).toEqual([LONG_NAME]));
  const { height } = await row(page, LONG_NAME).boundingBox();
  await robots[LONG_NAME].close();
  await row(page, LONG_NAME).getByText("Last seen").waitFor();
  expect((await row(page, LONG_NAME).boundingBox()).height).toBe(height);

  await page.goto(`${hub.url}/#tab=Help`);
  await page.locator(".desk-rows").waitFor({ state: "detached" });
});

test("thumbnails are asked only of robots in view, light the indicator, and obey consent, the passphrase and a ban", async () => {
  const hub = await startTestHub({ keys: { operator: { role: "viewer" }, boss: { role: "admin" } } });
  const visited = new Set();
  const answers = [false, true];
  const filmed = (id, options?) => ({
    [id]: { cameras: { front: testCamera() }, indicator: (on) => on && visited.add(id), ...options },
  });
  await startRobots(hub, {
    ...filmed("a-open"),
    ...filmed("b-asks", { consent: () => answers.shift() }),
    ...filmed("c-secret", { mediaPassphrase: "correct horse battery" }),
    d: {},
    ...filmed("e-below"),
  });
  const page = await openWithKey(browser, hub.url, hub.keys.operator, {
    viewport: { width: 1024, height: 400 },
  });
  const picture = (id) =>
    page.waitForFunction((id) => document.querySelector(`[data-robot="${id}"] img`)?.naturalWidth, id);
  await picture("a-open");
  await row(page, "c-secret").getByText("Encrypted").waitFor();
  expect([[...visited], answers.length]).toEqual([["a-open"], 2]);

  await press(page, "Ask to see");
  const again = page.getByRole("button", { name: "Declined. Ask again" });
  await again.waitFor();
  await row(page, "e-below").scrollIntoViewIfNeeded();
  await picture("e-below");
  await row(page, "b-asks").scrollIntoViewIfNeeded();
  await sleep(800);
  expect(answers.length).toBe(1);
  await again.click();
  await picture("b-asks");
  expect([...visited]).toEqual(["a-open", "e-below", "b-asks"]);

  let failing = true;
  await page.routeWebSocket(/WatchVideo/, (socket) => (failing ? socket.close() : socket.connectToServer()));
  await page.reload();
  await row(page, "a-open").getByText("No picture").waitFor();
  failing = false;
  await picture("a-open");

  const boss = await signIn({ url: hub.url, key: hub.keys.boss });
  const [{ id: sessionId }] = (await boss.sessions()).filter(({ name }) => name === "operator");
  const ban = await boss.admin.ban("a-open", sessionId);
  await page.reload();
  const askAgain = row(page, "a-open").getByRole("button", { name: "No access. Ask again" });
  await askAgain.waitFor();
  await boss.admin.liftBan(ban.id);
  await askAgain.click();
  await picture("a-open");
});

test("with a frozen hub neither the desk nor the cockpit calls a robot online, and both recover", async () => {
  const state = tempFolder();
  const key = addKey(authFilePath(state), { name: "operator", role: "viewer" });
  await using hub = await startReins(["hub", "--no-rtc"], { state });
  const { a } = await startRobots(hub, { a: {}, b: {} });
  a.inspect.battery({ percent: 80 });
  const desk = await openWithKey(browser, hub.url, key);
  const cockpit = await openWithKey(browser, `${hub.url}/#robot=a`, key);
  const presence = (text) => cockpit.locator(".hops").getByText(text, { exact: true }).waitFor();
  await row(desk, "a").getByText("80%").waitFor();
  await presence("online");
  const opacity = () => cockpit.locator(".identity p").evaluate((driver) => getComputedStyle(driver).opacity);
  await eventually(async () => expect(await opacity()).toBe("1"));

  signal(hub.pid, "SIGSTOP");
  try {
    await desk.getByText("No news since").waitFor();
    expect(await desk.getByRole("main").textContent()).not.toMatch(/\d online|80%/);
    await press(desk, "Help");
    expect(await desk.getByRole("main").textContent()).toMatch(/^The hub does not answer/);
    await press(desk, "Robots");
    await presence("no answer");
    expect(await cockpit.locator(".hops").textContent()).toContain("Robotunknown");
    await eventually(async () => expect(await opacity()).toBe("0.45"));
    expect(await cockpit.locator(".status-line strong").textContent()).toMatch(/No answer|Reconnecting/);
  } finally {
    signal(hub.pid, "SIGCONT");
  }
  await desk.getByText("2 of 2 online").waitFor();
  await presence("online");
});
