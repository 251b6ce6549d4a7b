/** LiveKit's server, its Node client on the robot, and its web client in a bare page. */
import { randomBytes } from "node:crypto";
import { createRequire } from "node:module";
import { AccessToken, RoomServiceClient } from "livekit-server-sdk";
import { monotonicMs } from "../../util/clock.ts";
import { type Contender, PORT } from "./stage.ts";

const KEY = "bench";
/** The settings for low delay that Reins gives its own LiveKit. */
const TUNED = {
  rtc: {
    pli_throttle: { low_quality: "100ms", mid_quality: "100ms", high_quality: "100ms" },
    datachannel_lossy_target_latency: "100ms",
  },
  room: { maxPlayoutDelay: 10 },
};

/** Runs in the page. While a key is held, it sends a lossy command 30 times a second, as the cockpit does. */
async function join({ url, token }) {
  const room = new LivekitClient.Room();
  room.on("trackSubscribed", (track) => {
    const video = track.attach();
    video.style.cssText = "position:fixed;inset:0;width:100%;height:100%";
    document.body.replaceChildren(video);
  });
  await room.connect(url, token);
  const send = (moving) =>
    room.localParticipant.publishData(Uint8Array.of(moving), { reliable: false }).catch(() => {});
  let repeating;
  addEventListener("keydown", () => {
    send(1);
    repeating = setInterval(send, 1000 / 30, 1);
  });
  addEventListener("keyup", () => {
    clearInterval(repeating);
    send(0);
  });
}

export function liveKitConfig(address: string, tuned: boolean) {
  return {
    port: PORT,
    keys: { [KEY]: randomBytes(32).toString("hex") },
    logging: { level: "warn" },
    // With no STUN server named, LiveKit hands its clients public ones.
    rtc: {
      tcp_port: 7881,
      udp_port: 7882,
      node_ip: address,
      stun_servers: [`${address}:7882`],
      use_ice_lite: true,
      ...(tuned && TUNED.rtc),
    },
  };
}

/** Returns what makes a participant's token. */
export async function openRoom(origin: string, { keys }, tuned: boolean) {
  await new RoomServiceClient(origin, KEY, keys[KEY]).createRoom({ name: "bench", ...(tuned && TUNED.room) });
  return (identity: string, grants = {}) => {
    const token = new AccessToken(KEY, keys[KEY], { identity });
    token.addGrant({ room: "bench", roomJoin: true, ...grants });
    return token.toJwt();
  };
}

export const liveKit =
  (setup: "stock" | "tuned" | "simulcast"): Contender =>
  async ({ hosts, origin, start, startScript, serves, openPage }) => {
    const config = liveKitConfig(hosts.server.address, setup !== "stock");
    // When a link fell to 1 Mbit/s, this estimator stepped down a layer after 11 s, and the default one not in 15 s.
    if (setup === "simulcast") config.rtc.congestion_control = { use_send_side_bwe: true };
    const env = { LIVEKIT_CONFIG: JSON.stringify(config) };
    await serves(start(hosts.server, [process.env.REINS_LIVEKIT_SERVER], { env }));
    const tokenFor = await openRoom(origin, config, setup !== "stock");
    const url = origin.replace("http", "ws");
    const motors = [];
    const robot = await startScript(hosts.robot, "livekit-robot.ts", [url, setup], {
      env: { TOKEN: await tokenFor("robot"), NODE_ENV: "production" },
      onLine: (line) =>
        /^(move|stop)$/.test(line) && motors.push({ atMs: monotonicMs(), moving: line === "move" }),
    });
    return {
      robot,
      motors,
      async open(browser, name) {
        const page = await openPage(browser, "/");
        await page.addScriptTag({ path: createRequire(import.meta.url).resolve("livekit-client") });
        const token = await tokenFor(name);
        return { page, connect: () => page.evaluate(join, { url, token }) };
      },
    };
  };
