import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Code } from "@connectrpc/connect";
import { expect, test } from "@jest/globals";
import { bridge } from "../../robot/index.ts";
import { signIn, typedReasonOf } from "../../web/sdk/index.ts";
import { defer, tempFolder, testSignal } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { startRig, startTestHub } from "../support/rig.ts";
import { startValkey } from "../support/valkey.ts";
import { startReceiver } from "./receiver.ts";

const KEYS = { rover: { role: "robot" }, driver: { role: "driver" } };

const helpOf = async ({ url }, key) => (await signIn({ url, key })).help;
const refusal = (call) =>
  call.then(
    () => "accepted",
    (error) => typedReasonOf(error)?.reason ?? error.code,
  );
const reaches = (ask, state) => eventually(() => expect(ask.status.get().state).toBe(state));

async function startRobot(hub, key) {
  const robot = await bridge({ id: "rover", state: tempFolder(), hubs: [{ url: hub.url, key }] });
  defer(() => robot.close());
  return robot;
}

test("an operator claims a request, gives it back or resolves it, and the robot's program hears each step", async () => {
  const { hub, robot, keys } = await startRig(
    {},
    { keys: { stranger: { role: "admin", robots: ["another"] } } },
  );
  const [driver, other, viewer, admin, stranger] = await Promise.all(
    ["driver", "other", "viewer", "admin", "stranger"].map((name) => helpOf(hub, keys[name])),
  );
  const [queue, foreign] = [viewer, stranger].map((help) => help.watch(testSignal()));
  const ask = robot.help.ask("stuck");
  await reaches(ask, "waiting");
  await eventually(() =>
    expect(queue.get().requests).toMatchObject([{ robot: "rover", cause: "asked", reason: "stuck" }]),
  );
  const [request] = queue.get().requests;

  await eventually(() => expect(foreign.get().state).toBe("live"));
  expect([await stranger.list(), foreign.get()]).toEqual([[], { state: "live", requests: [] }]);
  expect(await refusal(stranger.claim(request))).toBe(Code.PermissionDenied);
  expect(await refusal(viewer.claim(request))).toBe("needs_role");
  expect(await refusal(driver.claim({ ...request, id: "none" }))).toBe(Code.NotFound);

  expect(await driver.claim(request)).toMatchObject({ state: "claimed", operator: "driver", mine: true });
  expect(await refusal(driver.claim(request))).toBe("accepted");
  await reaches(ask, "claimed");
  for (const act of [other.claim, other.release, other.resolve])
    expect(await refusal(act(request))).toBe("help_claimed");
  await admin.release(request);
  await reaches(ask, "waiting");

  await other.claim(request);
  expect(await refusal(other.resolve(request, "x".repeat(301)))).toBe(Code.InvalidArgument);
  await other.resolve(request, "moved the pallet");
  expect(await ask.outcome).toEqual({ state: "resolved", operator: "other", note: "moved the pallet" });
  expect(await refusal(driver.claim(request))).toBe("help_closed");
  await eventually(() => expect(queue.get().requests).toEqual([]));

  await reaches(robot.help.ask("stuck"), "waiting");
  robot.help.withdraw("stuck");
  await eventually(async () =>
    expect(await viewer.list({ includeClosed: true })).toMatchObject([
      { state: "resolved" },
      { state: "withdrawn" },
    ]),
  );
  const audit = () => readFileSync(join(hub.state, "audit", "hub.jsonl"), "utf8");
  await eventually(() => expect(audit()).toMatch(/help_resolved.*"name":"other"/));
});

test("a claim returns to the queue when its operator signs out, is put off the robot or loses the key", async () => {
  const { hub, robot, keys } = await startRig();
  const [leaver, banned, removed, admin] = await Promise.all(
    ["admin", "driver", "other", "admin"].map((name) => signIn({ url: hub.url, key: keys[name] })),
  );
  const asks = [];
  for (const [index, operator] of [leaver, banned, removed, admin].entries()) {
    asks.push(robot.help.ask(`stuck ${index}`));
    await reaches(asks[index], "waiting");
    await operator.help.claim((await admin.help.list()).find(({ state }) => state === "waiting"));
    await reaches(asks[index], "claimed");
  }
  await leaver.endSession();
  await admin.admin.ban("rover", banned.session.id);
  await admin.admin.removeKey("other");
  await eventually(() =>
    expect(asks.map((ask) => ask.status.get().state)).toEqual(["waiting", "waiting", "waiting", "claimed"]),
  );
});

test.each([
  ["the state folder", async () => undefined],
  ["Valkey", startValkey],
])(
  "a claimed request survives a restart in %s, and the robot learns the outcome",
  async (_where, startStore) => {
    const valkey = await startStore();
    const first = await startTestHub({ keys: KEYS, valkey: valkey?.url });
    await eventually(async () => expect((await fetch(`${first.url}/readyz`)).ok).toBe(true));
    const ask = (await startRobot(first, first.keys.rover)).help.ask("stuck");
    await reaches(ask, "waiting");
    const driver = await helpOf(first, first.keys.driver);
    const queue = driver.watch(testSignal());
    const request = await driver.claim((await driver.list())[0]);

    await first.close();
    await eventually(() => expect(queue.get().state).toBe("stale"));
    await valkey?.kill();
    await valkey?.start();
    await startTestHub({
      state: first.state,
      valkey: valkey?.url,
      keepPort: Number(new URL(first.url).port),
    });
    await eventually(() => expect(queue.get()).toEqual({ state: "live", requests: [request] }));
    await driver.resolve(request, "done");
    expect(await ask.outcome).toMatchObject({ state: "resolved", note: "done" });
    expect(await driver.list({ includeClosed: true })).toHaveLength(1);
  },
);

test("among replicas a rule asks once, one of many operators wins, and the webhook gets each event once", async () => {
  const [valkey, receiver] = [await startValkey(), await startReceiver()];
  Object.assign(process.env, receiver.env);
  defer(() => delete process.env.REINS_WEBHOOK_URL);
  const near = await startTestHub({ keys: KEYS, valkey: valkey.url });
  const far = await startTestHub({ state: near.state, valkey: valkey.url });
  for (const { url } of [near, far])
    await eventually(async () => expect((await fetch(`${url}/readyz`)).ok).toBe(true));
  const robot = await startRobot(near, near.keys.rover);
  const opened = [];
  robot.help.events.on("opened", (request) => opened.push(request));
  robot.inspect.battery({ percent: 3 });

  const operators = await Promise.all(
    Array.from({ length: 12 }, (_, at) => helpOf([near, far][at % 2], near.keys.driver)),
  );
  await eventually(() =>
    expect(opened).toMatchObject([{ cause: "low_battery", reason: "The battery fell to 3%" }]),
  );
  const request = { robot: "rover", id: opened[0].id };
  const results = await Promise.all(operators.map((help) => refusal(help.claim(request))));
  expect(results.toSorted()).toEqual(["accepted", ...Array(11).fill("help_claimed")]);
  await operators[results.indexOf("accepted")].resolve(request);
  await eventually(() =>
    expect(
      receiver
        .messages()
        .map(({ type }) => type)
        .sort(),
    ).toEqual(["help.claimed", "help.opened", "help.resolved"]),
  );
  expect(await operators[0].list({ includeClosed: true })).toHaveLength(1);
});
