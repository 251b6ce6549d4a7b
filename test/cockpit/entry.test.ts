import { beforeAll, expect, test } from "@jest/globals";
import { signIn, startBrowser } from "../support/browser.ts";
import { tempFolder } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { startRig } from "../support/rig.ts";
import { openPage, openWithKey, press, recordMotors, says, takeControl } from "./pages.ts";

let browser;
beforeAll(async () => {
  browser = await startBrowser();
});

test("a wrong PIN says how many tries are left, and a session survives a reload but not signing out", async () => {
  const { url, robot } = await startRig({ drive: recordMotors().drive });
  const page = await openPage(browser, url);
  await page.getByLabel("PIN").fill(robot.pin === "000000" ? "111111" : "000000");
  await press(page, "Connect");
  await page.getByRole("alert").filter({ hasText: "Wrong PIN. 2 tries left." }).waitFor();

  await signIn(page, `${robot.pin.slice(0, 3)} ${robot.pin.slice(3)}`, "<b>Guest</b>");
  await takeControl(page);
  await page.getByText("Driver: <b>Guest</b>").waitFor();
  await page.reload();
  await says(page, "Nobody is driving");

  await press(page, "Who is here: 1");
  await press(page, "Sign out");
  await eventually(() => expect(robot.audience.get()).toEqual([]));
  await page.reload();
  await page.getByLabel("PIN").waitFor();
});

test("the page waits for the robot's consent with its emergency stop at hand, and says so when it is declined", async () => {
  const answer = Promise.withResolvers();
  const { url, keys, robot } = await startRig({ consent: () => answer.promise });
  const page = await openWithKey(browser, url, keys.driver);
  await page.getByText("Waiting for rover to let you in").waitFor();
  await press(page, "Emergency stop all");
  await says(page, "1 of 1 confirmed");
  expect(robot.drive.state.get().latch.by).toBe("driver");
  answer.resolve(false);
  await page.getByText("No access to rover").waitFor();
});

test("only an admin is offered to end a session, and its page returns to sign-in", async () => {
  const { url, keys } = await startRig();
  const driver = await openWithKey(browser, url, keys.driver);
  const admin = await openWithKey(browser, url, keys.admin);
  await press(driver, "Who is here: 2");
  expect(await driver.getByRole("button", { name: "End session" }).count()).toBe(0);
  await press(admin, "Who is here: 2");
  await press(admin, "End session");
  await driver.getByLabel("PIN").waitFor();
  expect(await driver.getByRole("alert").textContent()).toMatch(/ended/);
});

test("with several robots the desk shows who drives and what is latched, and stops them all", async () => {
  const drive = recordMotors().drive;
  const rig = await startRig({ drive }, { keys: { arm: { role: "robot" } } });
  const arm = await rig.startRobot({
    id: "arm",
    state: tempFolder(),
    hubs: [{ url: rig.url, key: rig.keys.arm }],
  });
  const driver = await openWithKey(browser, rig.url, rig.keys.driver);
  await driver.getByRole("link", { name: "rover" }).click();
  await takeControl(driver);

  const viewer = await openWithKey(browser, rig.url, rig.keys.viewer);
  await viewer.getByRole("link", { name: "rover driver is driving" }).waitFor();
  await press(viewer, "Emergency stop all");
  await says(viewer, "2 of 2 confirmed");
  await viewer.getByRole("link", { name: "arm Latched by viewer" }).waitFor();
  expect([arm, rig.robot].map((robot) => robot.drive.state.get().latch.by)).toEqual(["viewer", "viewer"]);

  await driver.getByRole("link", { name: "All robots" }).click();
  await eventually(() => expect(rig.robot.drive.state.get().driver).toBeUndefined());
});

test("the cockpit works at /cockpit/ under a sub-path, and asks no other host for anything", async () => {
  const rig = await startRig(
    { drive: recordMotors().drive },
    { basePath: "/robots", serveDir: tempFolder() },
  );
  const { origin } = new URL(rig.url);
  const page = await openPage(browser, "about:blank");
  const asked = [];
  page.on("request", (request) => asked.push(request.url()));
  page.on("websocket", (socket) => asked.push(socket.url().replace(/^ws/, "http")));
  await page.goto(`${origin}/robots/cockpit/`);
  await signIn(page, rig.robot.pin);
  await takeControl(page);
  expect(asked.filter((url) => !url.startsWith(`${origin}/robots/`))).toEqual([]);
  expect(await page.evaluate(`import("/robots/reins.js").then((sdk) => typeof sdk.connect)`)).toBe(
    "function",
  );
});
