/** Takes the manual's screenshots from the real cockpit: `npm run docs:pictures`. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import sharp from "sharp";
import { PACKAGE_ROOT } from "../../util/package.ts";
import { signIn, startBrowser } from "../support/browser.ts";
import { startReins } from "../support/command.ts";
import { driveUntil, signInAndTakeControl, stopAndGiveUpControl } from "./cockpit-steps.ts";

const DESKTOP = { viewport: { width: 1280, height: 800 } };
const PHONE = { viewport: { width: 390, height: 780 }, isMobile: true, hasTouch: true };
/** A button that has just changed is dimmed, and the first round trip takes a moment to measure. */
const SETTLE_MS = 1000;
const CLIPS = {
  "sign-in": { x: 400, y: 150, width: 480, height: 500 },
  "emergency-stop": { x: 0, y: 0, width: 1280, height: 220 },
};

await using demo = await startReins(["demo"]);
await using browser = await startBrowser();

const shots = new Map();
const shootOn = (page) => async (name) => {
  await sleep(SETTLE_MS);
  shots.set(name, await page.screenshot({ clip: CLIPS[name] }));
};
/** In its first seconds a page shows frames from the hub, on a canvas, and a rate that has not settled. */
async function seesWebRtc(page) {
  await page.locator(".picture:not(:has(canvas)) video").waitFor();
  await page.getByText(/^Live · 960×540 · (2[89]|3\d) fps/).waitFor();
}

const desktop = await browser.open(demo.url, DESKTOP);
const shoot = shootOn(desktop);
await signInAndTakeControl(desktop, demo.pin, shoot);
await seesWebRtc(desktop);
await driveUntil(desktop, async () => {
  // About a second of motion, with no stop before the screenshot is done.
  const isMoving = () =>
    demo.drives().length > 30 &&
    demo
      .drives()
      .slice(-30)
      .every(({ vx }) => vx > 0);
  assert(isMoving());
  await shoot("cockpit");
  assert(isMoving());
});
await stopAndGiveUpControl(desktop, shoot);
await desktop.close();

const phone = await browser.open(demo.url, PHONE);
await signIn(phone, demo.pin, "Yard");
await seesWebRtc(phone);
await phone.getByRole("button", { name: "Take control" }).click();
await phone.getByText("You are driving").waitFor();
await shootOn(phone)("phone");

for (const [name, shot] of shots) {
  await sharp(shot)
    .png({ palette: true })
    .toFile(join(PACKAGE_ROOT, "docs", "images", `${name}.png`));
}
