import { createRequire } from "node:module";
import { beforeAll, expect, test } from "@jest/globals";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { EncoderService } from "../../protocol/gen/reins/v1/encoder_pb.ts";
import { RouterService } from "../../protocol/gen/reins/v1/router_pb.ts";
import { SignallingService } from "../../protocol/gen/reins/v1/signalling_pb.ts";
import { ffmpegCamera, preEncoded, rx } from "../../robot/index.ts";
import { openPage, openWithKey, press, recordMotors, takeControl } from "../cockpit/pages.ts";
import { onLan, startBrowser } from "../support/browser.ts";
import { defer, tempFolder } from "../support/cleanup.ts";
import { eventually, gather } from "../support/eventually.ts";
import { startRig } from "../support/rig.ts";
import { colourName, flag, makeVideo, sending } from "../video/pictures.ts";
import { LIVE, openViewer } from "../video/viewer.ts";
import { recordingSpeaker, secure } from "./tones.ts";

const PASSPHRASE = "caf\u00e9 on the far pier";
const WITHHELD = /withheld: the robot has a media passphrase/;
// A picture counts as stale at this age, which the last test waits for.
const motors = recordMotors({ maxVideoAgeMs: 2500 });
let rig;
let browser;

const alerts = (page, text) => page.getByRole("alert").filter({ hasText: text }).waitFor();

beforeAll(async () => {
  const options = {
    mediaPassphrase: `${PASSPHRASE}\n`,
    cameras: {
      front: { source: sending(() => flag()) },
      clip: ffmpegCamera(await makeVideo(tempFolder(), "clip.mp4")),
    },
    channels: { ready: rx(preEncoded("jpeg.v1")), raw: rx(preEncoded("sensor_msgs.Image.cdr.v1")) },
    layout: ["front"],
    audio: { speaker: recordingSpeaker() },
    drive: motors.drive,
  };
  [rig, browser] = await Promise.all([startRig(options, { rtc: true, host: "0.0.0.0" }), startBrowser()]);
});

test("the cockpit asks for the passphrase, names a wrong one, and shows the picture with the right one", async () => {
  const page = await openWithKey(browser, secure(rig.url), rig.keys.driver);
  const enter = async (passphrase) => {
    await page.getByLabel("Media passphrase").fill(passphrase);
    await press(page, "Unlock");
  };
  await alerts(page, "need its media passphrase");
  await enter("cafe on the far pier");
  await alerts(page, "The media passphrase is wrong");
  expect(rig.robot.cameras.front.watched.get()).toBe(false);

  await enter(` ${PASSPHRASE.normalize("NFD")} `);
  await page.getByText(/^Live/).waitFor();
  await takeControl(page);
  await page.keyboard.down("w");
  await motors.run({ vx: 0.8 });
});

test("the served SDK shows the picture, passed-through H.264 too", async () => {
  const page = await openViewer(browser, secure(rig.url), { key: rig.keys.viewer, passphrase: PASSPHRASE });
  const view = await page.show("clip");
  await view.reaches(LIVE);
  await view.showsFlag();
  const { cameras } = await page.evaluate(() => robot.manifest.get().media);
  expect(cameras[1].transcoded).toBe("");
});

test.each([
  ["none", undefined, /need its media passphrase/],
  ["a wrong one", "the far pier's cafe", /is wrong/],
])("a page with %s gets no picture", async (_name, passphrase, problem) => {
  const page = await openViewer(browser, secure(rig.url), { key: rig.keys.viewer, passphrase });
  await (await page.show()).reaches({ via: "none", problem: expect.stringMatching(problem) });
});

test("what the SFU relays does not decode to the picture", async () => {
  const life = new AbortController();
  defer(() => life.abort());
  const signalling = rig.client(SignallingService, rig.keys.viewer);
  const joined = gather(signalling.join({}, { signal: life.signal }));
  gather(signalling.watchCamera({}, { signal: life.signal }));
  const token = await eventually(
    () => joined.messages.find(({ event }) => event.case === "ticket").event.value.token,
  );
  const page = await openPage(browser, `${secure(rig.url)}/healthz`);
  await page.addScriptTag({ path: createRequire(import.meta.url).resolve("livekit-client") });
  const seen = await page.evaluate(async (token) => {
    const room = new LivekitClient.Room();
    const subscribed = new Promise((resolve) =>
      room.on(
        "trackSubscribed",
        (track, _publication, { identity }) => identity === "camera:front" && resolve(track),
      ),
    );
    await room.connect(location.origin.replace("http", "ws"), token);
    const track = await subscribed;
    const video = document.body.appendChild(track.attach());
    while (!((await track.getReceiverStats())?.packetsReceived > 30))
      await new Promise((resolve) => setTimeout(resolve, 50));
    const canvas = new OffscreenCanvas(8, 8).getContext("2d");
    canvas.drawImage(video, 0, 0, 8, 8);
    return [2, 6].map((x) => [...canvas.getImageData(x, 4, 1, 1).data.subarray(0, 3)]);
  }, token);
  expect(seen.map(colourName)).not.toEqual(["red", "blue"]);
});

test.each([
  ["on plain HTTP", () => onLan(rig.url), /only on a secure page/],
  ["without WebRTC", () => `${secure(rig.url)}/?rtc=off`, /only by WebRTC/],
])("a page %s says why it has no picture", async (_name, url, reason) => {
  const page = await openWithKey(browser, url(), rig.keys.viewer);
  await alerts(page, reason);
  expect(await page.getByLabel("Media passphrase").count()).toBe(0);
});

test.each(["front", "ready", "raw"])("the channel %s is refused to everyone", async (channel) => {
  for (const key of [rig.keys.admin, rig.keys.viewer]) {
    const { messages, ended } = gather(rig.client(RouterService, key).subscribe({ channel }));
    expect((await ended).message).toMatch(WITHHELD);
    expect(messages).toEqual([]);
  }
});

test("GetFrame, MCP's look and WHIP are refused with the reason", async () => {
  await expect(rig.client(EncoderService, rig.keys.admin).getFrame({})).rejects.toThrow(WITHHELD);

  const client = new Client({ name: "test", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${rig.keys.admin}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${rig.url}/mcp`), { requestInit }));
  defer(() => client.close());
  expect(await client.callTool({ name: "look", arguments: {} })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(WITHHELD) }],
  });

  const headers = { authorization: `Bearer ${rig.keys.rover}`, "content-type": "application/sdp" };
  const answer = await fetch(`${rig.url}/whip`, { method: "POST", headers, body: "v=0" });
  expect(await answer.text()).toMatch(/has a media passphrase/);
});

test.each([{ encode: "farm" }, { pull: "rtsp://127.0.0.1/live" }, { whip: true }])(
  "a camera with %j cannot be declared",
  (options) => {
    expect(() => rig.robot.addCamera("other", options)).toThrow(/the media passphrase forbids/);
  },
);

test("the robot's own black box still gets the pictures", async () => {
  const life = new AbortController();
  defer(() => life.abort());
  const frame = await new Promise((resolve) => rig.robot.tapChannel("front", resolve, life.signal));
  expect(frame.meta).toEqual({ w: 160, h: 120 });
});

test("a page keeps its picture over a restart of the robot, and refuses one that stops encrypting", async () => {
  const page = await openViewer(browser, secure(rig.url), { key: rig.keys.viewer, passphrase: PASSPHRASE });
  const view = await page.show();
  await view.reaches(LIVE);
  await rig.robot.close();
  await view.reaches({ stale: true });
  const again = await rig.startRobot({ drive: undefined });
  await view.reaches(LIVE);
  await again.close();
  const plain = await rig.startRobot({ mediaPassphrase: undefined, drive: undefined });
  await view.reaches({ stale: true, problem: expect.stringMatching(/does not say that it encrypts/) });
  expect(await page.evaluate(() => robot.audio.talking.get().state)).toBe("unavailable");
  expect(plain.cameras.front.watched.get()).toBe(false);
});
