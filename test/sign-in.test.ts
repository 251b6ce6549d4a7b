import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Code } from "@connectrpc/connect";
import { expect, test } from "@jest/globals";
import { AuthService } from "../protocol/gen/reins/v1/auth_pb.ts";
import { Role } from "../protocol/gen/reins/v1/permit_pb.ts";
import { SignallingService } from "../protocol/gen/reins/v1/signalling_pb.ts";
import { SERVICES } from "../services/shared/service-names.ts";
import { connect, signIn } from "../web/sdk/index.ts";
import { eventually, gather } from "./support/eventually.ts";
import { startRig } from "./support/rig.ts";

const wrongFor = ({ pin }) => (pin === "000000" ? "000001" : "000000");

/** The error of a call made with empty messages. */
async function failureOf(client, method) {
  const result = client[method.localName](
    method.methodKind === "bidi_streaming" ? (async function* () {})() : {},
  );
  return method.methodKind === "unary"
    ? result.then(
        () => undefined,
        (error) => error,
      )
    : gather(result).ended;
}

test("the PIN gives a driver's session on that robot, under the name that was typed", async () => {
  const { url, robot } = await startRig();
  const page = await connect({
    url,
    pin: ` ${robot.pin.slice(0, 3)} ${robot.pin.slice(3)}\n`,
    name: " <b>Zoë</b>\n",
  });
  expect(page.session).toMatchObject({
    name: "<b>Zoë</b>",
    role: Role.DRIVER,
    robots: ["rover"],
    scopes: ["reset"],
  });
  expect(robot.audience.get()).toEqual([{ id: page.session.id, name: "<b>Zoë</b>", role: "driver" }]);
  await eventually(() => expect(page.company.get()).toMatchObject([{ name: "<b>Zoë</b>" }]));
  page.close();
});

test.each([
  ["no token", undefined],
  ["a made-up key", "reins_nothing"],
  ["an unsigned token", `${btoa('{"alg":"none"}')}.${btoa('{"aud":"session","session":{"role":4}}')}.`],
])("with %s, every method but sign-in is refused by name", async (_what, token) => {
  const rig = await startRig();
  const methods = Object.values(SERVICES).flatMap((service) => service.methods);
  for (const method of methods.filter(
    ({ name }) => !/^(Authenticate|RedeemInvite|\w+SingleSignOn)$/.test(name),
  )) {
    const error = await failureOf(rig.client(method.parent, token), method);
    expect(error?.rawMessage).toContain(`${method.parent.typeName}/${method.name} is refused over connect`);
  }
  expect(rig.robot.audience.get()).toEqual([]);
});

test("internal methods are refused on the public port, to an admin with forged internal headers too", async () => {
  const { url, keys } = await startRig();
  const headers = {
    "content-type": "application/json",
    authorization: `Bearer ${keys.admin}`,
    "reins-internal": "x",
  };
  const response = await fetch(`${url}/reins.v1.SignallingService/CheckPin`, {
    method: "POST",
    headers,
    body: "{}",
  });
  expect((await response.json()).message).toContain("only the hub's own services call it");
});

test("a wrong PIN is a result that counts down, and guesses made at once share the count", async () => {
  const rig = await startRig();
  const guess = (pin) => rig.client(AuthService).authenticate({ pin });
  const results = await Promise.all(Array.from({ length: 20 }, () => guess(wrongFor(rig.robot))));
  expect(
    results
      .map((result) => result.attemptsRemaining)
      .sort()
      .reverse()
      .slice(0, 4),
  ).toEqual([2, 1, 0, 0]);
  const locked = await guess(rig.robot.pin);
  expect(locked).toMatchObject({ authenticated: false, token: "", attemptsRemaining: 0 });
  expect(locked.retryAfter.seconds).toBeGreaterThan(0n);
  await expect(signIn({ url: rig.url, pin: rig.robot.pin })).rejects.toThrow(
    /Too many wrong PINs. Try again in \d+ s/,
  );
});

test("the limit locks out neither a key nor a live session", async () => {
  const rig = await startRig();
  const token = await rig.signIn();
  for (let i = 0; i < 3; i++) await rig.client(AuthService).authenticate({ pin: wrongFor(rig.robot) });
  expect((await rig.client(SignallingService, token).getRobot({})).manifest.id).toBe("rover");
  expect((await signIn({ url: rig.url, key: rig.keys.viewer })).session.role).toBe(Role.VIEWER);
});

test("a shared hub takes no PIN unless the robot says so, and does not reveal the robot", async () => {
  const { url, robot } = await startRig({ pin: "local" });
  const refusal = (name) =>
    signIn({ url, pin: robot.pin, robot: name }).catch((error) => error.message.replace(name, "X"));
  expect(await refusal("rover")).toContain('no robot "X" that takes a PIN');
  expect(await refusal("rover")).toBe(await refusal("absent"));
});

test.each([
  [{}, "either a PIN or a key"],
  [{ pin: "12345" }, "six digits"],
  [{ pin: "123456", name: "n".repeat(65) }, "at most 64 characters"],
  [{ pin: "123456", robot: "a\r\nb" }, "is no robot id"],
])("%j is refused with its cause", async (request, message) => {
  const rig = await startRig();
  const error = await rig
    .client(AuthService)
    .authenticate(request)
    .catch((failure) => failure);
  expect([error.code, error.rawMessage]).toEqual([Code.InvalidArgument, expect.stringContaining(message)]);
});

test("a caller learns nothing of robots outside its key", async () => {
  const rig = await startRig({}, { keys: { guest: { role: "admin", robots: ["crane"] } } });
  await rig.signIn();
  const signalling = (robot) => rig.client(SignallingService, rig.keys.guest, robot);
  const refusal = (robot) =>
    signalling(robot)
      .getRobot({})
      .catch((error) => error.message.replace(robot, "X"));
  expect((await signalling().listRobots({})).robots).toEqual([]);
  expect(await refusal("rover")).toContain("may not reach");
  expect(await refusal("rover")).toBe(await refusal("absent"));
  expect((await rig.client(AuthService, rig.keys.guest).listSessions({})).sessions).toMatchObject([
    { name: "guest" },
  ]);
});

test("the robot's name may be left out only while one robot can be meant", async () => {
  const rig = await startRig({}, { keys: { crane: { role: "robot" } } });
  const getRobot = (robot) => rig.client(SignallingService, rig.keys.viewer, robot).getRobot({});
  expect((await getRobot()).manifest.id).toBe("rover");
  await rig.startRobot({ id: "crane", hubs: [{ url: rig.url, key: rig.keys.crane }] });
  await expect(getRobot()).rejects.toThrow("name a robot in the reins-robot header, such as: crane, rover");
  expect((await getRobot("crane")).manifest.id).toBe("crane");
});

test("the audit log has sign-ins and refusals, and no secret", async () => {
  const rig = await startRig();
  const token = await rig.signIn("two\nlines");
  await rig.client(AuthService).authenticate({ pin: wrongFor(rig.robot) });
  await rig
    .client(SignallingService, rig.keys.viewer)
    .getTicket({})
    .catch(() => {});
  const read = () => readFileSync(join(rig.hub.state, "audit", "hub.jsonl"), "utf8");
  await eventually(() =>
    expect(
      read()
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line))
        .filter(({ event }) => event !== "key_add"),
    ).toMatchObject([
      { event: "sign_in", authenticated: true, by: "pin", name: "two lines", source: "127.0.0.1" },
      { event: "sign_in", authenticated: false },
      { event: "refusal", name: "viewer", method: "reins.v1.SignallingService/GetTicket" },
    ]),
  );
  for (const secret of [token, rig.robot.pin, rig.keys.viewer]) expect(read()).not.toContain(secret);
});

test("a key that signs in without end is refused, while its tokens and other keys work", async () => {
  const { client, keys } = await startRig();
  const auth = client(AuthService);
  const tokens = [];
  const signInOften = async () => {
    while (tokens.length < 5000) tokens.push((await auth.authenticate({ key: keys.viewer })).token);
  };
  await expect(signInOften()).rejects.toMatchObject({ code: Code.ResourceExhausted });
  expect(tokens.length).toBeGreaterThanOrEqual(2000);
  expect((await client(SignallingService, tokens[0]).listRobots({})).robots).toHaveLength(1);
  expect((await auth.authenticate({ key: keys.driver })).authenticated).toBe(true);
}, 180_000);
