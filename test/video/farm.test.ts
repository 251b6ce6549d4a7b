import { beforeAll, expect, test } from "@jest/globals";
import { SignalRequest } from "@livekit/protocol";
import { RoomServiceClient } from "livekit-server-sdk";
import { startLiveKit } from "../../cli/livekit/server.ts";
import { hubSecrets, LIVEKIT_KEY } from "../../protocol/access/secrets.ts";
import { monotonicMs } from "../../robot/index.ts";
import { createLog } from "../../util/log.ts";
import { startBrowser } from "../support/browser.ts";
import { defer, tempFolder } from "../support/cleanup.ts";
import { startReins } from "../support/command.ts";
import { eventually } from "../support/eventually.ts";
import { startRig, startTestHub } from "../support/rig.ts";
import { startValkey } from "../support/valkey.ts";
import { rtspCamera } from "./cameras.ts";
import { flag, sending } from "./pictures.ts";
import { LIVE, openViewer } from "./viewer.ts";

let rig;
let page;
let workers;
let signalling;
let startService;
let participants;
let rooms;
let lagMs = 0;

const jobsOf = (worker) =>
  worker.log.split('"encoding a camera').length - worker.log.split("no longer encoding").length;
const isIdle = () =>
  eventually(() => expect(workers.filter(({ exit }) => !exit).map(jobsOf)).not.toContain(1));

beforeAll(async () => {
  const state = tempFolder();
  const secrets = hubSecrets(state);
  const [valkey, livekit, browser] = await Promise.all([
    startValkey(),
    startLiveKit({ secrets, host: undefined, freePorts: true, log: createLog("test") }),
    startBrowser(),
  ]);
  defer(livekit.close);
  rooms = new RoomServiceClient(livekit.url, LIVEKIT_KEY, secrets.livekit);
  participants = async () =>
    (await rooms.listParticipants("rover"))
      .filter(({ identity }) => /^(robot|viewer|camera:own)/.test(identity))
      .map(({ sid }) => sid)
      .sort();

  const flags = ["--valkey", valkey.url, "--livekit", livekit.url, "--host", "127.0.0.1"];
  startService = (...args) => startReins(["hub", ...args, ...flags], { state });
  const startWorker = () => startService("encoder-farm", "--farm-cameras", "1", "--farm-pull", "127.0.0.1");
  const shared = { state, valkey: valkey.url, rtc: true, livekit: livekit.url };
  [signalling, ...workers] = await Promise.all([startService("signalling"), startWorker(), startWorker()]);
  for (const service of ["session-auth", "teleop"]) await startTestHub({ ...shared, service });

  const farmed = { source: sending(() => flag()), encode: "farm" };
  const pulled = (url) => ({ pull: url });
  const [camera, elsewhere] = [await rtspCamera({ login: "admin:hunter2" }), await rtspCamera()];
  const cameras = {
    own: { source: sending(() => flag()) },
    lagging: { source: sending(() => [flag(), monotonicMs() - lagMs]) },
    first: farmed,
    second: farmed,
    third: farmed,
    pulled: pulled(camera.url),
    unlisted: pulled(elsewhere.url.replace("127.0.0.1", "localhost")),
    redirected: pulled((await rtspCamera({ redirect: elsewhere.url })).url),
  };
  rig = await startRig(
    { cameras, wait: true },
    { ...shared, service: "router", host: "0.0.0.0", advertise: "127.0.0.1" },
  );
  rig.elsewhere = elsewhere;
  page = await eventually(() => openViewer(browser, rig.url, { key: rig.keys.viewer }));
});

test("cameras go to the least loaded worker, and one too many is refused in words and shown by JPEG", async () => {
  const views = [await page.show("first"), await page.show("second")];
  for (const view of views) await view.reaches(LIVE);
  await views[0].showsFlag();
  expect(workers.map(jobsOf)).toEqual([1, 1]);

  const third = await page.show("third");
  await third.reaches({
    via: "jpeg",
    problem: expect.stringContaining("every worker of the encoder farm is full"),
  });
  await views[0].detach();
  await third.reaches({ ...LIVE, problem: "" });
});

test("the farm pulls an allowed RTSP camera, and dates its frames on the robot's clock", async () => {
  const askedMs = monotonicMs();
  const view = await page.show("pulled");
  await view.reaches(LIVE);
  await view.showsFlag();
  const { captureMs } = await page.shown();
  expect(captureMs).toBeGreaterThan(askedMs);
  expect(captureMs).toBeLessThan(monotonicMs());
  expect(JSON.stringify(workers.map((worker) => [worker.log, worker.descendants()]))).not.toContain(
    "hunter2",
  );
});

test("the farm reaches no host that is not listed, by name or by a redirect", async () => {
  await (await page.show("unlisted")).reaches({
    problem: expect.stringContaining("may not pull from localhost"),
  });
  await (await page.show("redirected")).reaches({ problem: expect.stringContaining("does not follow") });
  expect(rig.elsewhere.sockets.size).toBe(0);
});

test("the picture moves to another worker when its own is killed", async () => {
  await isIdle();
  const view = await page.show("first");
  await view.reaches(LIVE);
  const [busy, spare] = workers.toSorted((a, b) => jobsOf(b) - jobsOf(a));
  busy.kill();
  await busy.exited;
  const killedMs = monotonicMs();
  await eventually(async () => {
    expect(await view.state()).toMatchObject(LIVE);
    expect((await page.shown()).captureMs).toBeGreaterThan(killedMs);
  });
  expect(jobsOf(spare)).toBe(1);
});

test("an old picture stays old when LiveKit resumes its track with timestamps moved to the present", async () => {
  await page.evaluate(() => {
    const { send } = WebSocket.prototype;
    WebSocket.prototype.send = function (data) {
      if (this.url.includes("/rtc")) globalThis.signalling = this;
      send.call(this, data);
    };
  });
  const view = await page.show("lagging");
  await view.reaches(LIVE);
  lagMs = 3000;
  await view.reaches({ hz: 0 });
  await eventually(async () => expect((await view.state()).hz).toBeGreaterThan(5));
  const video = await view.element.$("video");
  const ages = await video.evaluateHandle((video) => {
    const ages = [];
    video.firstStream = video.srcObject;
    setInterval(() => ages.push(Date.now() - robot.media.shown()?.captureMs), 10);
    return ages;
  });
  // LiveKit pauses and resumes a track when its subscriber asks, as it does by itself on a congested link.
  const trackSids = [(await rooms.getParticipant("rover", "camera:lagging")).tracks[0].sid];
  for (const disabled of [true, false]) {
    const request = new SignalRequest({ message: { case: "trackSetting", value: { trackSids, disabled } } });
    await page.evaluate((bytes) => signalling.send(Uint8Array.from(bytes)), [...request.toBinary()]);
    if (disabled) await view.reaches({ via: "jpeg" });
  }

  // The page subscribes again, which shows that LiveKit did move them.
  await page.waitForFunction((video) => video.srcObject !== video.firstStream, video);
  await view.reaches({ via: "webrtc", stale: true });
  const leastMs = Math.min(...(await ages.jsonValue())) - (Date.now() - monotonicMs());
  expect(leastMs).toBeGreaterThan(lagMs - 10);
  lagMs = 0;
  await view.reaches(LIVE);
});

test("the room and its picture outlast signalling, with nobody having to join again", async () => {
  const view = await page.show("own");
  await view.reaches(LIVE);
  const before = await participants();
  const linkIs = (state) => page.waitForFunction((state) => robot.link.get().state === state, state);
  const isMoving = async () => {
    const sinceMs = monotonicMs();
    await eventually(async () => expect((await page.shown()).captureMs).toBeGreaterThan(sinceMs));
    await view.reaches(LIVE);
  };

  signalling.kill();
  await linkIs("reconnecting");
  await isMoving();
  await startService("signalling");
  await linkIs("online");
  await isMoving();
  expect(await participants()).toEqual(before);
});
