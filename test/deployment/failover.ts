/** Kills parts of a hub with two of everything, while one person turns the robot left and another wants to turn it right. */
import { SERVICE_NAMES } from "../../services/shared/service-names.ts";
import { startBrowser } from "../support/browser.ts";
import { eventually } from "../support/eventually.ts";
import { owned } from "../support/process.ts";
import { upInNamespaces } from "./namespaces.ts";
import { simOf } from "./operator.ts";

export const REPLICATED = [...SERVICE_NAMES, "livekit"];

/** A pause in a stream of 15 or 20 Hz that is longer than this is an outage. */
const GAP_MS = 500;

/** Runs in the page, on the web SDK that the hub serves. */
async function startOperators(pin) {
  const { connect } = await import("/reins.js");
  const driver = await connect({ url: "/", pin, name: "Left" });
  const rival = await connect({ url: "/", pin, name: "Right", rtc: false });
  const box = Object.assign(document.createElement("div"), { style: "width: 320px; height: 180px" });
  document.body.append(box);
  const view = driver.media.attach(box);
  const arrivals = { channel: [], video: [], webrtc: [] };
  driver.channels.subscribe("odom", () => arrivals.channel.push(performance.now()));
  let shown;
  setInterval(() => {
    const captureMs = driver.media.shown()?.captureMs;
    if (captureMs === undefined || captureMs === shown) return;
    shown = captureMs;
    arrivals.video.push(performance.now());
    if (view.state.get().via === "webrtc") arrivals.webrtc.push(performance.now());
  }, 20);
  const contest = () =>
    rival.drive.take({ blind: true }).then(
      () => rival.drive.set({ wz: -0.2 }),
      () => {},
    );
  let contesting;
  Object.assign(window, {
    arrivals,
    async takeAtRest() {
      clearInterval(contesting);
      rival.drive.set({});
      rival.drive.release();
      if (driver.drive.control.get().state !== "driving") await driver.drive.take();
      driver.drive.set({});
      // A stop needs a neutral command, and the page sends one in this time.
      await new Promise((resolve) => setTimeout(resolve, 150));
    },
    turnLeft: () => driver.drive.set({ wz: 0.2 }),
    contest: () =>
      (contesting = setInterval(() => rival.drive.control.get().state === "none" && contest(), 200)),
  });
}

/** Runs in the page. It resolves with the time since `sinceMs`. */
async function visit({ pin, sinceMs }) {
  const call = async (method, request, token?) => {
    const headers = {
      "content-type": "application/json",
      ...(token && { authorization: `Bearer ${token}` }),
    };
    const response = await fetch(`/reins.v1.${method}`, {
      method: "POST",
      headers,
      body: JSON.stringify(request),
    });
    if (!response.ok) throw new Error(`${method}: ${await response.text()}`);
    return response.json();
  };
  const { token } = await call("AuthService/Authenticate", { pin });
  await call("EncoderService/GetFrame", {}, token);
  return Math.round(performance.now() - sinceMs);
}

/** What is wrong with the outputs of a time in which the first driver did nothing new. */
function violationsIn(outputs) {
  const firstStop = outputs.findIndex(({ wz, cause }) => wz === 0 && cause !== "watchdog");
  const resumed = firstStop >= 0 && outputs.slice(firstStop).some(({ wz }) => wz > 0);
  const swapped = outputs.some(({ wz }, index) => wz * outputs[index - 1]?.wz < 0);
  return [
    ...(resumed ? ["it moved again by itself"] : []),
    ...(swapped ? ["two drivers, with no zero between"] : []),
  ];
}

/** The first replica of each service carries the robot and its viewers, since the second starts after they are in. */
export async function startFailover() {
  await using stack = new AsyncDisposableStack();
  const deployment = stack.use(
    await upInNamespaces({
      files: ["test/deployment/small-sim.yaml", "test/deployment/replicas.yaml"],
      aliases: ["hub.internal"],
      profiles: ["tls"],
      env: { REINS_DOMAIN: "hub.internal" },
    }),
  );
  const { containers, address } = deployment;
  const sim = simOf(deployment);
  const pin = await sim.pin();
  const browser = stack.use(
    await startBrowser({ args: [`--host-resolver-rules=MAP hub.internal ${address}`] }),
  );
  const page = await eventually(() =>
    browser.open("https://hub.internal/healthz", { ignoreHTTPSErrors: true }),
  );
  await page.evaluate(startOperators, pin);

  /** For each stream, how long after `sinceMs` its last outage ended, once all have flowed for `steadyMs`. */
  const recovery = (sinceMs, steadyMs) =>
    eventually(async () => {
      const { now, arrivals } = await page.evaluate((sinceMs) => {
        const since = Object.entries(arrivals).map(([name, times]) => [
          name,
          times.filter((time) => time > sinceMs),
        ]);
        return { now: performance.now(), arrivals: since };
      }, sinceMs);
      const backMs = arrivals.map(([name, times]) => {
        const back =
          [...times, now].findLast((time, index) => time - (times[index - 1] ?? sinceMs) > GAP_MS) ?? sinceMs;
        if (now - back < steadyMs) throw new Error(`${name} has not come back`);
        return [name, Math.round(back - sinceMs)];
      });
      return Object.fromEntries(backMs);
    }, 60_000);

  const lastTurn = (fits, problem) =>
    eventually(() => {
      if (!fits(sim.outputs().at(-1)?.wz ?? 0)) throw new Error(problem);
    }, 1000);
  const turnLeft = () =>
    eventually(async () => {
      // Each output is waited for, so that none from before is taken for the kill's doing.
      await page.evaluate(() => takeAtRest());
      await lastTurn((wz) => wz === 0, "the robot does not come to rest");
      await page.evaluate(() => turnLeft());
      await lastTurn((wz) => wz > 0, "the driver cannot move the robot");
    }, 60_000);

  /** Signs in anew and gets a picture, which takes the services that an open page can do without. */
  const admitNewcomer = (sinceMs) => eventually(() => page.evaluate(visit, { pin, sinceMs }), 60_000);

  /** Starts a second replica. */
  const double = async (name) => (await deployment.addReplica(name)).healthy();

  /** Kills the older replica for good; Valkey, of which there is one, restarts. It resolves once the robot drives again. */
  async function kill(name, steadyMs) {
    await turnLeft();
    const before = sim.outputs().length - 1;
    await page.evaluate(() => contest());
    const killedMs = await page.evaluate(() => performance.now());
    if (name === "valkey") await containers.valkey[0].crash();
    else await containers[name].shift().crash({ restart: false });
    const [streams, newcomer] = await Promise.all([recovery(killedMs, steadyMs), admitNewcomer(killedMs)]);
    const backMs = { ...streams, newcomer };
    const outputs = sim.outputs().slice(before);
    await turnLeft();
    return { backMs, stopped: outputs.some(({ wz }) => wz === 0), violations: violationsIn(outputs) };
  }

  await recovery(0, 1000);
  const parts = stack.move();
  return owned({ deployment, double, kill }, () => parts.disposeAsync());
}
