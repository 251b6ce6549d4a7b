import type { MessageInitShape } from "@bufbuild/protobuf";
import { durationMs, timestampFromMs } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError } from "@connectrpc/connect";
import type { BanSchema } from "../../../protocol/gen/reins/v1/admin_pb.ts";
import { SignallingService } from "../../../protocol/gen/reins/v1/signalling_pb.ts";
import { robotIdProblem } from "../../../protocol/rpc/headers.ts";
import { type Ban, holderIdOf } from "../../shared/access/bans.ts";
import { mayReach } from "../../shared/access/reach.ts";
import type { ServiceContext } from "../../shared/service.ts";
import type { SessionStore } from "../session-store.ts";
import { adminOf, type Methods, requireReach } from "./methods.ts";

const DEFAULT_BAN_MS = 3600_000;
const MAX_BAN_MS = 30 * 24 * 3600_000;
const MAX_BANS = 5000;
const SIGNALLING_TIMEOUT_MS = 3000;

export function banMethods(
  { bans, audit, directory, peers }: ServiceContext,
  sessions: SessionStore,
): Methods<"listMembers" | "createBan" | "listBans" | "liftBan"> {
  return {
    async listMembers(_request, call) {
      const caller = { session: adminOf(call).admin, robot: "" };
      const answers = await Promise.allSettled(
        (await directory.candidates("signalling", "")).map((address) =>
          peers
            .client(SignallingService, caller, address)
            .listAdmitted({}, { timeoutMs: SIGNALLING_TIMEOUT_MS }),
        ),
      );
      return {
        members: answers
          .flatMap((answer) => (answer.status === "fulfilled" ? answer.value.members : []))
          .sort((a, b) => a.robot.localeCompare(b.robot)),
        incomplete: answers.length === 0 || answers.some(({ status }) => status === "rejected"),
      };
    },

    async createBan({ robot, sessionId, duration }, call) {
      const { admin, author } = adminOf(call);
      const forMs = duration ? durationMs(duration) : DEFAULT_BAN_MS;
      const problem =
        robotIdProblem(robot) ??
        (!(forMs > 0 && forMs <= MAX_BAN_MS) && "a ban lasts over 0 and at most 30 days");
      if (problem) throw new ConnectError(problem, Code.InvalidArgument);
      requireReach(admin, robot);
      const session = await sessions.find(sessionId);
      if (!session || !mayReach(session, robot))
        throw new ConnectError("there is no such session among those that reach this robot", Code.NotFound);
      if ((await bans.list()).length >= MAX_BANS)
        throw new ConnectError(`the hub has ${MAX_BANS} bans already: lift some`, Code.ResourceExhausted);
      // An admin who shares the session's key must not be shut out with it.
      const subject = holderIdOf(session) === holderIdOf(admin) ? session.id : holderIdOf(session);
      const { name } = session;
      const ban = await bans.add(subject, { robot, name, by: admin.name, expiresMs: Date.now() + forMs });
      audit("ban", {
        robot,
        name,
        session: session.id,
        until: new Date(ban.expiresMs).toISOString(),
        ...author,
      });
      return { ban: banMessage(ban) };
    },

    async listBans(_request, call) {
      const { admin } = adminOf(call);
      const visible = (await bans.list()).filter(({ robot }) => mayReach(admin, robot));
      return { bans: visible.sort((a, b) => b.expiresMs - a.expiresMs).map(banMessage) };
    },

    async liftBan({ id }, call) {
      const { admin, author } = adminOf(call);
      const ban = (await bans.list()).find((ban) => ban.id === id && mayReach(admin, ban.robot));
      if (!ban) throw new ConnectError("there is no such ban on the caller's robots", Code.NotFound);
      await bans.lift(id);
      audit("ban_lift", { robot: ban.robot, name: ban.name, ...author });
      return {};
    },
  };
}

function banMessage({ expiresMs, ...ban }: Ban): MessageInitShape<typeof BanSchema> {
  return { ...ban, expireTime: timestampFromMs(expiresMs) };
}
