/**
 * Ties a robot's LiveKit ticket to the key that asked for it. The tie is a participant attribute, since LiveKit keeps
 * those when it refreshes a ticket. A participant can rewrite its attributes, so the tie is signed.
 */
import { createHmac } from "node:crypto";
import { sameSecret } from "../../../protocol/access/secrets.ts";
import type { Session } from "../../../protocol/gen/reins/v1/session_pb.ts";
import { sessionIdOf } from "../../../protocol/sfu/identity.ts";
import type { ServiceContext } from "../service.ts";
import { hasExpired } from "./auth-file.ts";

const ATTRIBUTE = "reins.key";

type Context = Pick<ServiceContext, "secrets" | "keyring">;
type Attributes = Record<string, string>;

function signed({ secrets }: Context, robot: string, identity: string, keyId: string): string {
  const hmac = createHmac("sha256", secrets.token).update(
    JSON.stringify([ATTRIBUTE, robot, identity, keyId]),
  );
  return `${keyId}.${hmac.digest("base64url")}`;
}

/** The farm and a robot's own bridge have no key, so their tickets are tied to none. */
export function keyAttributes(
  context: Context,
  robot: string,
  identity: string,
  session?: Session,
): Attributes {
  const keyId = session?.origin.case === "keyId" ? session.origin.value : "";
  return { [ATTRIBUTE]: signed(context, robot, identity, keyId) };
}

/** Whether a robot's participant has lost its key. A viewer's ticket depends on its Join call instead. */
export function hasLostKey(
  context: Context,
  robot: string,
  identity: string,
  attributes: Attributes = {},
): boolean {
  if (sessionIdOf(identity)) return false;
  const tie = attributes[ATTRIBUTE] ?? "";
  const [keyId = ""] = tie.split(".");
  if (!sameSecret(tie, signed(context, robot, identity, keyId))) return true;
  if (keyId === "") return false;
  const key = context.keyring.keyOf({ origin: { case: "keyId", value: keyId } });
  return !key || hasExpired(key);
}
