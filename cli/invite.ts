/** The two ends of an invite. Its code holds a secret for the hub, and the fingerprint by which the robot knows the hub. */
import { accessSync, constants, mkdirSync } from "node:fs";
import { createClient } from "@connectrpc/connect";
import { AuthService } from "../protocol/gen/reins/v1/auth_pb.ts";
import { robotIdProblem } from "../protocol/rpc/headers.ts";
import { hubTransport } from "../protocol/rpc/hub-transport.ts";
import { pinnedDialer, presentedAuthority } from "../protocol/rpc/pinned-hub.ts";
import { authFilePath, readKeys } from "../services/shared/access/auth-file.ts";
import {
  fingerprintOf,
  INVITE_MINUTES,
  Invites,
  inviteCode,
  joinCommand,
  keysReplacedFor,
} from "../services/shared/access/invites.ts";
import { urlForRobots } from "./addresses.ts";
import { causeOf } from "./doctor/finding.ts";
import { saveJoinedHub } from "./joined-hub.ts";

const TIMEOUT_MS = 10_000;

export interface InviteCode {
  secret: string;
  /** Of the hub's own authority. A hub on plain HTTP has none. */
  fingerprint?: string;
}

export async function invite(
  state: string,
  robot: string,
  publicUrl?: string,
): Promise<{ url: string; code: string; command: string; notes: string[] }> {
  const replacesKey = keysReplacedFor(robot, readKeys(authFilePath(state))).length > 0;
  const recorded = urlForRobots(state);
  if (!recorded)
    throw new Error(`no hub has run with the state folder ${state}: start it first, or name its --state`);
  const url = publicUrl ?? recorded;
  if (new URL(url).hostname === "localhost")
    throw new Error("a robot cannot dial this hub as localhost: add --public-url https://ADDRESS:PORT");
  const { secret } = await new Invites(state).create(robot);
  const notes = [
    `Run this on the robot within ${INVITE_MINUTES} minutes. It works once.`,
    ...(replacesKey ? [`It replaces the key that "${robot}" has now.`] : []),
    ...(publicUrl ? [] : ["If the robot reaches this hub at another address, put that in the line."]),
  ];
  const code = inviteCode(state, url, secret);
  return { url, code, command: joinCommand(url, code), notes };
}

/** Resolves with the robot's id. The secret goes only to a hub that has proved who it is. */
export async function joinHub(
  state: string,
  url: string,
  { secret, fingerprint }: InviteCode,
): Promise<string> {
  if (fingerprint && !url.startsWith("https:"))
    throw new Error("this invite is for an address that starts with https://");
  // An invite is not spent on a robot that could not keep its key.
  mkdirSync(state, { recursive: true, mode: 0o700 });
  accessSync(state, constants.W_OK);

  // Behind a proxy that ends TLS the hub's own authority is not seen, and the proxy's certificate is verified as usual.
  const presented = fingerprint ? await presentedAuthority(url).catch(() => undefined) : undefined;
  const authority = presented && fingerprintOf(presented) === fingerprint ? presented.toString() : undefined;
  const auth = createClient(
    AuthService,
    hubTransport({ url, dialer: authority ? pinnedDialer(authority) : undefined }),
  );
  const { robot, key } = await auth
    .redeemInvite({ secret }, { timeoutMs: TIMEOUT_MS })
    .catch((error: Error) => {
      const stranger =
        presented && !authority ? " (it does not show the authority that made this invite)" : "";
      throw new Error(`cannot join ${url}: ${causeOf(error.cause ?? error)}${stranger}`);
    });
  const problem = robotIdProblem(robot);
  if (problem) throw new Error(`the hub gave no usable id: ${problem}`);
  saveJoinedHub(state, robot, { url, key, authority });
  return robot;
}
