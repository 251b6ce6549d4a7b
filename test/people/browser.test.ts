import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "@jest/globals";
import getPort from "get-port";
import { AuthService } from "../../protocol/gen/reins/v1/auth_pb.ts";
import { bridge } from "../../robot/index.ts";
import { addKey, authFilePath } from "../../services/shared/access/auth-file.ts";
import { beginSingleSignOn, finishSingleSignOn, Role, signIn } from "../../web/sdk/index.ts";
import { WITH_RTC } from "../api/room.ts";
import {
  openPage,
  openWithKey,
  PHONE,
  press,
  recordMotors,
  says,
  takeControl,
  testCamera,
} from "../cockpit/pages.ts";
import { seeVideo, startBrowser } from "../support/browser.ts";
import { defer, tempFolder } from "../support/cleanup.ts";
import { startReins } from "../support/command.ts";
import { eventually } from "../support/eventually.ts";
import { startRig, startTestHub } from "../support/rig.ts";
import { startValkey } from "../support/valkey.ts";
import { addProviderTo, CLIENT_SECRET, startProvider } from "./provider.ts";

let browser;
beforeAll(async () => {
  browser = await startBrowser();
});

const alerts = (page, text) => page.getByRole("alert").filter({ hasText: text }).waitFor();
const rowOf = (page, list, text) =>
  page.getByRole("region", { name: list, exact: true }).getByRole("listitem").filter({ hasText: text });
async function confirm(row, action) {
  await press(row, action);
  await press(row, "Confirm");
}

test("an admin on a phone makes a slow key, puts its driver off the robot, and removes the key", async () => {
  const motors = recordMotors({ fullSpeedDelayMs: 60_000 });
  const rig = await startRig(
    { drive: motors.drive, cameras: { front: testCamera() }, layout: ["front", "teleop"] },
    { ...WITH_RTC, keys: { owner: { role: "admin", robots: ["rover"] } } },
  );
  const admin = await openWithKey(browser, rig.url, rig.keys.owner, PHONE);
  await admin.getByRole("button", { name: /Who is here/ }).click();
  await admin.getByRole("link", { name: "Keys, invites and the audit log" }).click();
  await press(admin, "Keys");
  await admin.getByLabel("Name").fill("<b>guest</b>");
  await admin.getByLabel("Top speed").fill("0.2");
  await admin.getByLabel("Expires in").fill("8");
  await press(admin, "Make key");
  const key = await admin.getByLabel("The new key").textContent();
  await rowOf(admin, "Keys", "<b>guest</b>").getByText("at most 0.2 m/s · expires").waitFor();

  const guest = await openWithKey(browser, rig.url, key);
  await seeVideo(guest);
  await takeControl(guest);
  await says(guest, "limited to 0.2 m/s");
  for (const held of ["Shift", "w", "q"]) await guest.keyboard.down(held);
  await motors.run({ vx: expect.closeTo(0.1414), vy: expect.closeTo(0.1414) });

  await press(admin, "Sessions");
  await confirm(rowOf(admin, "With a robot now", "guest"), "Put off robot");
  await says(guest, 'owner has put you off robot "rover"');
  await motors.run({ vx: 0, vy: 0 });
  await confirm(rowOf(admin, "Kept off a robot", "guest"), "Let back");
  await admin.getByText("Kept off a robot").waitFor({ state: "detached" });
  await guest.reload();
  await seeVideo(guest);

  await press(admin, "Keys");
  await confirm(rowOf(admin, "Keys", "guest"), "Remove");
  await alerts(guest, "The session has ended");
  await press(admin, "Invites");
  await admin.getByLabel("Robot id").fill("rover");
  await press(admin, "Invite");
  expect(await admin.getByLabel("The line to run").textContent()).toMatch(/^reins join http\S+ [\da-f]{32}$/);
  await press(admin, "Audit log");
  for (const event of ["key_add", "ban_lift", "key_remove"])
    await rowOf(admin, "Audit log", event).filter({ hasText: "<b>guest</b>" }).waitFor();
  expect(await admin.evaluate(() => document.querySelector("main").scrollWidth)).toBeLessThanOrEqual(390);

  // A page of one's own can ask for any speed, and its commands go through the SFU.
  const slow = addKey(authFilePath(rig.hub.state), { name: "slow", role: "driver", max_speed: 0.3 });
  await guest.evaluate(async (key) => {
    const { connect } = await import("./reins.js");
    window.robot = await connect({ key });
    await robot.drive.take({ blind: true });
  }, slow);
  await guest.waitForFunction(() => robot.drive.feedback.get()?.path === "webrtc");
  await guest.evaluate(() => robot.drive.set({ vx: 0.8 }));
  await motors.run({ vx: expect.closeTo(0.3) });
  expect(Math.max(...motors.writes.map(({ vx, vy }) => Math.hypot(vx, vy)))).toBeCloseTo(0.3);
});

describe("single sign-on", () => {
  const PEOPLE = {
    trainee: { name: "A Trainee", groups: ["staff", "trainees"] },
    stranger: { name: "A Stranger", groups: ["staff"] },
  };
  let hub;
  let replica;
  let provider;
  let keys;
  let state;
  let motors;
  let robot;
  beforeAll(async () => {
    state = tempFolder();
    keys = Object.fromEntries(
      Object.entries({ rover: "robot", root: "admin" }).map(([name, role]) => [
        name,
        addKey(authFilePath(state), { name, role }),
      ]),
    );
    const port = await getPort();
    provider = await startProvider([`http://127.0.0.1:${port}/`], PEOPLE);
    addProviderTo(state, provider.issuer);
    provider.stop();
    const valkey = await startValkey();
    const flags = ["--no-rtc", "--host", "127.0.0.1", "--valkey", valkey.url];
    const env = { REINS_LOG: "debug", REINS_LOG_AUDIT: "1" };
    const privatePort = ["--port", `${port}`, "--private-port", `${await getPort()}`];
    hub = await startReins(["hub", ...flags, ...privatePort], { state, env });
    defer(hub.close);
    replica = await startTestHub({ state, valkey: valkey.url });
    motors = recordMotors();
    const hubs = [{ url: hub.url, key: keys.rover }];
    robot = await eventually(() =>
      bridge({
        id: "rover",
        state: tempFolder(),
        hubs,
        pin: "everywhere",
        drive: motors.drive,
        layout: "teleop",
      }),
    );
    defer(() => robot.close());
  });

  async function signInAs(account, button = "Sign in") {
    const page = await openPage(browser, `${hub.url}/?rtc=off#robot=rover`);
    await press(page, "Sign in with Test");
    await page.getByLabel("Account").fill(account);
    await press(page, button);
    return page;
  }
  const editAuthFile = (from, to) => {
    const path = authFilePath(state);
    const text = readFileSync(path, "utf8");
    writeFileSync(path, text.replace(from, to));
    defer(() => writeFileSync(path, text));
  };

  test("a provider that is down is named, harms no PIN or key, and works once it is back", async () => {
    const page = await openPage(browser, hub.url);
    await press(page, "Sign in with Test");
    await alerts(page, "The hub cannot use its sign-in provider");
    await signIn({ url: hub.url, key: keys.root });
    await eventually(() => signIn({ url: hub.url, pin: robot.pin }));
    await provider.start();
    await press(page, "Sign in with Test");
    await page.getByLabel("Account").waitFor();
  });

  test("a person in no mapped group, and one who cancels, are told why they are not in", async () => {
    await alerts(await signInAs("stranger"), "A Stranger is in no group that may use this hub");
    await alerts(await signInAs("", "Cancel"), "The sign-in provider answered access_denied");
  });

  test("one replica finishes what another began, once, and only with the attempt that asked", async () => {
    const redirectUri = `${hub.url}/`;
    const [first, second] = await Promise.all(
      [1, 2].map(() => beginSingleSignOn({ url: hub.url, redirectUri })),
    );
    const page = await openPage(browser, first.providerUrl);
    await page.getByLabel("Account").fill("trainee");
    const returned = page.waitForRequest((request) => request.url().startsWith(`${redirectUri}?`));
    await press(page, "Sign in");
    const query = new URL((await returned).url()).search;
    await alerts(page, "This sign-in did not start in this tab");

    const finish = ({ attempt }) => finishSingleSignOn({ url: replica.url, attempt, query });
    for (const wrong of [second, { attempt: "made up" }])
      await expect(finish(wrong)).rejects.toThrow("start again");
    const signedIn = await finish(first);
    expect(signedIn.session).toMatchObject({ role: Role.DRIVER, robots: ["rover"], groups: ["trainees"] });
    await expect(finish(first)).rejects.toThrow("invalid_grant");
    await signedIn.endSession();
  });

  test("a person gets their group's rights, and loses the lease when the group's mapping changes", async () => {
    const page = await signInAs("trainee");
    await takeControl(page);
    expect(page.url()).toBe(`${hub.url}/?rtc=off#robot=rover`);
    expect(robot.drive.state.get().driver.name).toBe("A Trainee");
    await page.keyboard.down("w");
    await motors.run({ vx: 0.2 });

    editAuthFile("role: driver, robots", "role: viewer, robots");
    await alerts(page, "The session has ended");
    await motors.run({ vx: 0 });
    await page.keyboard.up("w");
    await eventually(async () => {
      const { sessions } = await replica.client(AuthService, keys.root).listSessions({});
      expect(sessions.filter(({ origin }) => origin.case === "userId")).toEqual([]);
    });
    await press(page, "Sign in with Test");
    await says(page, "Your session may watch and stop");
  });

  test("the client's secret is in no log, even when the auth file has a mistake on its line", async () => {
    editAuthFile(`client_secret: ${CLIENT_SECRET}`, `client_secret: |${CLIENT_SECRET}`);
    await eventually(() => expect(hub.log).toContain("the earlier keys stay in force"));
    expect(hub.log).toContain('"oidc"');
    expect(hub.log + readFileSync(join(state, "audit", "hub.jsonl"), "utf8")).not.toContain(CLIENT_SECRET);
  });
});
