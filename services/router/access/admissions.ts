import type { Session } from "../../../protocol/gen/reins/v1/session_pb.ts";
import { type AdmitResponse, SignallingService } from "../../../protocol/gen/reins/v1/signalling_pb.ts";
import { isFinal } from "../../../protocol/rpc/redial.ts";
import { after, onAbort, unlessAborted, within } from "../../../util/async/lifetime.ts";
import type { ServiceContext } from "../../shared/service.ts";

/** A program that makes one short call after another counts as present throughout. */
const LINGER_MS = 5000;
const RETRY_MS = 500;

/** Keeps one Admit call open to signalling for each session that is busy with a robot. */
export class Admissions {
  readonly #context: ServiceContext;
  readonly #open = new Map<string, Admission>();

  constructor(context: ServiceContext) {
    this.#context = context;
  }

  /** Resolves once the robot has accepted the session. If it later ends the session, `call` is aborted. */
  async admit(session: Session, robot: string, call: AbortController): Promise<AdmitResponse> {
    const key = `${session.id} ${robot}`;
    let admission = this.#open.get(key);
    if (!admission) {
      admission = new Admission(this.#context, session, robot);
      this.#open.set(key, admission);
      onAbort(admission.life.signal, () => this.#open.delete(key));
    }
    return admission.addCall(call);
  }

  /** Ends the admissions of the sessions that the test picks, without their linger. */
  end(test: (session: Session) => unknown): void {
    for (const admission of this.#open.values()) {
      const reason = test(admission.session);
      if (reason) admission.life.abort(reason);
    }
  }
}

/**
 * Calls that are open go on while signalling or the robot's link to it is down, so that neither
 * stops a driver. A new call waits for the robot's word again.
 */
class Admission {
  readonly session: Session;
  readonly life: AbortController;
  readonly #context: ServiceContext;
  readonly #robot: string;
  #attempt: Promise<AdmitResponse> | undefined;
  #calls = 0;
  #linger: AbortController | undefined;
  #retry: AbortController | undefined;

  constructor(context: ServiceContext, session: Session, robot: string) {
    this.session = session;
    this.life = within(context.signal);
    this.#context = context;
    this.#robot = robot;
  }

  async addCall(call: AbortController): Promise<AdmitResponse> {
    this.#calls++;
    this.#linger?.abort();
    const detach = onAbort(this.life.signal, () => call.abort(this.life.signal.reason));
    onAbort(call.signal, () => {
      detach();
      if (--this.#calls > 0) return;
      this.#linger = within(this.life.signal);
      after(LINGER_MS, this.#linger.signal, () => this.life.abort());
    });
    return unlessAborted(this.#ask(), call.signal);
  }

  #ask(): Promise<AdmitResponse> {
    if (this.#attempt) return this.#attempt;
    const { promise, resolve, reject } = Promise.withResolvers<AdmitResponse>();
    const { signal } = this.life;
    const signalling = this.#context.peers.client(SignallingService, {
      session: this.session,
      robot: this.#robot,
    });
    const stay = async (): Promise<void> => {
      for await (const answer of signalling.admit({}, { signal })) resolve(answer);
    };
    stay().catch((error: unknown) => {
      reject(error);
      this.#attempt = undefined;
      if (isFinal(error)) return this.life.abort(error);
      this.#retry?.abort();
      this.#retry = within(signal);
      after(RETRY_MS, this.#retry.signal, () => void (this.#calls > 0 && this.#ask()));
    });
    // A retry in the background has no caller to hear of its failure.
    promise.catch(() => {});
    this.#attempt = promise;
    return promise;
  }
}
