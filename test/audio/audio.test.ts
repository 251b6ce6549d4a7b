import { beforeAll, expect, test } from "@jest/globals";
import { signIn } from "../../web/sdk/index.ts";
import { openWithKey, press, setHidden } from "../cockpit/pages.ts";
import { onLan } from "../support/browser.ts";
import { eventually } from "../support/eventually.ts";
import { startRig } from "../support/rig.ts";
import { openViewer } from "../video/viewer.ts";
import {
  hears,
  PAGE_HZ,
  ROBOT_HZ,
  recordingSpeaker,
  secure,
  startTalkingBrowser,
  toneMicrophone,
} from "./tones.ts";

const microphone = toneMicrophone();
const speaker = recordingSpeaker();
let rig;
let browser;
let page;

const talkButton = (on = page) => on.getByRole("button", { name: "Push to talk" });
const isTalking = (state) => page.waitForSelector(`[data-talk][data-state=${state}]`);
const notes = (on, text) => on.getByRole("alert").filter({ hasText: text }).waitFor();
const captures = (running) => eventually(() => expect(microphone.running).toBe(running));

beforeAll(async () => {
  [rig, browser] = await Promise.all([
    startRig({ audio: { microphone, speaker } }, { rtc: true, host: "0.0.0.0" }),
    startTalkingBrowser(),
  ]);
  page = await openWithKey(browser, secure(rig.url), rig.keys.driver);
  await talkButton().waitFor();
});

test("the robot's tone is heard, and is captured once, only while someone listens", async () => {
  const second = await openWithKey(browser, onLan(rig.url), rig.keys.viewer);
  await second.getByRole("button", { name: "Listen" }).waitFor();
  expect(await talkButton(second).count()).toBe(0);
  expect(microphone.runs).toBe(0);

  for (const each of [page, second]) await press(each, "Listen");
  for (const each of [page, second]) await hears(each, ROBOT_HZ);
  await press(page, "Listen");
  await hears(page, 0);
  await hears(second, ROBOT_HZ);
  expect(microphone.runs).toBe(1);
  await second.goto("about:blank");
  await captures(false);
});

test("a microphone that fails is named to the listener, and comes back by itself", async () => {
  microphone.fault = "the cable is out";
  await press(page, "Listen");
  await notes(page, "The cable is out");
  microphone.fault = undefined;
  await hears(page, ROBOT_HZ);
  await press(page, "Listen");
  await captures(false);
});

test("the speaker opens for a talker, and closes when the talker's track has gone", async () => {
  const talker = await openViewer(browser, secure(rig.url), { key: rig.keys.driver });
  await talker.waitForFunction(() => robot.media.room.get().state === "connected");
  expect(speaker.runs).toBe(0);
  await talker.evaluate(() => robot.audio.talk(true));
  await speaker.plays(PAGE_HZ);
  await talker.evaluate(() => robot.close());
  await eventually(() => expect(speaker.open).toBe(false));
});

test("the page's tone is played while the button is held, and the robot's is silenced meanwhile", async () => {
  await press(page, "Listen");
  await talkButton().hover();
  await page.mouse.down();
  await isTalking("on");
  await speaker.plays(PAGE_HZ);
  await hears(page, 0);
  await page.mouse.move(5, 400);
  await page.mouse.up();
  await speaker.plays(0);
  await hears(page, ROBOT_HZ);
  await press(page, "Listen");
});

test.each([
  ["the key goes up", () => page.keyboard.up("t")],
  ["the window loses the focus", () => page.evaluate(() => dispatchEvent(new Event("blur")))],
  ["the tab is hidden", () => setHidden(page, true)],
])("talking by key ends when %s", async (_name, end) => {
  await page.keyboard.down("t");
  await speaker.plays(PAGE_HZ);
  await end();
  await speaker.plays(0);
  await isTalking("off");
  await page.keyboard.up("t");
  await setHidden(page, false);
});

test("a page that is no secure context says why it has no microphone", async () => {
  const plain = await openWithKey(browser, onLan(rig.url), rig.keys.other);
  await press(plain, "Push to talk");
  await notes(plain, /No microphone.*HTTPS/);
});

test("a page without WebRTC says why it has no sound", async () => {
  const plain = await openWithKey(browser, `${secure(rig.url)}/?rtc=off`, rig.keys.other);
  await press(plain, "Listen");
  await notes(plain, /No sound.*WebRTC is off/);
});

test("a talker whose session ends is cut off, and the speaker closes", async () => {
  await page.keyboard.down("t");
  await speaker.plays(PAGE_HZ);
  const admin = await signIn({ url: rig.url, key: rig.keys.admin });
  await admin.endSession(rig.robot.audience.get().find(({ name }) => name === "driver").id);
  await eventually(() => expect(speaker.open).toBe(false));
});
