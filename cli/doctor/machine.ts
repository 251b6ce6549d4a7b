import { createSocket } from "node:dgram";
import { once } from "node:events";
import { accessSync, constants, existsSync } from "node:fs";
import { createServer } from "node:net";
import { networkInterfaces } from "node:os";
import { dirname } from "node:path";
import { authFilePath, readKeys } from "../../services/shared/access/auth-file.ts";
import { missingFfmpegAdvice } from "../../util/install/ffmpeg.ts";
import { findProgram } from "../../util/install/programs.ts";
import { LIVEKIT_PORTS } from "../livekit/config.ts";
import { installedLiveKit } from "../livekit/install.ts";
import { causeOf, type Finding, fail, ok, warn } from "./finding.ts";

/** Whether this machine can run a robot and its own hub. It installs and changes nothing. */
export async function* checkMachine({
  state,
  port,
}: {
  state: string;
  port: number;
}): AsyncIterable<Finding> {
  yield attempt("state", () => checkState(state));
  yield attempt("livekit", () => {
    const program = installedLiveKit();
    return program
      ? ok("livekit", program)
      : warn("livekit", 'not installed yet: run "reins setup" while online');
  });
  yield await import("@livekit/rtc-node").then(
    () => ok("webrtc", "LiveKit's native library loads"),
    (error) =>
      fail(
        "webrtc",
        `LiveKit's native library needs glibc on x64 or arm64; use --no-rtc (${causeOf(error)})`,
      ),
  );
  const ffmpeg = findProgram("ffmpeg");
  yield ffmpeg ? ok("ffmpeg", ffmpeg) : warn("ffmpeg", `not on PATH. ${missingFfmpegAdvice()}`);
  yield checkNetwork(port);
  yield await checkPort("TCP", port, "stop what holds it, or give --port");
  yield await checkPort("TCP", LIVEKIT_PORTS.tcp, "stop what holds it, or give --port 0");
  yield await checkPort("UDP", LIVEKIT_PORTS.udp, "stop what holds it, or give --port 0");
}

function attempt(check: string, run: () => Finding): Finding {
  try {
    return run();
  } catch (error) {
    return fail(check, (error as Error).message);
  }
}

function checkState(state: string): Finding {
  let nearest = state;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  accessSync(nearest, constants.W_OK);
  return ok("state", `${state} can be written; keys in it: ${readKeys(authFilePath(state)).length}`);
}

function checkNetwork(port: number): Finding {
  const addresses = Object.values(networkInterfaces())
    .flatMap((list) => list ?? [])
    .filter(({ family, internal }) => family === "IPv4" && !internal)
    .map(({ address }) => address);
  if (addresses.length === 0)
    return warn("network", "only loopback is up, so no other machine can reach this one");
  const ports = `TCP ${port} and ${LIVEKIT_PORTS.tcp} and UDP ${LIVEKIT_PORTS.udp}`;
  return ok("network", `${addresses.join(", ")}; a firewall here must let in ${ports}`);
}

async function checkPort(protocol: "TCP" | "UDP", port: number, advice: string): Promise<Finding> {
  const socket = protocol === "TCP" ? createServer().listen(port) : createSocket("udp4").bind(port);
  try {
    await once(socket, "listening");
    return ok("port", `${protocol} ${port} is free`);
  } catch (error) {
    return warn(
      "port",
      `${protocol} ${port} cannot be taken (${causeOf(error)}): unless Reins runs now, ${advice}`,
    );
  } finally {
    socket.close();
  }
}
