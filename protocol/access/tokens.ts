import { createSecretKey, type KeyObject } from "node:crypto";
import { fromJson, type JsonValue, toJson } from "@bufbuild/protobuf";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { type JWTPayload, jwtVerify, SignJWT } from "jose";
import { type Session, SessionSchema } from "../gen/reins/v1/session_pb.ts";

/** Signalling's signed statement that one run of a bridge holds a robot's id. */
export interface Registration {
  robot: string;
  instance: string;
  /** Wall-clock milliseconds: of two registrations for one robot, the later one counts. */
  issuedMs: number;
}

export function isExpired(session: Session): boolean {
  return session.expireTime !== undefined && timestampMs(session.expireTime) <= Date.now();
}

/** Signs what the hub hands out, and reads it back. A token that is not ours reads as undefined. */
export class Tokens {
  readonly #key: KeyObject;

  constructor(secret: string) {
    this.#key = createSecretKey(secret, "utf8");
  }

  signSession(session: Session): Promise<string> {
    // A hub without single sign-on would not check such a session's groups or speed, so it must not take the token.
    const audience = session.origin.case === "userId" ? "user-session" : "session";
    return this.#sign(audience, { session: toJson(SessionSchema, session) });
  }

  /** Whether the session has expired or been ended is for the caller to check. */
  async readSession(token: string): Promise<Session | undefined> {
    const claims = await this.#read(["session", "user-session"], token);
    return claims && fromJson(SessionSchema, claims.session as JsonValue, { ignoreUnknownFields: true });
  }

  signRegistration(registration: Registration): Promise<string> {
    return this.#sign("registration", { registration });
  }

  async readRegistration(token: string): Promise<Registration | undefined> {
    return (await this.#read("registration", token))?.registration as Registration | undefined;
  }

  #sign(audience: string, claims: JWTPayload): Promise<string> {
    return new SignJWT(claims).setProtectedHeader({ alg: "HS256" }).setAudience(audience).sign(this.#key);
  }

  #read(audience: string | string[], token: string): Promise<JWTPayload | undefined> {
    return jwtVerify(token, this.#key, { audience, algorithms: ["HS256"] }).then(
      ({ payload }) => payload,
      () => undefined,
    );
  }
}
