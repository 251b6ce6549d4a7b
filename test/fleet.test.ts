import { timestampMs } from "@bufbuild/protobuf/wkt";
import { Code } from "@connectrpc/connect";
import { describe, expect, test } from "@jest/globals";
import { SignallingService } from "../protocol/gen/reins/v1/signalling_pb.ts";
import { callBidiStream } from "../protocol/rpc/call-stream.ts";
import { SERVICE_NAMES } from "../services/shared/service-names.ts";
import { Motion, signIn, ThumbnailAccess } from "../web/sdk/index.ts";
import { defer, tempFolder, testSignal } from "./support/cleanup.ts";
import { eventually, gather } from "./support/eventually.ts";
import { startRig, startTestHub } from "./support/rig.ts";
import { startValkey } from "./support/valkey.ts";

const FIX = { latitude: 52.52, longitude: 13.405, headingDeg: 90, accuracyM: 1.5 };
const KEYS = { mule: { role: "robot" }, pony: { role: "robot" }, operator: { role: "viewer" } };

async function watch(options) {
  const list = (await eventually(() => signIn(options))).fleet.watch(testSignal());
  await eventually(() => expect(list.get().state).toBe("live"));
  const shows = (id, fields) => eventually(() => expect(list.get().robots.get(id)).toMatchObject(fields));
  return { list, shows, ids: () => [...list.get().robots.keys()].sort() };
}

/** A client of the robot's Link call that sends only what it is told to, so it can fall silent or send nonsense. */
function linkRobot(hub, key) {
  let link;
  const start = (stream) => {
    link = stream;
    stream.send({ message: { case: "register", value: { instance: "a" } } });
    return () => {};
  };
  callBidiStream(hub.client(SignallingService, key).link, { signal: testSignal() }, start).catch(() => {});
  return {
    heartbeat: (status) => link.send({ message: { case: "heartbeat", value: { status } } }),
    health: (value) => link.send({ message: { case: "health", value } }),
    close: () => link.close(),
  };
}

test("a bridge reports its motion, latch, link and camera, and a key sees only the robots that it names", async () => {
  const keys = { ...KEYS, narrow: { role: "viewer", robots: ["rover", "crane"] } };
  const rig = await startRig({ drive: () => {}, cameras: { front: {} } }, { keys });
  linkRobot(rig.hub, rig.keys.mule);
  const all = await watch({ url: rig.url, key: rig.keys.operator });
  await all.shows("mule", { online: true });
  const { shows, ids } = await watch({ url: rig.url, key: rig.keys.narrow });
  expect(ids()).toEqual(["crane", "rover"]);
  await shows("crane", { online: false });
  await shows("rover", {
    online: true,
    status: {
      motion: Motion.UNSPECIFIED,
      roundTripMs: expect.any(Number),
      linksDown: [],
      thumbnail: ThumbnailAccess.OPEN,
      thumbnailCamera: "front",
    },
  });

  const odometry = setInterval(() => rig.robot.drive.odometry({ vx: 0.4, vy: 0, wz: 0 }), 100);
  defer(() => clearInterval(odometry));
  rig.robot.drive.emergencyStop("Ada");
  await shows("rover", { status: { motion: Motion.MOVING }, drive: { latch: { by: "Ada" } } });
  expect(rig.robot.audience.get()).toEqual([]);
});

test("after the snapshot only changed robots are sent, and a position that is not on Earth is dropped", async () => {
  // A real bridge's row would change whenever its round trip does.
  const hub = await startTestHub({ keys: KEYS });
  const { keys, client } = hub;
  const [mule] = [keys.mule, keys.pony].map((key) => linkRobot(hub, key));
  const { listRobots, watchFleet } = client(SignallingService, keys.operator);
  await eventually(async () => expect((await listRobots({})).robots).toHaveLength(2));
  const { messages } = gather(watchFleet({}, { signal: testSignal() }));
  await eventually(() => expect(messages[0].robots).toHaveLength(2));
  mule.heartbeat({ motion: Motion.PARKED, fix: { latitude: Number.NaN, longitude: 0 } });
  const change = await eventually(() => {
    const [first] = messages.slice(1).filter(({ robots }) => robots.some(({ id }) => id === "mule"));
    return first.robots;
  });
  expect(change).toMatchObject([{ id: "mule", status: { motion: Motion.PARKED } }]);
  expect(change[0].status.fix).toBeUndefined();
  await expect(gather(client(SignallingService).watchFleet({})).ended).resolves.toMatchObject({
    code: Code.Unauthenticated,
  });
});

test("a PIN's session sees its own robot alone, and its list closes when the session ends", async () => {
  const rig = await startRig({}, { keys: KEYS });
  linkRobot(rig.hub, rig.keys.mule);
  await (await watch({ url: rig.url, key: rig.keys.operator })).shows("mule", { online: true });
  const hub = await signIn({ url: rig.url, pin: rig.robot.pin, robot: "rover" });
  const { list, ids } = await watch({ url: rig.url, token: hub.token });
  expect(ids()).toEqual(["rover"]);
  await hub.endSession();
  await eventually(() => expect(list.get()).toMatchObject({ state: "closed", signedOut: true }));
});

describe.each([
  ["a state folder", false],
  ["Valkey and replicas", true],
])("with %s", (_name, replicas) => {
  test("when and where a robot was last seen survives a restart, and a visit without a fix", async () => {
    const valkey = replicas ? await startValkey() : undefined;
    const state = tempFolder();
    let processes = [];
    const start = async (keys?) => {
      const services = replicas ? [...SERVICE_NAMES, "signalling"] : [undefined];
      processes = [];
      for (const service of services)
        processes.push(
          await startTestHub({ state, service, valkey: valkey?.url, keys: processes.length ? {} : keys }),
        );
      const router = processes[services.indexOf(replicas ? "router" : undefined)];
      await eventually(async () => expect((await fetch(`${router.url}/readyz`)).ok).toBe(true));
      return router;
    };
    let hub = await start(KEYS);
    const { keys } = processes[0];
    let mule = linkRobot(hub, keys.mule);
    mule.health({ battery: { percent: 3 } });
    mule.heartbeat({ fix: FIX });
    // The router picks a replica for each call at random.
    const desks = await Promise.all([1, 2, 3, 4].map(() => watch({ url: hub.url, key: keys.operator })));
    for (const { shows } of desks) await shows("mule", { online: true, status: { fix: FIX } });

    const moved = { ...FIX, latitude: 52.53 };
    const leftMs = Date.now();
    mule.heartbeat({ fix: moved });
    await desks[0].shows("mule", { status: { fix: moved } });
    mule.close();
    const offline = { online: false, lastSeen: { fix: moved, batteryPercent: 3 } };
    for (const { shows } of desks) await shows("mule", offline);

    const pony = linkRobot(hub, keys.pony);
    for (const fix of [FIX, moved]) {
      pony.heartbeat({ fix });
      await desks[0].shows("pony", { status: { fix } });
    }
    await Promise.all(processes.map((each) => each.close()));
    await eventually(() => expect(desks[0].list.get().state).toBe("stale"));
    hub = await start();
    const { list, shows } = await watch({ url: hub.url, key: keys.operator });
    await shows("mule", offline);
    await shows("pony", { online: false, lastSeen: { fix: moved } });
    expect(timestampMs(list.get().robots.get("mule").lastSeen.time)).toBeGreaterThanOrEqual(leftMs - 1);

    mule = linkRobot(hub, keys.mule);
    await shows("mule", { online: true });
    if (valkey) {
      await shows("mule", { online: true, silent: true });
      mule.heartbeat({});
      await shows("mule", { silent: false });
    }
    mule.close();
    await shows("mule", { online: false, lastSeen: { fix: moved } });
    if (!valkey) return;
    await valkey.kill();
    await eventually(() => expect(list.get()).toMatchObject({ state: "live", incomplete: true }));
  });
});
