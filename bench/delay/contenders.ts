/** Each contender starts a robot and a page that shows its camera in a <video> and drives it with W. */
import { createRequire } from "node:module";
import { join } from "node:path";
import { AccessToken, RoomServiceClient } from "livekit-server-sdk";
import { addKey, authFilePath } from "../../lib/access/auth-file.ts";
import { LIVEKIT_KEY, randomSecret } from "../../lib/access/secrets.ts";
import { startLiveKit } from "../../lib/livekit/server.ts";
import { createLog } from "../../lib/log/log.ts";
import { onLan } from "../../test/support/browser.ts";
import { startReins } from "../../test/support/command.ts";
import { startProcess } from "../../test/support/process.ts";

/** The page's picture is as large as the camera's. */
const VIEWPORT = { width: 1280, height: 720 };

async function startRobot(stack, file, args, env) {
  const robot = stack.use(
    startProcess([process.execPath, join(import.meta.dirname, file), ...args], { env }),
  );
  await robot.until(() => robot.lines[0].length);
  return robot;
}

async function openPage(stack, browser, url) {
  const page = await browser.open(url, { viewport: VIEWPORT });
  stack.defer(() => page.context().close());
  await page.evaluate(() => {
    document.body.replaceChildren();
    document.body.style.cssText = "margin:0;height:100vh";
    globalThis.peers = [];
    globalThis.RTCPeerConnection = class extends RTCPeerConnection {
      constructor(...args) {
        super(...args);
        peers.push(this);
      }
    };
  });
  return page;
}

const reins = (kind) =>
  async function start({ stack, browser, folder }) {
    const state = join(folder, randomSecret(6));
    const [robotKey, key] = ["robot", "driver"].map((role) =>
      addKey(authFilePath(state), { name: role, role, robots: ["bench"] }),
    );
    const hub = stack.use(await startReins(["hub"], { state }));
    const robot = await startRobot(stack, "reins-robot.ts", [hub.url, folder, kind], { REINS_KEY: robotKey });
    const page = await openPage(stack, browser, `${onLan(hub.url)}/healthz`);
    await page.evaluate(
      async () => Object.assign(globalThis, { sdk: await import("/reins.js") }) && undefined,
    );
    const connect = () =>
      page.evaluate(async (key) => {
        globalThis.robot = await sdk.connect({ url: location.origin, key });
        robot.media.attach(document.body);
        sdk.attachKeyboard(robot);
      }, key);
    return { robot, page, connect, takeControl: () => page.evaluate(() => robot.drive.take()) };
  };

async function bare({ stack, browser, folder }) {
  const secrets = { livekit: randomSecret() };
  const server = await startLiveKit({ secrets, host: undefined, freePorts: true, log: createLog("bare") });
  stack.defer(server.close);
  await new RoomServiceClient(server.url, LIVEKIT_KEY, secrets.livekit).createRoom({ name: "bench" });
  const ticket = (identity) => {
    const token = new AccessToken(LIVEKIT_KEY, secrets.livekit, { identity });
    token.addGrant({ room: "bench", roomJoin: true });
    return token.toJwt();
  };
  const url = server.url.replace("http", "ws");
  const robot = await startRobot(stack, "bare-robot.ts", [url, folder], { TICKET: await ticket("robot") });
  const page = await openPage(stack, browser, server.url);
  await page.addScriptTag({ path: createRequire(import.meta.url).resolve("livekit-client") });
  const joining = { url, token: await ticket("page") };
  const connect = () =>
    page.evaluate(async ({ url, token }) => {
      const room = new LivekitClient.Room();
      room.on("trackSubscribed", (track) => {
        document.body.appendChild(track.attach()).style.cssText = "display:block;width:100%;height:100%";
      });
      await room.connect(url, token);
      const send = (moving) => () =>
        room.localParticipant.publishData(Uint8Array.of(moving), { reliable: false });
      addEventListener("keydown", send(1));
      addEventListener("keyup", send(0));
    }, joining);
  return { robot, page, connect, takeControl() {} };
}

/** `measures` names what applies to it, from measures.ts. */
export const CONTENDERS = {
  reins: { title: "Reins", start: reins("raw"), measures: ["firstPicture", "picture", "keys", "frozenPage"] },
  bare: { title: "Bare LiveKit", start: bare, measures: ["firstPicture", "picture", "keys"] },
  passthrough: {
    title: "Reins, H.264 passed through",
    start: reins("coded"),
    measures: ["firstPicture", "picture"],
  },
};
