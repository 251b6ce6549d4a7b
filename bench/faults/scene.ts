/** The deployment of compose.yaml, with a robot and a driver's Chromium on hosts of their own outside it. */

import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { connect as dial } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { DEFAULT_PRIVATE_PORT } from "../../cli/ports.ts";
import { upInNamespaces } from "../../test/deployment/namespaces.ts";
import { pagePid, startBrowser } from "../../test/support/browser.ts";
import { startReins } from "../../test/support/command.ts";
import { eventually } from "../../test/support/eventually.ts";
import { createNetwork } from "../../test/support/network.ts";
import { owned } from "../../test/support/process.ts";

const RECOVERY_LIMIT_MS = 90_000;
/** It belongs to this network namespace alone. */
const BRIDGE_FILTER = "/proc/sys/net/bridge/bridge-nf-call-iptables";

/** Runs in the page: the web SDK's own picture, keyboard and driving, without the cockpit's panels. */
async function startOperator({ key, rtc }) {
  const { attachKeyboard, connect } = await import("/reins.js");
  const robot = await connect({ url: "/", key, rtc });
  const box = Object.assign(document.createElement("div"), { style: "width: 160px; height: 96px" });
  document.body.append(box);
  const view = robot.media.attach(box);
  const { drive } = robot;
  attachKeyboard(robot);
  window.report = () => ({ ...view.state.get(), ...drive.feedback.get(), control: drive.control.get() });
  window.take = () => void (drive.control.get().state === "none" && drive.take().catch(() => {}));
}

/** `link` is the delay, jitter and loss of the robot's link and of the driver's, in each direction. */
export async function startScene(link = {}, cameraHz = 15) {
  await using stack = new AsyncDisposableStack();
  const network = stack.use(await createNetwork());
  // Otherwise published ports are forwarded as soon as a packet meets a bridge, which is before its link's delay.
  if (existsSync(BRIDGE_FILTER)) writeFileSync(BRIDGE_FILTER, "0");
  const env = { REINS_PUBLIC_IP: network.self.address };
  const { containers } = stack.use(await upInNamespaces({ files: ["test/deployment/no-sim.yaml"], env }));
  const url = `http://${network.self.address}:7780`;
  const addKey = async (name, role) =>
    (await containers.router[0].exec(["reins", "key", "add", name, "--role", role])).trim();
  const [robotKey, key] = [await addKey("rover", "robot"), await addKey("operator", "driver")];
  const hosts = { robot: await network.addHost("robot", link), page: await network.addHost("page", link) };
  for (const [name, [container]] of Object.entries(containers)) hosts[name] = container?.host;
  const command = [process.execPath, fileURLToPath(new URL("robot.ts", import.meta.url))];
  const robot = stack.use(
    await startReins(["--hub", url], {
      command,
      host: hosts.robot,
      env: { REINS_KEY: robotKey, CAMERA_HZ: `${cameraHz}` },
    }),
  );
  const browser = stack.use(await startBrowser({ host: hosts.page }));
  let open;

  async function closePage() {
    const closing = open?.page.context().close();
    open = undefined;
    await closing;
  }

  async function openPage(rtc) {
    await closePage();
    const page = await browser.open(`${url}/healthz`, { viewport: { width: 200, height: 160 } });
    open = { page };
    await page.evaluate(startOperator, { key, rtc });
    open = { page, rtc, pid: await pagePid(page) };
  }

  async function press() {
    await open.page.keyboard.up("KeyW");
    await open.page.keyboard.down("KeyW");
  }

  /** Resolves with W held and the robot moving, once picture and commands take the wanted path. */
  const drive = (rtc = true) =>
    eventually(async () => {
      await sleep(100);
      if (open?.rtc !== rtc) await openPage(rtc);
      const state = await open.page.evaluate(() => window.take() ?? window.report());
      const [via, path] = rtc ? ["webrtc", "webrtc"] : ["jpeg", "hub"];
      if (state.via !== via || state.path !== path || state.stale) throw new Error(JSON.stringify(state));
      const before = robot.events.length;
      await press();
      // The random part keeps a fault out of step with beacons and heartbeats.
      await sleep(300 + Math.random() * 250);
      const recent = robot.events.slice(before).slice(-4);
      if (recent.length < 4 || !recent.every(({ vx }) => vx > 0))
        throw new Error(`it does not move: ${JSON.stringify(state)}`);
    }, RECOVERY_LIMIT_MS);

  /** The processes of a part. */
  function pidsOf(part) {
    if (part === "page") return [open.pid];
    if (part === "bridge") return robot.descendants().map(({ pid }) => pid);
    const { run } = containers[part][0];
    return [run, ...run.descendants()].map(({ pid }) => pid);
  }

  /** Much cheaper than the service's own health check, which starts a program. */
  const listening = (part) =>
    eventually(async () => {
      await sleep(100);
      const socket = dial(part === "valkey" ? 6379 : DEFAULT_PRIVATE_PORT, hosts[part].address);
      await once(socket, "connect").finally(() => socket.destroy());
    }, RECOVERY_LIMIT_MS);

  const report = () => open.page.evaluate(() => window.report());
  const parts = stack.move();
  const scene = { network, hosts, robot, drive, press, report, closePage, pidsOf, listening };
  return owned(scene, () => parts.disposeAsync());
}
