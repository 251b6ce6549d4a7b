import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "@jest/globals";
import { RouterService } from "../../protocol/gen/reins/v1/router_pb.ts";
import { monotonicMs } from "../../util/clock.ts";
import { openWithKey, press, recordMotors, says } from "../cockpit/pages.ts";
import { startBrowser } from "../support/browser.ts";
import { eventually } from "../support/eventually.ts";
import { startRig } from "../support/rig.ts";
import { flag, sending, sidesOf } from "../video/pictures.ts";
import { newestKept, startRecording } from "./rig.ts";

let browser;
beforeAll(async () => {
  browser = await startBrowser();
});

test("a driver learns how to record, keeps a moment, downloads it, and plays it from the desk", async () => {
  let picture = flag();
  const rig = await startRig({ cameras: { front: { source: sending(() => picture) } } });
  const page = await openWithKey(browser, rig.url, rig.keys.admin);
  await press(page, "Incidents");
  await page.getByText("--record DIR").waitFor();

  const recorder = await startRecording(rig.robot, { channels: ["front"] });
  // At a quarter of the speed these play for four seconds, which the test cannot miss.
  await eventually(() => expect(recorder.frames.length).toBeGreaterThan(20));
  picture = flag({ order: [2, 1, 0] });
  const changedMs = monotonicMs();
  await eventually(() => expect(recorder.frames.at(-5).captureMs).toBeGreaterThan(changedMs));
  await page.getByLabel("What happened").fill("<b>near miss</b>");
  await press(page, "Keep this");
  await says(page, "Marked at");
  const incident = await newestKept({
    list: () => rig.client(RouterService, rig.keys.admin).listIncidents({}),
  });
  await page.getByText("Marked by admin: <b>near miss</b>").waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download")]);
  expect(readFileSync(await download.path())).toEqual(recorder.fileOf(incident));

  await page.getByRole("link", { name: "All robots" }).click();
  await page.getByRole("link", { name: "Incidents of rover" }).click();
  await page.getByRole("link", { name: "Open" }).click();
  const shows = (sides) =>
    eventually(async () => {
      const url = await page.locator("figure canvas").evaluate((canvas) => canvas.toDataURL());
      expect(await sidesOf(Buffer.from(url.split(",")[1], "base64"))).toEqual(sides);
    });
  await page.getByLabel("Position").press("End");
  await shows(["blue", "red"]);
  await page.getByLabel("Speed").selectOption("0.25");
  await press(page, "Play");
  await shows(["red", "blue"]);
  await page.getByLabel("Speed").selectOption("4");
  await shows(["blue", "red"]);
  await page.getByRole("button", { name: "Play" }).waitFor();
});

test("calls that wait for a robot's consent leave the browser a connection for Stop all", async () => {
  const motors = recordMotors();
  const rig = await startRig({ drive: motors.drive, consent: () => new Promise(() => {}) });
  const page = await openWithKey(browser, `${rig.url}/#robot=`, rig.keys.admin);
  for (let visits = 0; visits < 7; visits++) {
    await page.getByRole("link", { name: "Incidents of rover" }).click();
    await page.getByText("Asking the robot.").waitFor();
    await page.getByRole("link", { name: "All robots" }).click();
  }
  await press(page, "Stop");
  await page.getByText(/^Stop confirmed|^Stop not confirmed/).waitFor();
  expect(await page.locator(".outcome").textContent()).toMatch(/^Stop confirmed/);
});
