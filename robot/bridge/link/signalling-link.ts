import type { MessageInitShape } from "@bufbuild/protobuf";
import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError, createClient } from "@connectrpc/connect";
import { randomSecret } from "../../../protocol/access/secrets.ts";
import {
  type CheckPinRequest,
  type CheckPinResponseSchema,
  SignallingService,
  type SignallingServiceLinkRequestSchema,
  type SignallingServiceLinkResponse,
} from "../../../protocol/gen/reins/v1/signalling_pb.ts";
import { type CallStream, callBidiStream } from "../../../protocol/rpc/call-stream.ts";
import { typedReasonOf } from "../../../protocol/rpc/error-reason.ts";
import { tlsProblem } from "../../../protocol/rpc/hub-route.ts";
import { reasonOf } from "../../../protocol/rpc/reason.ts";
import { isFinal } from "../../../protocol/rpc/redial.ts";
import { after, onAbort } from "../../../util/async/lifetime.ts";
import { retry } from "../../../util/async/retry.ts";
import { follow } from "../../../util/async/value.ts";
import { VERSION } from "../../../util/package.ts";
import type { BridgeContext } from "../context.ts";
import { type Consent, Guests } from "./guests.ts";
import { Heartbeats, type OwnStatus } from "./heartbeat.ts";
import type { Demand, Hub } from "./hub.ts";

const TRIES_AT_START = 4;
/** After signalling returns, viewers get this long to find it again before the robot forgets them. */
const GRACE_MS = 3000;
const NO_DEMAND: Demand = { cameras: [], smallCameras: [], viewers: [] };

type LinkStream = CallStream<MessageInitShape<typeof SignallingServiceLinkRequestSchema>>;

export interface SignallingOptions {
  takesPin: boolean;
  /** Keep trying a hub that has never answered. */
  patient: boolean;
  consent: Consent | undefined;
  readStatus(): OwnStatus;
}

/** The robot's presence on one hub: it registers, answers for sessions and PINs, and learns what is watched. */
export class SignallingLink {
  readonly #context: BridgeContext;
  readonly #hub: Hub;
  readonly #options: SignallingOptions;
  readonly #instance = randomSecret(12);
  readonly #guests: Guests;
  #stream: LinkStream | undefined;

  constructor(context: BridgeContext, hub: Hub, options: SignallingOptions) {
    this.#context = context;
    this.#hub = hub;
    this.#options = options;
    this.#guests = new Guests(
      context.pin.id,
      options.consent,
      (value) => this.#stream?.send({ message: { case: "verdict", value } }),
      hub.signal,
    );
    follow(this.#guests.present, hub.signal, hub.sessions.set);
    follow(hub.links, hub.signal, () => this.#forgetIfCutOff());
    onAbort(hub.signal, () => {
      hub.sessions.set(new Map());
      hub.demand.set(NO_DEMAND);
    });
  }

  /** Resolves when the bridge closes, and rejects when it gives up on this hub. */
  async run(): Promise<void> {
    const { signal, log, url, sfuUrl, registration, transport } = this.#hub;
    let reached = false;
    let logged = "";
    let tries = 0;
    let wasUp = false;
    let advice: Promise<string | undefined> | undefined;
    const diagnose = async (error: unknown): Promise<string | undefined> =>
      typedReasonOf(error)?.reason === "hub_unreachable" ? tlsProblem(sfuUrl, signal) : undefined;
    const onEnd = (
      failure: unknown = new ConnectError("the hub closed the link", Code.Unavailable),
    ): void => {
      const error = ConnectError.from(failure);
      tries++;
      wasUp = this.#stream !== undefined;
      this.#stream = undefined;
      reached ||= wasUp;
      if (wasUp) advice = undefined;
      this.#forgetIfCutOff();

      const reason = reasonOf(error);
      // Any edit to a key cuts its calls, so only a new call tells whether the key still works.
      if (!wasUp && (error.code === Code.Unauthenticated || error.code === Code.PermissionDenied)) {
        throw new Error(`auth_failed: ${url} does not take this robot's key: ${reason}`);
      }
      if (error.code === Code.AlreadyExists) registration.set(undefined);
      const hopeless = isFinal(error) || error.code === Code.AlreadyExists || tries >= TRIES_AT_START;
      if (hopeless && !reached && !this.#options.patient) {
        throw new Error(`gave up on the hub at ${url} (--wait keeps trying): ${reason}`);
      }
      if (wasUp || reason !== logged) log.warn(`no link to the hub, trying again: ${reason}`);
      if (!wasUp && reason !== logged) {
        advice = diagnose(error);
        void advice.then((problem) => problem && log.warn(problem));
      }
      logged = reason;
    };
    const { link } = createClient(SignallingService, transport);
    const delayMs = (): number => this.#hub.retryDelayMs(wasUp);
    await retry({ signal, delayMs, onEnd, wakeOn: this.#hub.redialledMs }, () =>
      callBidiStream(link, { signal }, (stream) => this.#handler(stream)),
    ).catch(async (error: Error) => {
      const problem = await advice;
      throw problem ? new Error(`${error.message}: ${problem}`) : error;
    });
  }

  #handler(stream: LinkStream): (response: SignallingServiceLinkResponse) => void {
    const { manifest, health, driveState, pin, help } = this.#context;
    const { demand, registration, log } = this.#hub;
    const register = {
      instance: this.#instance,
      manifest: manifest.get(),
      takesPin: this.#options.takesPin,
      pinId: pin.id.get(),
    };
    stream.send({ message: { case: "register", value: register } });
    onAbort(
      stream.signal,
      manifest.subscribe((value) => stream.send({ message: { case: "manifest", value } })),
    );
    onAbort(
      stream.signal,
      pin.id.subscribe((value) => stream.send({ message: { case: "pinId", value } })),
    );
    follow(driveState, stream.signal, (value) => value && stream.send({ message: { case: "drive", value } }));
    follow(health, stream.signal, (value) => value && stream.send({ message: { case: "health", value } }));
    follow(help.summary, stream.signal, (asks) => {
      if (asks.length > 0) stream.send({ message: { case: "help", value: { asks } } });
    });
    const receiveHelp = help.receiverFor(this.#hub);
    const heartbeats = new Heartbeats({
      readStatus: this.#options.readStatus,
      links: this.#hub.links,
      now: this.#context.now,
      send: (value) => stream.send({ message: { case: "heartbeat", value } }),
    });

    const arrived = new Set<string>();
    let carried = demand.get();
    let current = NO_DEMAND;
    const showDemand = (): void =>
      demand.set({
        cameras: [...new Set([...carried.cameras, ...current.cameras])],
        smallCameras: [...new Set([...carried.smallCameras, ...current.smallCameras])],
        viewers: [...new Set([...carried.viewers, ...current.viewers])],
      });

    return ({ message, sessionLeftMs }) => {
      switch (message.case) {
        case "registered": {
          const { registration: token, rtc, version } = message.value;
          this.#stream = stream;
          log.info("registered");
          if (version !== VERSION)
            log.warn({ bridge: VERSION, hub: version }, "the hub's version is not the bridge's");
          registration.set({ token, rtc });
          heartbeats.start(stream.signal);
          return after(GRACE_MS, stream.signal, () => {
            carried = NO_DEMAND;
            showDemand();
            this.#guests.keepOnly(arrived);
          });
        }
        case "probe":
          return heartbeats.send();
        case "echoMs":
          return heartbeats.receiveEcho(message.value);
        case "help":
          return receiveHelp(message.value.requests);
        case "arrived":
          arrived.add(message.value.id);
          return void this.#guests.arrive(message.value, sessionLeftMs);
        case "left":
          arrived.delete(message.value);
          return this.#guests.leave(message.value);
        case "demand":
          current = message.value;
          return showDemand();
        case "pin": {
          const { id, check } = message.value;
          return void this.#checkPin(check).then((result) =>
            stream.send({ message: { case: "pin", value: { id, result } } }),
          );
        }
      }
    };
  }

  async #checkPin(
    check: CheckPinRequest | undefined,
  ): Promise<MessageInitShape<typeof CheckPinResponseSchema>> {
    if (!check || !this.#options.takesPin) return {};
    try {
      const { id, attemptsRemaining, waitMs } = await this.#context.pin.check(check.pin, check.source);
      const retryAfter = waitMs > 0 ? durationFromMs(Math.ceil(waitMs / 1000) * 1000) : undefined;
      return { pinId: id, attemptsRemaining, retryAfter, ownHub: this.#hub.own };
    } catch (error) {
      this.#hub.log.error(`no PIN is taken while guesses cannot be counted: ${reasonOf(error)}`);
      return { notChecked: true };
    }
  }

  /** With every link down, nobody is watching. */
  #forgetIfCutOff(): void {
    if (this.#stream || Object.values(this.#hub.links.get()).includes(true)) return;
    this.#guests.keepOnly(new Set());
    this.#hub.demand.set(NO_DEMAND);
  }
}
