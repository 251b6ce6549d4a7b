import { Code, ConnectError, createClient } from "@connectrpc/connect";
import { z } from "zod";
import { AuthService } from "../../protocol/gen/reins/v1/auth_pb.ts";
import { SignallingService } from "../../protocol/gen/reins/v1/signalling_pb.ts";
import { PROXY_ERROR_HEADER } from "../../protocol/rpc/headers.ts";
import { routeTo, tlsProblem } from "../../protocol/rpc/hub-route.ts";
import { hubTransport } from "../../protocol/rpc/hub-transport.ts";
import { VERSION } from "../../util/package.ts";
import { ANSWER_MS, causeOf, type Finding, fail, ok, warn } from "./finding.ts";
import { checkMedia } from "./media.ts";

interface Target {
  url: string;
  authority?: string;
  robot?: string;
  key?: string;
  pin?: string;
}

const Info = z.object({ version: z.string(), rtc: z.boolean() });

/** Long enough for someone beside a robot that asks for consent. */
const ADMISSION_MS = 40_000;

/** Tests each hop to a hub in turn, and stops at one that the later ones need. */
export async function* checkHub(target: Target): AsyncIterable<Finding> {
  const life = new AbortController();
  try {
    yield* checkRoute(target, (await routeTo(target, life.signal)).url, life.signal);
  } finally {
    life.abort();
  }
}

/** `url` leads to the target, through a local proxy if its authority is pinned. */
async function* checkRoute(target: Target, url: string, signal: AbortSignal): AsyncIterable<Finding> {
  const get = (path: string): Promise<Response> =>
    fetch(url + path, { signal: AbortSignal.timeout(ANSWER_MS) });
  const { hostname, port, protocol } = new URL(target.url);

  const problem = await tlsProblem(url, signal);
  if (problem) return yield fail("tls", problem);
  const response = await get("/api/info").then(
    async (answer) => (answer.headers.has(PROXY_ERROR_HEADER) ? answer.text() : answer),
    causeOf,
  );
  if (typeof response === "string") {
    const advice = /certificate/i.test(response)
      ? "pin the hub's own authority with --hub-authority, or give the hub this address in --public-url"
      : `see that the hub runs, and open TCP ${port || (protocol === "https:" ? 443 : 80)} to ${hostname}`;
    return yield fail("http", `${response}: ${advice}`);
  }
  const { data: info } = Info.safeParse(await response.json().catch(() => undefined));
  if (!info)
    return yield fail(
      "http",
      `${target.url} answers (${response.status}), but not as a hub: check its port and sub-path`,
    );
  yield info.version === VERSION
    ? ok("http", `Reins ${VERSION}`)
    : warn("http", `the hub runs Reins ${info.version} and this machine ${VERSION}`);

  const ready = await get("/readyz");
  yield ready.ok ? ok("services", "all five are ready") : fail("services", (await ready.text()).trim());

  const closed = await whyNoStream(url);
  if (closed) return yield fail("websocket", `${closed}: a proxy on the way must pass the Upgrade header on`);
  yield ok("websocket", "a streaming call reaches the hub");

  if (!info.rtc)
    return yield warn("media", "the hub runs without WebRTC, so video travels through its router");
  if (!target.key && !target.pin) {
    return yield warn("media", "not tested: give a viewer's key in REINS_KEY, or a robot's PIN in REINS_PIN");
  }
  const visit = new AbortController();
  try {
    const { robot, ticket } = await enter({ ...target, url }, visit.signal);
    yield ok("sign-in", `admitted to ${robot}`);
    yield* checkMedia(url, ticket, visit.signal);
  } catch (error) {
    yield fail(error instanceof ConnectError ? "sign-in" : "media", causeOf(error));
  } finally {
    visit.abort();
  }
}

/** The hub's refusal of a stranger comes over the WebSocket, and so shows that one gets through. */
async function whyNoStream(url: string): Promise<string | undefined> {
  try {
    await Array.fromAsync(
      createClient(SignallingService, hubTransport({ url })).join({}, { timeoutMs: ANSWER_MS }),
    );
  } catch (error) {
    if (ConnectError.from(error).code !== Code.Unauthenticated) return causeOf(error);
  }
  return undefined;
}

/** LiveKit tells its addresses only to someone in a room, so this joins a robot as a viewer does. */
async function enter(
  { url, key, pin, ...target }: Target,
  signal: AbortSignal,
): Promise<{ robot: string; ticket: string }> {
  const call = { signal, timeoutMs: ADMISSION_MS };
  const auth = createClient(AuthService, hubTransport({ url }));
  const { token } = await auth.authenticate(
    key ? { key } : { robot: target.robot, pin, name: "reins doctor" },
    call,
  );
  if (!token) throw new ConnectError(`the ${key ? "key" : "PIN"} is wrong`);
  const signalling = (robot?: string) => createClient(SignallingService, hubTransport({ url, token, robot }));
  const robot = target.robot ?? (await signalling().listRobots({}, call)).robots[0]?.id;
  if (!robot) throw new ConnectError("no robot is online, and media can be tested only in a robot's room");
  // Leaving a loop over the call would end it, and the place in the room with it.
  const events = signalling(robot).join({}, call)[Symbol.asyncIterator]();
  for (let next = await events.next(); !next.done; next = await events.next()) {
    if (next.value.event.case === "ticket") return { robot, ticket: next.value.event.value.token };
  }
  throw new ConnectError(`${robot} gave no ticket for its room`);
}
