/** The admin's API, on a hub of one process and on replicas that share nothing but Valkey. */
import { cpSync, readFileSync } from "node:fs";
import { Code } from "@connectrpc/connect";
import { beforeAll, describe, expect, test } from "@jest/globals";
import { hubSecrets } from "../../protocol/access/secrets.ts";
import { AuthService } from "../../protocol/gen/reins/v1/auth_pb.ts";
import { RouterService } from "../../protocol/gen/reins/v1/router_pb.ts";
import { SignallingService } from "../../protocol/gen/reins/v1/signalling_pb.ts";
import { TeleopService } from "../../protocol/gen/reins/v1/teleop_pb.ts";
import { bridge, tx } from "../../robot/index.ts";
import { addKey, authFilePath, removeKey } from "../../services/shared/access/auth-file.ts";
import { Role, signIn, typedReasonOf } from "../../web/sdk/index.ts";
import { takeLease } from "../api/callers.ts";
import { recordMotors } from "../cockpit/pages.ts";
import { defer, tempFolder, testSignal } from "../support/cleanup.ts";
import { runReins } from "../support/command.ts";
import { eventually, gather } from "../support/eventually.ts";
import { startTestHub } from "../support/rig.ts";
import { startValkey } from "../support/valkey.ts";

const HOUR_MS = 3600_000;
const KEYS = {
  rover: { role: "robot" },
  crane: { role: "robot" },
  root: { role: "admin" },
  "rover-admin": { role: "admin", robots: ["rover"] },
  "slow-admin": { role: "admin", max_speed: 0.5 },
  "brief-admin": { role: "admin", expires: new Date(Date.now() + HOUR_MS).toISOString() },
  everywhere: { role: "driver" },
  "crane-driver": { role: "driver", robots: ["crane"] },
  doomed: { role: "viewer" },
};

/** `near` and `far` are the same hub unless there are replicas. Those have a copy each of the state folder. */
async function startHubs(replicas) {
  const state = tempFolder();
  hubSecrets(state);
  const keys = Object.fromEntries(
    Object.entries(KEYS).map(([name, entry]) => [name, addKey(authFilePath(state), { name, ...entry })]),
  );
  const valkey = replicas ? await startValkey() : undefined;
  const start = async ({ waitForValkey = true } = {}) => {
    const own = replicas ? tempFolder() : state;
    if (replicas) cpSync(state, own, { recursive: true });
    const hub = await startTestHub({ state: own, valkey: valkey?.url });
    if (waitForValkey) await eventually(async () => expect((await fetch(`${hub.url}/readyz`)).ok).toBe(true));
    return hub;
  };
  const near = await start();
  const far = replicas ? await start() : near;
  const adminOf = async (name, hub = near) => (await signIn({ url: hub.url, key: keys[name] })).admin;
  const startRobot = async (id, key = keys[id], options = {}) => {
    const robot = await bridge({ id, state: tempFolder(), hubs: [{ url: near.url, key }], ...options });
    defer(() => robot.close());
    return robot;
  };
  return { state, keys, valkey, start, near, far, adminOf, startRobot };
}

const works = (hub, key) => hub.client(AuthService, key).listSessions({});
const refusedWith = (promise, code) => expect(promise).rejects.toMatchObject({ code });
const auditOf = async (admin, search) =>
  (await admin.audit({ search })).entries.map(({ event, facts }) => ({ event, ...facts }));

describe.each([
  ["one process", false],
  ["replicas", true],
])("on %s", (_title, replicas) => {
  let hubs;
  let root;
  let roverAdmin;
  let motors;
  let rover;
  let crane;
  beforeAll(async () => {
    hubs = await startHubs(replicas);
    motors = recordMotors();
    const channels = { goal: tx({ publish: "shared", moves: true, on: () => {} }) };
    rover = await hubs.startRobot("rover", undefined, { drive: motors.drive, channels });
    crane = await hubs.startRobot("crane");
    root = await hubs.adminOf("root");
    roverAdmin = await hubs.adminOf("rover-admin", hubs.far);
  });

  test("a new key works at once everywhere, its removal cuts it off, and both are audited", async () => {
    const { secret, key } = await root.createKey({
      name: "night: shift",
      role: Role.DRIVER,
      robots: ["rover"],
      maxSpeed: 0.2,
      lifetimeMs: HOUR_MS,
    });
    const { session, token } = await signIn({ url: hubs.far.url, key: secret });
    expect(session).toMatchObject({ maxSpeed: 0.2, robots: ["rover"], expireTime: key.expireTime });
    await works(hubs.near, token);
    await refusedWith(root.createKey({ name: "night: shift", role: Role.VIEWER }), Code.AlreadyExists);
    const call = gather(hubs.near.client(SignallingService, secret).join({}, { signal: testSignal() }));
    await eventually(() => expect(call.messages).not.toEqual([]));

    await roverAdmin.removeKey("night: shift");
    expect((await call.ended).code).toBe(Code.Unauthenticated);
    await eventually(async () => {
      const entries = (await auditOf(root, "night: shift")).filter(({ event }) => event.startsWith("key_"));
      expect(entries).toMatchObject([
        { event: "key_remove", by: "rover-admin" },
        { event: "key_add", by: "root", role: "driver", max_speed: 0.2 },
      ]);
    });
    expect(JSON.stringify(await auditOf(root))).not.toContain(secret);
  });

  test("a key of the auth file can be removed too", async () => {
    await root.removeKey("doomed");
    await eventually(() => refusedWith(works(hubs.far, hubs.keys.doomed), Code.Unauthenticated));
    expect((await root.keys()).map(({ name }) => name)).not.toContain("doomed");
    expect(readFileSync(authFilePath(hubs.near.state), "utf8").includes("doomed")).toBe(replicas);
  });

  test("an edit of the auth file is audited", async () => {
    const path = authFilePath(hubs.near.state);
    const events = async () => (await auditOf(root, "by-hand")).map(({ event, by }) => `${event} ${by}`);
    addKey(path, { name: "by-hand", role: "viewer" });
    await eventually(async () => expect(await events()).toEqual(["key_add auth.yaml"]));
    removeKey(path, "by-hand");
    await eventually(async () =>
      expect(await events()).toEqual(["key_remove auth.yaml", "key_add auth.yaml"]),
    );
  });

  test.each([
    ["rover-admin", { robots: [] }, "among rover"],
    ["rover-admin", { robots: ["rover", "crane"] }, "among rover"],
    ["rover-admin", { name: "crane-2", role: Role.ROBOT }, "among rover"],
    ["slow-admin", {}, "0.5 m/s or less"],
    ["slow-admin", { maxSpeed: 0.6 }, "0.5 m/s or less"],
    ["brief-admin", {}, "must expire by"],
    ["brief-admin", { lifetimeMs: 2 * HOUR_MS }, "must expire by"],
    ["root", { maxSpeed: Number.NaN }, "a speed above 0"],
    ["root", { maxSpeed: 0 }, "a speed above 0"],
    ["root", { lifetimeMs: -1 }, "over 0"],
    ["root", { role: Role.ANYONE }, "role"],
    ["root", { name: "__proto__" }, "a key's name"],
    ["everywhere", {}, "needs the role admin"],
  ])("%s cannot make a key with %j", async (name, fields, message) => {
    const admin = await hubs.adminOf(name);
    await expect(admin.createKey({ name: "more", role: Role.DRIVER, ...fields })).rejects.toThrow(message);
  });

  test("a limited admin makes keys within its limits, and an expiring one invites no robot", async () => {
    const [slow, brief] = [await hubs.adminOf("slow-admin"), await hubs.adminOf("brief-admin")];
    await slow.createKey({ name: "slower", role: Role.ADMIN, maxSpeed: 0.5 });
    await brief.createKey({ name: "briefer", role: Role.ADMIN, lifetimeMs: 60_000 });
    await refusedWith(brief.invite("new", "https://hub.test"), Code.PermissionDenied);
  });

  test("an admin of one robot sees and removes nothing of another's", async () => {
    await root.invite("crane", "https://hub.test");
    const craneSession = (await signIn({ url: hubs.near.url, key: hubs.keys["crane-driver"] })).session;
    const craneBan = await root.ban("crane", craneSession.id);
    expect((await roverAdmin.keys()).map(({ name }) => name)).toEqual(["rover", "rover-admin"]);
    expect([await roverAdmin.invites(), await roverAdmin.bans()]).toEqual([[], []]);
    await eventually(async () =>
      expect(await auditOf(root, "crane")).toContainEqual(expect.objectContaining({ event: "ban" })),
    );
    expect(await auditOf(roverAdmin, "crane")).toEqual([]);
    expect(await auditOf(roverAdmin, "rover-admin")).not.toEqual([]);
    for (const name of ["root", "everywhere", "crane"])
      await refusedWith(roverAdmin.removeKey(name), Code.NotFound);
    await refusedWith(roverAdmin.invite("crane", "https://hub.test"), Code.PermissionDenied);
    await refusedWith(roverAdmin.cancelInvite("crane"), Code.PermissionDenied);
    await refusedWith(roverAdmin.ban("crane", craneSession.id), Code.PermissionDenied);
    await refusedWith(roverAdmin.ban("rover", craneSession.id), Code.NotFound);
    await refusedWith(roverAdmin.liftBan(craneBan.id), Code.NotFound);
    await root.cancelInvite("crane");
    expect(await root.invites()).toEqual([]);
  });

  test("an admin of one robot puts a hub-wide driver off it, who keeps the other robot and may still stop", async () => {
    const { everywhere } = hubs.keys;
    const join = (robot) =>
      hubs.near.client(SignallingService, everywhere, robot).join({}, { signal: testSignal() });
    const [withRover, withCrane] = [gather(join("rover")), gather(join("crane"))];
    const onRover = { client: (service, key) => hubs.near.client(service, key, "rover") };
    (await takeLease(onRover, everywhere)).hold({ vx: 0.5 });
    await motors.run({ vx: 0.5 });
    await eventually(() => expect(withCrane.messages).not.toEqual([]));
    const members = (await roverAdmin.members()).members.filter(({ name }) => name === "everywhere");
    expect(members).toMatchObject([{ robot: "rover" }]);

    const ban = await roverAdmin.ban("rover", members[0].sessionId);
    expect(typedReasonOf(await withRover.ended)).toEqual({ reason: "banned", subject: "rover" });
    await motors.run({ vx: 0 });
    const { token } = await signIn({ url: hubs.far.url, key: everywhere });
    const getRobot = (robot) => hubs.far.client(SignallingService, token, robot).getRobot({});
    await expect(getRobot("rover")).rejects.toThrow(
      'rover-admin has put you off robot "rover", for 60 min more',
    );
    await getRobot("crane");
    expect(await Promise.race([withCrane.ended, "still open"])).toBe("still open");
    await onRover.client(TeleopService, everywhere).stop({});

    await roverAdmin.liftBan(ban.id);
    await eventually(() => getRobot("rover"));
  });

  test("a ban cancels its holder's goal", async () => {
    const { secret } = await root.createKey({ name: "sender", role: Role.DRIVER });
    const { token, session } = await signIn({ url: hubs.near.url, key: secret });
    const cancels = [];
    rover.drive.events.on("cancel", ({ cause }) => cancels.push(cause));
    await eventually(() =>
      hubs.near.client(RouterService, token, "rover").publish({ channel: "goal", json: "1" }),
    );
    await roverAdmin.ban("rover", session.id, 60_000);
    await eventually(() => expect(cancels).toEqual(["session_ended"]));
  });

  test("an invite works once, on any replica, and replaces the robot's key", async () => {
    await crane.close();
    const { command, replacesKey } = await root.invite("crane", hubs.far.url);
    expect([replacesKey, await root.invites()]).toMatchObject([true, [{ robot: "crane", by: "root" }]]);
    const secret = command.replace(`reins join ${hubs.far.url} `, "");
    const tries = [hubs.near, hubs.far].map((hub) => hub.client(AuthService).redeemInvite({ secret }));
    const [joined, ...others] = (await Promise.allSettled(tries)).flatMap(({ value }) => value ?? []);
    expect([joined.robot, others]).toEqual(["crane", []]);
    const ticket = (key) => hubs.near.client(SignallingService, key).getTicket({});
    await eventually(() => refusedWith(ticket(hubs.keys.crane), Code.Unauthenticated));
    await eventually(() => hubs.startRobot("crane", joined.key));
    await expect(root.invite("root", hubs.far.url)).rejects.toThrow("not that robot's alone");
  });
});

test("keys in Valkey outlive it and the hub, and stop a robot while it is down", async () => {
  const hubs = await startHubs(true);
  const root = await hubs.adminOf("root");
  const { secret } = await root.createKey({ name: "stored", role: Role.VIEWER });
  await root.removeKey("doomed");
  const { command } = await root.invite("fresh", hubs.near.url);
  const joined = await hubs.far.client(AuthService).redeemInvite({ secret: command.split(" ").at(-1) });
  const robot = await hubs.startRobot("fresh", joined.key, { drive: () => {} });
  const teleops = [hubs.near, hubs.far].map((hub) => hub.client(TeleopService, secret, "fresh"));
  for (const teleop of teleops) await eventually(() => teleop.stop({}));

  await hubs.valkey.kill();
  for (const teleop of teleops) await teleop.emergencyStop({});
  expect(robot.drive.state.get().latch.by).toBe("stored");
  await refusedWith(root.createKey({ name: "lost", role: Role.VIEWER }), Code.Unavailable);
  // A bridge gives up on a key that is refused, so a replica that cannot know must not say that.
  const later = await hubs.start({ waitForValkey: false });
  for (const key of [secret, hubs.keys.doomed]) await refusedWith(works(later, key), Code.Unavailable);

  await hubs.valkey.start();
  await eventually(() => works(later, secret));
  await refusedWith(works(later, hubs.keys.doomed), Code.Unauthenticated);

  const key = (...args) => runReins(["key", ...args, "--state", hubs.state, "--valkey", hubs.valkey.url]);
  const { stdout } = await key("list");
  expect([/^stored\t/m.test(stdout), /^doomed\t/m.test(stdout)]).toEqual([true, false]);
  expect(await key("remove", "stored")).toMatchObject({ code: 0 });
  await eventually(() => refusedWith(works(later, secret), Code.Unauthenticated));
  await eventually(async () =>
    expect(await auditOf(root, "reins key")).toMatchObject([{ event: "key_remove", key: "stored" }]),
  );
});

test("a removed key of the auth file stays removed when Valkey loses its data", async () => {
  const hubs = await startHubs(true);
  const root = await hubs.adminOf("root");
  const { secret } = await root.createKey({ name: "stored", role: Role.VIEWER });
  const staying = (await root.keys()).filter(({ staysInFile }) => staysInFile).map(({ name }) => name);
  expect(staying.sort()).toEqual(Object.keys(KEYS).sort());
  await root.removeKey("doomed");

  await hubs.valkey.loseData();
  await eventually(() => refusedWith(works(hubs.near, secret), Code.Unauthenticated));
  await refusedWith(works(hubs.near, hubs.keys.doomed), Code.Unauthenticated);
  const later = await hubs.start();
  await eventually(() => refusedWith(works(later, hubs.keys.doomed), Code.Unauthenticated));
});
