import { MAX_CHANNEL_BYTES } from "../adapters/lcm/packets.ts";
import { ros2NameProblem } from "../adapters/ros2/names.ts";
import { suggest } from "./problems.ts";

/** The ends that each kind of address can serve. A camera's may also be anything that ffmpeg reads. */
const USES = {
  ros2: ["camera", "channel", "drive", "signal"],
  lcm: ["camera", "channel", "drive", "signal"],
  socket: ["camera", "channel", "drive", "signal"],
  jsonrpc: ["drive"],
} as const;

export type Scheme = keyof typeof USES;
export type Use = (typeof USES)["ros2"][number];

export interface Address {
  /** Undefined for a device, a file or a URL. */
  scheme: Scheme | undefined;
  target: string;
}

const SCHEMES = Object.keys(USES) as Scheme[];

export function parseAddress(text: string): Address {
  const scheme = SCHEMES.find((name) => text.toLowerCase().startsWith(`${name}:`));
  if (text.toLowerCase() === "socket") return { scheme: "socket", target: "" };
  return { scheme, target: scheme ? text.slice(scheme.length + 1).trim() : text };
}

export function addressProblem(text: string, use: Use): string | undefined {
  const { scheme, target } = parseAddress(text);
  const fitting = SCHEMES.filter((name) => (USES[name] as readonly Use[]).includes(use));
  const forms = fitting.map((name) => (name === "socket" ? name : `${name}:`));
  if (!scheme) {
    const prefix = /^\w+:(?!\/\/)/.exec(text)?.[0];
    if (use === "camera" && !prefix) return undefined;
    // The rest may hold a password.
    return `this is no address that Reins knows. ${suggest(prefix ?? text, forms)}`;
  }
  if (!fitting.includes(scheme)) return `${scheme} serves only drive.to. Choose from ${forms.join(", ")}`;
  if (scheme === "socket")
    return target ? 'write "socket" alone: the program names it by its key' : undefined;
  if (!target) return `a name must follow "${scheme}:"`;
  if (scheme === "lcm" && Buffer.byteLength(target) > MAX_CHANNEL_BYTES)
    return `an LCM channel's name has at most ${MAX_CHANNEL_BYTES} bytes`;
  return scheme === "ros2" ? ros2NameProblem(target) : undefined;
}
