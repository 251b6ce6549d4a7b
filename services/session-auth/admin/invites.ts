import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError } from "@connectrpc/connect";
import { type KeyChange, type KeyEntry, makeKey } from "../../shared/access/auth-file.ts";
import { Invites, inviteCode, joinCommand, keysReplacedFor } from "../../shared/access/invites.ts";
import { mayReach } from "../../shared/access/reach.ts";
import { callerOf } from "../../shared/caller.ts";
import type { ServiceContext } from "../../shared/service.ts";
import type { KeyEditor } from "./key-editor.ts";
import { checkGrant, checkRoom } from "./keys.ts";
import { adminOf, checkArgument, type Methods, requireReach } from "./methods.ts";

const MAX_INVITES = 1000;

export function inviteMethods(
  context: ServiceContext,
  keys: KeyEditor,
): Methods<"listInvites" | "createInvite" | "cancelInvite" | "redeemInvite"> {
  const { stateDir, keyring, audit } = context;
  const invites = new Invites(stateDir, context.sharedStore);
  return {
    async listInvites(_request, call) {
      const { admin } = adminOf(call);
      const visible = (await invites.list()).filter(({ robot }) => mayReach(admin, robot));
      return {
        invites: visible
          .sort((a, b) => b.expiresMs - a.expiresMs)
          .map(({ robot, by, expiresMs }) => ({ robot, by, expireTime: timestampFromMs(expiresMs) })),
      };
    },

    async createInvite({ robot, url: given }, call) {
      const { admin, author } = adminOf(call);
      await keyring.catchUp();
      checkGrant(admin, keyring.keyOf(admin)?.expires, { role: "robot", robots: [robot] });
      const present = await keys.list();
      const replacesKey = checkArgument(() => keysReplacedFor(robot, present)).length > 0;
      if (!replacesKey) checkRoom(present);
      const url = hubUrl(given || context.urlForRobots());
      if ((await invites.list()).length >= MAX_INVITES)
        throw new ConnectError(`${MAX_INVITES} invites are unused already`, Code.ResourceExhausted);
      const { secret, expiresMs } = await invites.create(robot, admin.name);
      audit("invite", { robot, ...author });
      const command = joinCommand(url, inviteCode(stateDir, url, secret));
      return { command, replacesKey, expireTime: timestampFromMs(expiresMs) };
    },

    async cancelInvite({ robot }, call) {
      const { admin, author } = adminOf(call);
      requireReach(admin, robot);
      if (!(await invites.cancel(robot)))
        throw new ConnectError("that robot has no unused invite", Code.NotFound);
      audit("invite_cancel", { robot, ...author });
      return {};
    },

    async redeemInvite({ secret }, call) {
      const { source } = callerOf(call);
      const invite = await invites.redeem(secret);
      audit("join", { joined: invite !== undefined, robot: invite?.robot, source });
      if (!invite)
        throw new ConnectError(
          'the invite is wrong, used or expired: run "reins invite" again',
          Code.NotFound,
        );
      const { robot, by = "reins invite" } = invite;
      const { secret: key, entry } = makeKey({ name: robot, role: "robot" });
      const replace = (present: KeyEntry[]): KeyChange => ({
        add: entry,
        remove: checkArgument(() => keysReplacedFor(robot, present)),
      });
      const author = { by, source };
      await (invite.inStateFolder ? keys.changeFile(author, replace) : keys.change(author, replace));
      return { robot, key };
    },
  };
}

function hubUrl(text: string | undefined): string {
  const url = URL.parse(text ?? "");
  if ((url?.protocol === "https:" || url?.protocol === "http:") && url.hostname !== "localhost")
    return url.href.replace(/\/$/, "");
  throw new ConnectError(
    "give the address at which the robot reaches this hub, such as https://192.168.1.20:7780",
    Code.InvalidArgument,
  );
}
