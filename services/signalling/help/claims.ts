/** What an operator may do to a request. It does no I/O. */
import { fromJsonString, toJsonString } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { Role } from "../../../protocol/gen/reins/v1/permit_pb.ts";
import { type Session, SessionSchema } from "../../../protocol/gen/reins/v1/session_pb.ts";
import { typedError } from "../../../protocol/rpc/error-reason.ts";
import { isOpen, type Operator, type RecordDraft, type StoredRequest } from "./record.ts";

/** Each of these may be repeated by the same session, as after an answer that was lost. */
export function claim(draft: RecordDraft, id: string, session: Session): StoredRequest {
  const request = requireOpen(find(draft, id));
  if (request.state === "waiting")
    return draft.claim(request, { ...operatorOf(session), session: toJsonString(SessionSchema, session) });
  if (isOwn(request, session)) return request;
  throw claimedByAnother(request);
}

export function release(draft: RecordDraft, id: string, session: Session): StoredRequest {
  const request = requireOpen(find(draft, id));
  return request.state === "waiting" ? request : draft.release(requireControl(request, session));
}

export function resolve(draft: RecordDraft, id: string, session: Session, note: string): StoredRequest {
  const request = find(draft, id);
  if (request.state === "resolved" && isOwn(request, session)) return request;
  return draft.resolve(requireControl(requireOpen(request), session), operatorOf(session), note);
}

/** The session that made a claim. */
export function claimantOf({ session }: Operator): Session | undefined {
  return session ? fromJsonString(SessionSchema, session, { ignoreUnknownFields: true }) : undefined;
}

function find({ record }: RecordDraft, id: string): StoredRequest {
  const request = record.requests.find((each) => each.id === id);
  if (!request) throw new ConnectError("that robot has no help request with that id", Code.NotFound);
  return request;
}

function requireOpen(request: StoredRequest): StoredRequest {
  if (isOpen(request)) return request;
  const how = request.operator ? `${request.operator.name} has resolved it` : "it was withdrawn";
  throw typedError(`the request is closed: ${how}`, Code.FailedPrecondition, { reason: "help_closed" });
}

/** An admin may act on anyone's claim. */
function requireControl(request: StoredRequest, session: Session): StoredRequest {
  if (request.state === "waiting" || isOwn(request, session) || session.role === Role.ADMIN) return request;
  throw claimedByAnother(request);
}

function claimedByAnother({ operator }: StoredRequest): ConnectError {
  return typedError(`${operator?.name} has claimed this request`, Code.FailedPrecondition, {
    reason: "help_claimed",
    subject: operator?.name,
  });
}

function isOwn({ operator }: StoredRequest, { id }: Session): boolean {
  return operator?.sessionId === id;
}

function operatorOf({ id, name }: Session): Operator {
  return { name, sessionId: id };
}
