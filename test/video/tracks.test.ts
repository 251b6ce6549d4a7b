import { randomBytes } from "node:crypto";
import { beforeAll, expect, jest, test } from "@jest/globals";
import { Rendition } from "../../media/video/rendition.ts";
import { monotonicMs } from "../../robot/index.ts";
import { startBrowser } from "../support/browser.ts";
import { defer } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { descendants, signal } from "../support/process.ts";
import { startRig } from "../support/rig.ts";
import { flag, sending } from "./pictures.ts";
import { LIVE, openViewer } from "./viewer.ts";

let rig;
let browser;
let page;
let next;
let runs = 0;

const always = (picture) => () => picture;
const liveKit = () =>
  descendants(process.pid).find(({ command }) => /^\S*(livekit-server|\/server)$/.test(command));

beforeAll(async () => {
  const source = (camera, life) => {
    runs++;
    sending(() => next())(camera, life);
  };
  const cameras = {
    front: { source },
    rear: { source: sending(() => flag()), maxWidth: 80 },
    farmed: { source: sending(() => next()), maxHz: 10 },
  };
  [rig, browser] = await Promise.all([
    startRig({ cameras, drive() {} }, { rtc: true, host: "0.0.0.0" }),
    startBrowser(),
  ]);
  page = await openViewer(browser, rig.url, { key: rig.keys.viewer });
});

test("a source runs once for two pages, and only while one of them watches", async () => {
  next = () => flag();
  const second = await openViewer(browser, rig.url, { key: rig.keys.driver });
  await second.waitForFunction(() => robot.media.room.get().state === "connected");
  expect(runs).toBe(0);

  const views = [await page.show(), await second.show("front")];
  for (const view of views) await view.reaches(LIVE);
  expect(runs).toBe(1);
  expect(rig.robot.cameras.rear.watched.get()).toBe(false);
  await views[0].detach();
  await views[1].reaches(LIVE);
  await views[1].element.evaluate((element) => element.setAttribute("hidden", ""));
  await eventually(() => expect(rig.robot.cameras.front.watched.get()).toBe(false));
  expect(await second.shown()).toBeUndefined();
});

test("a prefetched camera runs unseen, permits no driving, and is taken over by its view", async () => {
  next = () => flag();
  const { watched } = rig.robot.cameras.front;
  await eventually(() => expect(watched.get()).toBe(false));
  const runsBefore = runs;
  await page.evaluate(() => robot.media.prefetch("front"));
  await eventually(() => expect(runs).toBe(runsBefore + 1));
  expect(await page.shown()).toBeUndefined();

  const view = await page.show("front");
  await view.reaches(LIVE);
  await view.showsFlag();
  expect(await page.shown()).toMatchObject({ camera: "front" });
  await view.detach();
  await eventually(() => expect(watched.get()).toBe(false));

  // One that no view takes over ends by itself.
  await page.evaluate(() => robot.media.prefetch("front"));
  await eventually(() => expect(watched.get()).toBe(true));
  await eventually(() => expect(watched.get()).toBe(false));
});

test("the first packet of a page that has just joined reaches the robot, and is answered", async () => {
  const newcomer = await openViewer(browser, rig.url, { key: rig.keys.driver });
  const report = await newcomer.evaluate(async () => {
    await new Promise((resolve) => {
      const look = ({ state }) => state === "connected" && resolve();
      robot.media.room.subscribe(look);
      look(robot.media.room.get());
    });
    // With the way through the hub cut, only a packet can carry the stop.
    globalThis.fetch = () => Promise.reject(new Error("cut"));
    return robot.drive.stop();
  });
  expect(report).toMatchObject({ state: "confirmed" });
});

test("the browser knows its round trip to the SFU, by which it asks again for a lost packet", async () => {
  next = () => flag();
  await page.evaluate(() => {
    const accept = RTCPeerConnection.prototype.setRemoteDescription;
    RTCPeerConnection.prototype.setRemoteDescription = function (description) {
      globalThis.peer = this;
      return accept.call(this, description);
    };
  });
  await (await page.show("rear")).reaches(LIVE);
  await eventually(async () => {
    const stats = await page.evaluate(async () => [...(await peer.getStats()).values()]);
    expect(stats).toContainEqual(
      expect.objectContaining({ type: "remote-outbound-rtp", roundTripTime: expect.any(Number) }),
    );
  });
});

test("LiveKit sends nothing to a new track's sender, or to its page, before each has the answer", async () => {
  const noise = () => ({ format: "rgb", width: 160, height: 120, data: randomBytes(160 * 120 * 3) });
  const { url, keys } = await startRig(
    { cameras: { front: { source: sending(noise) } } },
    { rtc: true, host: "0.0.0.0" },
  );
  const requests = jest.spyOn(globalThis, "fetch");
  defer(() => requests.mockRestore());
  const slow = await openViewer(browser, url, { key: keys.viewer });
  await slow.evaluate(() => {
    const accept = RTCPeerConnection.prototype.setRemoteDescription;
    RTCPeerConnection.prototype.setRemoteDescription = async function (description) {
      if (/m=video[\s\S]*a=ssrc/.test(description.sdp)) {
        const received = async () =>
          [...(await this.getStats()).values()].find(({ type }) => type === "transport").bytesReceived;
        const before = await received();
        await new Promise((resolve) => setTimeout(resolve, 700));
        globalThis.earlyBytes ??= (await received()) - before;
      }
      return accept.call(this, description);
    };
  });
  await (await slow.show()).reaches(LIVE);
  // Only the data channels may have carried anything.
  expect(await slow.evaluate(() => earlyBytes)).toBeLessThan(10_000);
  const [, { body: offer }] = requests.mock.calls.find(([url]) => `${url}`.endsWith("/rtc/whip"));
  expect(offer).toMatch(/m=video/);
  expect(offer).not.toMatch(/a=candidate/);
});

test("a track follows changes of size and format, with red as red", async () => {
  next = () => flag();
  const view = await page.show();
  const cases = [
    [flag({ width: 848, height: 480, format: "bgra8", order: [2, 1, 0, 3] }), 848, 480],
    [flag({ width: 641, height: 481 }), 640, 480],
    [flag({ width: 410, height: 300, format: "bgr8", order: [2, 1, 0], stride: 1248 }), 410, 300],
    [flag({ width: 15, height: 15 }), 14, 14],
  ];
  for (const [picture, width, height] of cases) {
    next = () => picture;
    await view.reaches({ ...LIVE, width, height });
    await view.showsFlag();
  }
});

test("the page knows the exact capture time of the frame on its screen, even when the source lags", async () => {
  const times = new Set();
  let lagMs = 0;
  next = () => {
    const captureMs = Math.floor(monotonicMs()) - lagMs;
    times.add(captureMs);
    return [flag(), captureMs];
  };
  const view = await page.show();
  // The last test's tiny picture, and the frames with which LiveKit ends it, may still be on their way.
  await view.reaches({ ...LIVE, width: flag().width });
  expect(times).toContain((await page.shown()).captureMs);

  lagMs = 5000;
  await eventually(async () => expect((await view.state()).ageMs).toBeGreaterThan(4900));
  expect(await view.state()).toMatchObject({ via: "webrtc", stale: true });
  expect(times).toContain((await page.shown()).captureMs);
});

test("a paused camera is marked old, for a newcomer too, and comes back by itself", async () => {
  next = () => flag();
  const view = await page.show();
  await view.reaches(LIVE);
  next = () => undefined;
  await view.reaches({ stale: true, hz: 0 });

  const newcomer = await openViewer(browser, rig.url, { key: rig.keys.driver });
  await (await newcomer.show()).reaches({ via: "webrtc", stale: true });
  expect(await newcomer.shown()).toEqual(await page.shown());
  next = () => flag();
  await view.reaches(LIVE);
});

test("commands carry the time of the largest picture", async () => {
  next = () => flag();
  const [small, large] = [await page.show("front", { width: 100 }), await page.show("rear")];
  await Promise.all([small.reaches(LIVE), large.reaches(LIVE)]);
  expect((await page.shown()).camera).toBe("rear");
  await large.detach();
  expect((await page.shown()).camera).toBe("front");
});

test("JPEG takes over while LiveKit is frozen, and both ends return to WebRTC after it is killed", async () => {
  next = () => flag();
  const views = [await page.show(), await page.show("front", { tag: "video" })];
  for (const view of views) await view.reaches(LIVE);
  const { pid } = liveKit();
  signal(pid, "SIGSTOP");
  defer(() => signal(pid, "SIGCONT"));
  for (const view of views) {
    await view.reaches({ via: "jpeg", stale: false, reason: expect.stringContaining("WebRTC") });
    await view.showsFlag();
  }

  signal(pid, "SIGKILL");
  for (const view of views) {
    await view.reaches({ ...LIVE, reason: "" });
    await view.showsFlag();
  }
});

test("a page without WebRTC gets JPEG frames at the camera's cap, and is told why", async () => {
  const plain = await openViewer(browser, rig.url, { key: rig.keys.viewer, rtc: false });
  const view = await plain.show("rear");
  await view.reaches({
    via: "jpeg",
    stale: false,
    width: 80,
    height: 60,
    reason: expect.stringMatching(/is off/),
  });
  await view.showsFlag();
  expect(await plain.locator("video").count()).toBe(0);
});

test("a secure page without WebRTC decodes the track's own frames, across a change of size", async () => {
  next = always(flag({ width: 640, height: 480 }));
  const local = `http://localhost:${new URL(rig.url).port}`;
  const secure = await openViewer(browser, rig.url, { key: rig.keys.viewer, rtc: false }, local);
  const [track, relayed] = [await page.show(), await secure.show()];
  await relayed.reaches({
    via: "websocket",
    stale: false,
    width: 640,
    reason: expect.stringMatching(/is off/),
  });
  await track.reaches(LIVE);
  next = always(flag({ width: 320, height: 240 }));
  await relayed.reaches({ via: "websocket", stale: false, width: 320 });
  await relayed.showsFlag();
  await eventually(async () => expect((await relayed.state()).bitrate).toBeGreaterThan(0));
});

test("a thumbnail gets the small rendition beside the main one, and never permits driving", async () => {
  next = always(flag({ width: 800, height: 600 }));
  const thumbnail = await page.show("front", { thumbnail: true });
  await thumbnail.reaches({ ...LIVE, small: true, width: 400, height: 300 });
  await thumbnail.showsFlag();
  expect(await page.shown()).toBeUndefined();
  await (await page.show()).reaches({ ...LIVE, small: false, width: 800 });
  await thumbnail.reaches({ ...LIVE, width: 400 });
});

test("the farm makes the small track while the main one flows, with its times, and the robot does when it stops", async () => {
  const [times, picture] = [new Set(), flag({ width: 800, height: 600 })];
  next = () => {
    const captureMs = Math.floor(monotonicMs());
    times.add(captureMs);
    return [picture, captureMs];
  };
  const sent = jest.spyOn(Rendition.prototype, "send");
  defer(() => sent.mockRestore());
  const smallSenders = () =>
    new Set(
      sent.mock.contexts.filter(({ caps, jpeg }) => caps.maxHz === 10 && caps.maxWidth === 400 && !jpeg),
    );

  const thumbnail = await page.show("farmed", { thumbnail: true });
  await thumbnail.reaches({ ...LIVE, small: true });
  const [robots] = smallSenders();
  const main = await page.show("farmed");
  await eventually(() => expect([smallSenders().size, robots.carriers.size]).toEqual([2, 0]));
  const farms = [...smallSenders()].at(-1);
  await eventually(() => expect(farms.lead).toBeDefined());
  await thumbnail.reaches({ ...LIVE, small: true, width: 400 });
  await thumbnail.showsFlag();
  for (const [{ captureMs }] of sent.mock.calls.filter((_, at) => sent.mock.contexts[at] === farms))
    expect(times).toContain(captureMs);

  await main.detach();
  await eventually(() => expect([smallSenders().size, farms.carriers.size]).toEqual([3, 0]));
  await thumbnail.reaches({ ...LIVE, small: true, width: 400 });
});

test("viewers are told why a picture cannot be used, until a good one comes", async () => {
  next = () => ({ ...flag(), format: "32SC4" });
  const view = await page.show();
  await view.reaches({ problem: expect.stringContaining('"32sc4" is none of') });
  next = () => flag();
  await view.reaches({ ...LIVE, problem: "" });
});

test("the last picture stays, marked as old, when the hub has gone", async () => {
  next = () => flag();
  const views = [await page.show(), await page.show("front", { tag: "video" })];
  for (const view of views) await view.reaches(LIVE);
  await rig.hub.close();
  await page.waitForFunction(() => robot.media.room.get().state !== "connected");
  for (const view of views) {
    await view.reaches({ stale: true, hz: 0 });
    await view.showsFlag();
  }
});
