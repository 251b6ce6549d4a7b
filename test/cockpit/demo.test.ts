import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "@jest/globals";
import { RoomServiceClient } from "livekit-server-sdk";
import { hubSecrets, LIVEKIT_KEY } from "../../protocol/access/secrets.ts";
import { cameraIdentity } from "../../protocol/sfu/identity.ts";
import { holdUntil, onLan, pagePid, signIn, startBrowser } from "../support/browser.ts";
import { tempFolder } from "../support/cleanup.ts";
import { startReins } from "../support/command.ts";
import { sharedData } from "../support/data.ts";
import { eventually } from "../support/eventually.ts";
import { output, signal } from "../support/process.ts";
import { hasControl, openPage, press, says } from "./pages.ts";

const costmap = sharedData("maps", "costmap-a.yaml");
const SMALL = { viewport: { width: 800, height: 520 } };

let browser;
beforeAll(async () => {
  browser = await startBrowser();
});

async function visit(demo, name) {
  const page = await openPage(browser, onLan(demo.url), SMALL);
  expect(await page.evaluate(() => isSecureContext)).toBe(true);
  await signIn(page, demo.pin, name);
  return page;
}

/** Gives a check that the picture differs from how it looks now. */
async function seesMotion(page, element) {
  const picture = page.locator(`.picture ${element}:visible`);
  const look = () =>
    picture.evaluate((source) => {
      const pen = new OffscreenCanvas(32, 20).getContext("2d");
      pen.drawImage(source, 0, 0, 32, 32);
      return [...pen.getImageData(0, 0, 32, 20).data];
    });
  await page.getByText(/^Live/).waitFor();
  // Frames by the hub may stand in for the first seconds of a track, and the page must then say so.
  await page
    .getByText(/^H\.264 by the hub: /)
    .waitFor({ state: element === "video" ? "detached" : "visible" });
  const before = await look();
  return async () => {
    const changed = (await look()).filter((value, index) => Math.abs(value - before[index]) > 30);
    expect(changed.length).toBeGreaterThan(20);
  };
}

function hold(demo, page, key, check) {
  return holdUntil(page, key, async () => {
    await check();
    expect(demo.drives().at(-1).cause).toBe("command");
  });
}

async function drivesUntilKilled(demo, page) {
  const pid = await pagePid(page);
  const position = () => page.getByText(/^x -?\d/).textContent();
  const start = await position();
  await hold(demo, page, "w", async () => {
    expect(await position()).not.toBe(start);
    // On a loaded machine the picture is late, and the robot then goes slower than the 0.8 m/s asked for.
    const { vx, ...rest } = demo.drives().at(-1);
    expect([vx > 0.2, vx <= 0.8, rest]).toMatchObject([true, true, { vy: 0, wz: 0 }]);
  });
  signal(pid, "SIGKILL");
  await eventually(() => expect(demo.drives().at(-1)).toMatchObject({ vx: 0, vy: 0, wz: 0 }));
}

/** The video tracks that LiveKit itself holds, but the small one, which a page that a busy machine slows is given. */
async function tracksOf(demo) {
  const { pid } = demo.descendants().find(({ command }) => /^\S*(livekit-server|\/server)$/.test(command));
  const [, config] = /LIVEKIT_CONFIG=([^\0]*)/.exec(readFileSync(`/proc/${pid}/environ`, "utf8"));
  const url = `http://127.0.0.1:${JSON.parse(config).port}`;
  const rooms = new RoomServiceClient(url, LIVEKIT_KEY, hubSecrets(demo.state).livekit);
  if ((await rooms.listRooms()).length === 0) return [];
  const small = cameraIdentity("color_image", true);
  return (await rooms.listParticipants("sim")).flatMap(({ identity, tracks }) =>
    identity === small ? [] : tracks,
  );
}

test("two pages see one encoder's video, one drives, and killing its page stops the robot", async () => {
  const demo = await startReins(["demo", "--picture", "160x90@15"]);
  expect(await tracksOf(demo)).toEqual([]);
  const driver = await visit(demo, "First");
  const watcher = await visit(demo, "Second");
  const motions = [await seesMotion(driver, "video"), await seesMotion(watcher, "video")];
  expect(await tracksOf(demo)).toMatchObject([{ mimeType: "video/H264", layers: [expect.anything()] }]);

  await press(driver, "Take control");
  await hasControl(driver);
  await says(watcher, "First is driving");
  await hold(demo, driver, "a", async () => {
    // A late picture slows the turn too.
    const { wz, vx } = demo.drives().at(-1);
    expect([wz > 0.2, wz <= 1, vx]).toEqual([true, true, 0]);
    await Promise.all(motions.map((seen) => seen()));
  });
  await driver.keyboard.up("a");
  // Neither figure is marked as JPEG or as going by the hub.
  await driver.getByText(/Video age\d+ msRound trip\d+ ms/).waitFor();

  await drivesUntilKilled(demo, driver);
  await says(watcher, "Nobody is driving");
}, 120_000);

costmap.test.each([
  ["WebRTC", [], "video"],
  ["no WebRTC", ["--no-rtc"], "canvas"],
])(
  "on a real map with %s, a video file is the camera only while it is watched, and a killed driver stops",
  async (_, flags, element) => {
    const film = join(tempFolder(), "film.mp4");
    await output(["ffmpeg", "-f", "lavfi", "-i", "testsrc2=size=160x120:rate=15:duration=4", film]);
    const demo = await startReins(["demo", "--map", costmap.path, "--camera", film, ...flags]);
    const readers = () => demo.descendants().filter(({ command }) => /^\S*ffmpeg .*film\.mp4/.test(command));
    expect(readers()).toEqual([]);

    const page = await visit(demo, "First");
    await eventually(await seesMotion(page, element));
    expect(readers()).toHaveLength(1);
    await press(page, "Take control");
    await hasControl(page);
    await drivesUntilKilled(demo, page);
    await eventually(() => expect(readers()).toEqual([]));
  },
  120_000,
);
