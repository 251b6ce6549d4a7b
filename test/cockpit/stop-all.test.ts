import { beforeAll, expect, test } from "@jest/globals";
import { signIn } from "../../web/sdk/index.ts";
import { startBrowser } from "../support/browser.ts";
import { tempFolder } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { startRig } from "../support/rig.ts";
import { openWithKey, PHONE, press, recordMotors, says } from "./pages.ts";

let browser;
beforeAll(async () => {
  browser = await startBrowser();
});

async function startTwoRobots() {
  const rig = await startRig({ drive: recordMotors().drive }, { keys: { arm: { role: "robot" } } });
  const startArm = () =>
    rig.startRobot({ id: "arm", state: tempFolder(), hubs: [{ url: rig.url, key: rig.keys.arm }] });
  return { ...rig, startArm, arm: await startArm() };
}

const latchedBy = (robot) => robot.drive.state.get().latch?.by;
const STOP_CALLS = /TeleopService\/(StopAll|EmergencyStop)$/;

test("the list stays when a robot drops out, names it in the report, and resets and forgets", async () => {
  const { url, keys, arm, robot, startArm } = await startTwoRobots();
  const page = await openWithKey(browser, url, keys.admin, PHONE);
  await page.getByText("2 of 2 online").waitFor();
  await arm.close();
  await page.getByText(/Last seen/).waitFor();
  await press(page, "Emergency stop all");
  await says(page, /1 of 2 confirmed the emergency stop at \d.*arm: not latched.*latched when it returns/);
  await page.getByText("admin's emergency stop waits").waitFor();

  const returned = await startArm();
  await page.getByRole("link", { name: "arm Latched by admin" }).waitFor();
  await says(page, "arm: was out of reach then, and was latched when it returned");
  await press(page, "Reset all");
  await says(page, "2 of 2 confirmed the reset");
  expect([returned, robot].map(latchedBy)).toEqual([undefined, undefined]);

  await returned.close();
  await press(page, "Forget");
  await press(page, "Forget it");
  await page.getByText("1 of 1 online").waitFor();
});

test("an emergency stop that the hub did not get says so and is sent again, also after leaving the cockpit", async () => {
  const { url, keys, arm, robot } = await startTwoRobots();
  const page = await openWithKey(browser, url, keys.viewer);
  await page.getByRole("link", { name: "rover" }).click();
  await says(page, "Nobody is driving");
  await page.route(STOP_CALLS, (route) => route.abort());
  await press(page, "Emergency stop");
  await says(page, "Not latched");
  const asked = page.waitForEvent("dialog");
  void page.evaluate(() => location.reload());
  const dialog = await asked;
  expect(dialog.type()).toBe("beforeunload");
  await dialog.dismiss();
  await page.getByRole("link", { name: "All robots" }).click();
  await says(page, /Not latched.*keeps sending/);
  await page.unroute(STOP_CALLS);
  await says(page, "1 of 1 confirmed the emergency stop");
  expect([arm, robot].map(latchedBy)).toEqual([undefined, "viewer"]);

  await page.context().setOffline(true);
  await press(page, "Emergency stop all");
  await press(page, "Stop all");
  await says(page, /Not latched.*cannot be reached/);
  await page.context().setOffline(false);
  await says(page, "2 of 2 confirmed the emergency stop");
  expect(latchedBy(arm)).toBe("viewer");
});

test("a late answer does not replace the report of a newer stop", async () => {
  const { url, keys } = await startTwoRobots();
  const page = await openWithKey(browser, url, keys.viewer);
  const held = Promise.withResolvers();
  await page.route(STOP_CALLS, held.resolve, { times: 1 });
  await press(page, "Stop all");
  const route = await held.promise;
  await press(page, "Emergency stop all");
  await says(page, "2 of 2 confirmed the emergency stop");
  await Promise.all([
    page.waitForEvent("requestfinished", (request) => request === route.request()),
    route.continue(),
  ]);
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done, 100))));
  expect(await page.getByRole("status").textContent()).toContain("confirmed the emergency stop");
});

test("an address that names another robot does not open the key's own, and a sign-out that the hub missed is said and repeated", async () => {
  const { url, keys } = await startRig({}, { keys: { pilot: { role: "driver", robots: ["rover"] } } });
  const page = await openWithKey(browser, `${url}/#robot=crane`, keys.pilot);
  await page.getByText("No access to crane").waitFor();
  await page.getByRole("link", { name: "Open rover" }).waitFor();

  const admin = await signIn({ url, key: keys.admin });
  const names = async () => (await admin.sessions()).map(({ name }) => name);
  await page.context().setOffline(true);
  await press(page, "Sign out");
  const warning = page.getByRole("alert").filter({ hasText: "the hub has not ended your session" });
  await warning.waitFor();
  expect(await names()).toContain("pilot");
  await page.context().setOffline(false);
  await warning.waitFor({ state: "detached" });
  expect(await names()).not.toContain("pilot");
});

test("a slow double click on End session ends one session, and the admin is told that its key still works", async () => {
  const { url, keys, robot } = await startRig();
  for (const key of [keys.driver, keys.other]) await openWithKey(browser, url, key);
  await eventually(() => expect(robot.audience.get()).toHaveLength(2));
  const page = await openWithKey(browser, url, keys.admin);
  await press(page, "Who is here: 3");
  const { x, y } = await page.getByRole("button", { name: "End session" }).first().boundingBox();
  const ends = [];
  page.on("request", (request) => request.url().endsWith("EndSession") && ends.push(request));
  await page.mouse.click(x + 60, y + 10);
  await page.getByRole("button", { name: "Who is here: 2" }).waitFor();
  await page.mouse.click(x + 60, y + 10);
  await says(page, /The key “(driver|other)” still works/);
  expect([ends.length, robot.audience.get().length]).toEqual([1, 2]);
});
