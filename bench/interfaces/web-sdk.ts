/** The web SDK in Chromium, as the hub serves it. */
import { startBrowser } from "../../test/support/browser.ts";
import { orderOf } from "./echo.ts";
import { lastLineOf, MOVE_MS, ROBOT } from "./features.ts";
import { timeCall } from "./timing.ts";

/** In the page. */
async function prepare({ key, size, echo, incidentId, id, moveMs }) {
  const { signIn, Role } = await import(`${location.origin}/reins.js`);
  const hub = await signIn({ key, url: location.origin });
  const robot = await hub.open(id);
  const incidents = hub.incidents(id);
  const [help] = await hub.help.list();
  const text = "x".repeat(size.publishBytes);
  let [life, opened, onAnswer] = [];
  const watching = (watch) => ({
    before: () => (life = new AbortController()),
    call: () => new Promise((resolve) => watch(resolve, life.signal)),
    after: () => life.abort(),
  });
  robot.channels.subscribe("answers", ({ payload }) => onAnswer(payload.length));

  globalThis.calls = {
    echo: async (order) =>
      (await (await fetch(echo.http, { method: "POST", body: orderOf(order) })).arrayBuffer()).byteLength,
    "sign in": async () => (await signIn({ key, url: location.origin })).session.name === "admin",
    "list robots": async () => (await hub.robots()).length,
    desk: watching((resolve, signal) =>
      hub.fleet.watch(signal).subscribe(({ state, robots }) => state === "live" && resolve(robots.size)),
    ),
    manifest: {
      async call() {
        opened = await hub.open(id);
        return opened.manifest.get().channels.filter(({ name }) => name.startsWith("listed_")).length;
      },
      after: () => opened.close(),
    },
    stop: async () => (await robot.drive.stop()).state === "confirmed",
    "emergency stop": {
      call: async () => (await robot.drive.emergencyStop()).state === "confirmed",
      after: () => robot.drive.reset(),
    },
    "take control": {
      call: () => robot.drive.take({ blind: true, program: true }).then(() => true),
      after: () => robot.drive.release(),
    },
    move: async () => (await robot.drive.move({ vx: 0.1 }, moveMs)).code,
    publish: () => robot.channels.publish("text", text),
    "first message": watching((resolve, signal) =>
      robot.channels.subscribe("kept", ({ payload }) => resolve(payload.length), { signal }),
    ),
    async "next message"() {
      const answer = new Promise((resolve) => (onAnswer = resolve));
      await robot.channels.publish("ask", 1);
      return answer;
    },
    "API call": async () => (await robot.api.call("update.log")).entries.length,
    explorer: {
      before: async () => (opened = await hub.open(id)),
      call: async () => (await opened.inspect.graph()).length,
      after: () => opened.close(),
    },
    log: watching((resolve, signal) =>
      robot.inspect.log().follow((batch) => resolve(lastLineOf(batch)), { signal }),
    ),
    "list help": async () => (await hub.help.list()).length,
    "claim help": {
      call: async () => (await hub.help.claim(help)).mine,
      after: () => hub.help.release(help),
    },
    "list incidents": async () =>
      (await incidents.list()).incidents.filter(({ id }) => id === incidentId).length,
    "download incident": async () => (await incidents.download(incidentId)).size,
    "start episode": {
      call: async () => (await robot.episodes.start("wait")).id !== "",
      after: () => robot.episodes.discard(),
    },
    "list keys": async () => (await hub.admin.keys()).length,
    "make key": {
      call: async () => (await hub.admin.createKey({ name: "new", role: Role.VIEWER })).secret !== "",
      after: () => hub.admin.removeKey("new"),
    },
  };
}

/** An interface whose calls run in a page, where `prepare` has put them in `calls`. */
export async function inPage(page, prepare, argument) {
  await page.evaluate(`orderOf = ${orderOf}; lastLineOf = ${lastLineOf}; timeCall = ${timeCall}; 0`);
  await page.evaluate(prepare, argument);
  return {
    features: await page.evaluate(() => Object.keys(calls)),
    time: (...order) => page.evaluate(([feature, argument]) => timeCall(calls[feature], argument), order),
  };
}

export async function webSdk({ facts }, stack) {
  const browser = stack.use(await startBrowser());
  const page = await browser.open(`${facts.url}/healthz`, { bypassCSP: true });
  return inPage(page, prepare, { ...facts, id: ROBOT, moveMs: MOVE_MS });
}
