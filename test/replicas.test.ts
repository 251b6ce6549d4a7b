import { hostname } from "node:os";
import { join } from "node:path";
import { Code } from "@connectrpc/connect";
import { expect, test } from "@jest/globals";
import { AuthService } from "../protocol/gen/reins/v1/auth_pb.ts";
import { SignallingService } from "../protocol/gen/reins/v1/signalling_pb.ts";
import { TeleopService } from "../protocol/gen/reins/v1/teleop_pb.ts";
import { bridge, serveDaemon } from "../robot/index.ts";
import { addKey, authFilePath } from "../services/shared/access/auth-file.ts";
import { SERVICE_NAMES } from "../services/shared/service-names.ts";
import { connect, signIn } from "../web/sdk/index.ts";
import { connectCaller, rpcCaller } from "./api/callers.ts";
import { defer, tempFolder, testSignal } from "./support/cleanup.ts";
import { eventually } from "./support/eventually.ts";
import { startTestHub } from "./support/rig.ts";
import { startValkey } from "./support/valkey.ts";

/** Two replicas of each service, which meet through a real Valkey. The robot is on the first router; `far` is the second. */
async function startCluster(robotOptions = {}) {
  const valkey = await startValkey();
  const state = tempFolder();
  const [robotKey, key] = ["robot", "admin"].map((role) =>
    addKey(authFilePath(state), { name: role, role, robots: ["rover"] }),
  );
  const start = (service) => startTestHub({ state, service, valkey: valkey.url });
  const replicas = {};
  for (const service of SERVICE_NAMES) replicas[service] = [await start(service), await start(service)];
  const [near, far] = replicas.router;
  for (const { url } of replicas.router)
    await eventually(async () => expect((await fetch(`${url}/readyz`)).ok).toBe(true));
  // A replica's copy of the directory may be a second old, and a link that it refuses for that waits two more.
  await Promise.all(
    Object.values(replicas)
      .flat()
      .map(({ directory }) => directory.refresh()),
  );
  const outputs = [];
  const drive = (_twist, cause) => outputs.push(cause);
  const robot = await bridge({
    id: "rover",
    state: tempFolder(),
    hubs: [{ url: near.url, key: robotKey }],
    pin: "everywhere",
    drive,
    ...robotOptions,
  });
  defer(() => robot.close());
  return { valkey, replicas, start, near, far, robot, key, outputs };
}

test("a session from one router works on the other, and ending it cuts both", async () => {
  const { near, far, robot, key } = await startCluster();
  const { token, session } = await signIn({ url: far.url, pin: robot.pin });
  const pages = await Promise.all(
    [near, far].map(({ url }) => connect({ url, token, signal: testSignal() })),
  );
  await near.client(AuthService, key).endSession({ sessionId: session.id });
  await eventually(() => expect(pages.map((page) => page.link.get().signedOut)).toEqual([true, true]));
});

test("the robot's API answers through both routers", async () => {
  const socket = join(tempFolder(), "robotd.sock");
  await serveDaemon(socket, { "robot.health": () => ({ healthy: true }) }, testSignal());
  const { near, far, key } = await startCluster({ api: { sockets: { robot: socket } } });
  for (const router of [near, far]) {
    for (const caller of [await rpcCaller(router, key), connectCaller(router, key)])
      await eventually(async () =>
        expect(await caller.call("robot.health")).toMatchObject({ result: { healthy: true } }),
      );
  }
});

test("signing out is answered, however soon the router hears that the session has ended", async () => {
  const { far, robot } = await startCluster();
  // The robot checks one PIN at a time, so sign-ins made at once would share one time limit.
  const hubs = [];
  while (hubs.length < 20) hubs.push(await signIn({ url: far.url, pin: robot.pin }));
  const outcomes = await Promise.allSettled(hubs.map((hub) => hub.endSession()));
  expect(outcomes.filter(({ status }) => status === "rejected")).toEqual([]);
});

test("an ended session stays ended when Valkey and every service that knew of it restart", async () => {
  const { valkey, replicas, start, far, robot } = await startCluster();
  const [kept, ended] = [
    await signIn({ url: far.url, pin: robot.pin }),
    await signIn({ url: far.url, pin: robot.pin }),
  ];
  await ended.endSession();
  await valkey.kill();
  await Promise.all(replicas["session-auth"].map((replica) => replica.close()));
  await valkey.start();
  await start("session-auth");
  const router = await start("router");
  await eventually(() => router.client(SignallingService, kept.token).getRobot({}));
  await expect(router.client(SignallingService, ended.token).getRobot({})).rejects.toMatchObject({
    code: Code.Unauthenticated,
  });
});

test("a stop reaches the robot with Valkey, session-auth and signalling down, by a token or a key never seen before", async () => {
  const { valkey, replicas, far, robot, key, outputs } = await startCluster();
  const [{ token }, other] = await Promise.all([1, 2].map(() => signIn({ url: far.url, pin: robot.pin })));
  // Once it has let anyone in, the router has the list of ended sessions and knows who holds the robot's links.
  await eventually(() => far.client(TeleopService, other.token).getState({}));
  await valkey.kill();
  await Promise.all([...replicas["session-auth"], ...replicas.signalling].map((replica) => replica.close()));
  for (const credential of [token, key]) await far.client(TeleopService, credential).stop({});
  expect(outputs).toHaveLength(2);
  await expect(far.client(SignallingService, token).listRobots({})).rejects.toThrow(
    "signalling service does not answer",
  );
  expect((await fetch(`${far.url}/readyz`)).status).toBe(503);
});

test("when replicas are replaced one by one, the robot and a page come back with no new sign-in", async () => {
  const { replicas, start, far, robot, outputs } = await startCluster();
  const { token } = await signIn({ url: far.url, pin: robot.pin });
  const page = await connect({ url: far.url, token, signal: testSignal() });
  for (const index of [0, 1]) {
    for (const service of ["signalling", "teleop", "session-auth"]) {
      await replicas[service][index].close();
      await start(service);
    }
    await eventually(() => far.client(TeleopService, token).getState({}));
    await eventually(() => expect(page.link.get().state).toBe("online"));
  }
  expect(outputs).toEqual([]);
});

test("a draining replica says that it is not ready, and still answers", async () => {
  const { far, key } = await startCluster();
  const drained = far.drain();
  expect(await (await fetch(`${far.url}/readyz`)).text()).toBe("draining\n");
  expect((await far.client(SignallingService, key).listRobots({})).robots).toHaveLength(1);
  await drained;
});

test("a service's private port refuses a caller without the hub's secret", async () => {
  const { replicas, key } = await startCluster();
  await expect(replicas.teleop[0].client(TeleopService, key, "rover").stop({})).rejects.toThrow(
    "only the hub's own services",
  );
});

test("a service that listens on every address gives the others its machine's name", async () => {
  const valkey = await startValkey();
  const { url } = await startTestHub({ service: "teleop", host: "0.0.0.0", valkey: valkey.url });
  expect(url.replace(/:\d+$/, "")).toBe(`http://${hostname()}`);
});
