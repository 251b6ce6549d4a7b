/** A robot's key from its invite to its removal, on a hub of one service in each part, as compose.yaml has it. */
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "@jest/globals";
import { SignalResponse } from "@livekit/protocol";
import { RoomServiceClient } from "livekit-server-sdk";
import { WebSocket } from "ws";
import { invite, joinHub } from "../cli/invite.ts";
import { readJoinedHub } from "../cli/joined-hub.ts";
import { startLiveKit } from "../cli/livekit/server.ts";
import { hubSecrets, LIVEKIT_KEY } from "../protocol/access/secrets.ts";
import { AuthService } from "../protocol/gen/reins/v1/auth_pb.ts";
import { SignallingService } from "../protocol/gen/reins/v1/signalling_pb.ts";
import { TeleopService } from "../protocol/gen/reins/v1/teleop_pb.ts";
import { bridge } from "../robot/index.ts";
import { addKey, authFilePath, removeKey } from "../services/shared/access/auth-file.ts";
import { createLog } from "../util/log.ts";
import { onLan } from "./support/browser.ts";
import { defer, tempFolder } from "./support/cleanup.ts";
import { runReins, startReins } from "./support/command.ts";
import { eventually } from "./support/eventually.ts";
import { startTestHub } from "./support/rig.ts";
import { startValkey } from "./support/valkey.ts";

let state;
let routers;
let urls;
let rooms;

beforeAll(async () => {
  state = tempFolder();
  const secrets = hubSecrets(state);
  const [valkey, livekit] = await Promise.all([
    startValkey(),
    startLiveKit({ secrets, host: undefined, freePorts: true, log: createLog("test") }),
  ]);
  defer(() => livekit.close());
  rooms = new RoomServiceClient(livekit.url, LIVEKIT_KEY, secrets.livekit);
  const shared = {
    state,
    valkey: valkey.url,
    rtc: true,
    livekit: livekit.url,
    host: "0.0.0.0",
    advertise: "127.0.0.1",
    plainHttp: false,
  };
  const services = [
    "router",
    "router",
    "session-auth",
    "session-auth",
    "signalling",
    "signalling",
    "teleop",
    "encoder-farm",
  ];
  routers = (await Promise.all(services.map((service) => startTestHub({ ...shared, service })))).slice(0, 2);
  urls = routers.map(({ url }) => onLan(url).replace("http", "https"));
  for (const { url } of routers)
    await eventually(async () => expect((await fetch(`${url}/readyz`)).ok).toBe(true));
});

async function codeFor(robot) {
  const [secret, fingerprint] = (await invite(state, robot)).code.split(".");
  return { secret, fingerprint };
}

async function startJoined(id) {
  const folder = tempFolder();
  await joinHub(folder, urls[0], await codeFor(id));
  const hub = readJoinedHub(folder, id);
  const robot = await bridge({ id, state: folder, hubs: [hub], pin: "everywhere", drive() {} });
  defer(() => robot.close());
  return { robot, key: hub.key, folder };
}

test("the line that invite prints joins a robot once, and then run needs no flag", async () => {
  const cwd = tempFolder();
  const { stdout } = await runReins(["invite", "rover", "--state", state]);
  expect(stdout).toMatch(/^reins join https:\S+ \S+\n$/);
  const line = stdout.trim().split(" ").slice(1);
  const run = () => runReins(line, { env: { REINS_STATE: cwd } });
  expect(await run()).toMatchObject({ code: 0 });
  expect(await run()).toMatchObject({ code: 1, stderr: expect.stringContaining("used or expired") });

  writeFileSync(join(cwd, "robot.yaml"), "id: rover\nchannels: { health: { from: socket } }\n");
  expect(urls).toContain((await startReins(["run"], { cwd, state: cwd })).url);
  expect(readJoinedHub(cwd, "rover").authority).toBe(routers[0].authority);
  expect(routers[1].authority).toBe(routers[0].authority);
});

test("of two robots that race with one invite, one gets a key", async () => {
  const code = await codeFor("twin");
  const results = await Promise.allSettled(urls.map((url) => joinHub(tempFolder(), url, code)));
  expect(results.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
});

test("an invite is not shown to another hub, and ends with its time or with the next invite", async () => {
  const [first, code] = [await codeFor("late"), await codeFor("late")];
  await expect(joinHub(tempFolder(), urls[0], first)).rejects.toThrow("used or expired");
  const other = await startTestHub();
  await expect(joinHub(tempFolder(), other.url.replace("http", "https"), code)).rejects.toThrow(
    /certificate.*does not show the authority/,
  );
  const [path] = readdirSync(join(state, "invites")).map((name) => join(state, "invites", name));
  const stored = readFileSync(path, "utf8");
  expect(stored + path).not.toContain(code.secret);
  writeFileSync(path, JSON.stringify({ ...JSON.parse(stored), expiresMs: Date.now() - 1 }));
  await expect(joinHub(tempFolder(), urls[0], code)).rejects.toThrow("used or expired");
});

test("an invite never replaces a person's key, and needs a hub", async () => {
  addKey(authFilePath(state), { name: "ada", role: "admin" });
  await expect(invite(state, "ada")).rejects.toThrow("not that robot's alone");
  await expect(invite(tempFolder(), "rover")).rejects.toThrow("no hub has run");
});

test("a removed key's tickets end, refreshed ones too, even when the robot is back under its id", async () => {
  const { url, client } = routers[1];
  const { robot, key } = await startJoined("stolen");
  const ticketOf = async (key) =>
    (await eventually(() => client(SignallingService, key).getTicket({}))).ticket.token;
  const statusOf = async (token) => (await fetch(`${url}/rtc/validate?access_token=${token}`)).status;
  const saved = await ticketOf(key);
  const socket = new WebSocket(`${url}/rtc?protocol=15&access_token=${saved}`);
  defer(() => socket.terminate());
  const heard = [];
  socket.on("message", (data) => heard.push(SignalResponse.fromBinary(data).message));
  await once(socket, "open");
  const refreshed = await eventually(() => heard.find((message) => message.case === "refreshToken").value);
  expect([await statusOf(saved), await statusOf(refreshed)]).toEqual([200, 200]);
  expect(await rooms.listParticipants("stolen")).toHaveLength(1);

  removeKey(authFilePath(state), "stolen");
  await eventually(async () => expect(await rooms.listParticipants("stolen")).toEqual([]), 5000);
  await robot.close();
  const fresh = await ticketOf((await startJoined("stolen")).key);
  await eventually(async () =>
    expect(await Promise.all([saved, refreshed, fresh].map(statusOf))).toEqual([401, 401, 200]),
  );
});

test("a token from an earlier PIN does not list the robot, on any replica", async () => {
  const { robot, folder } = await startJoined("locked");
  const signIn = async (pin) =>
    (await routers[0].client(AuthService).authenticate({ robot: "locked", pin })).token;
  const listings = async (token) => {
    const lists = [...routers, ...routers].flatMap(({ client }) => [
      client(SignallingService, token).listRobots({}),
      client(TeleopService, token).listKnownRobots({}),
    ]);
    return [...new Set((await Promise.all(lists)).map(({ robots }) => robots.map(({ id }) => id).join()))];
  };
  const earlier = await eventually(() => signIn(robot.pin));
  await eventually(async () => expect(await listings(earlier)).toEqual(["locked"]));
  const pin = robot.pin === "123456" ? "654321" : "123456";
  writeFileSync(join(folder, "robots", "locked", "pin"), pin);
  await eventually(async () => expect(await listings(earlier)).toEqual([""]));
  const later = await eventually(() => signIn(pin));
  await eventually(async () => expect(await listings(later)).toEqual(["locked"]));
});
