import { Code, ConnectError } from "@connectrpc/connect";
import type {
  SignallingServiceLinkRequest_Register as Register,
  Robot,
} from "../../protocol/gen/reins/v1/signalling_pb.ts";
import { onAbort } from "../../util/async/lifetime.ts";
import { VERSION } from "../../util/package.ts";
import { robotOffline } from "../shared/robot-links.ts";
import type { ServiceContext } from "../shared/service.ts";
import { recordLastSeen } from "./last-seen.ts";
import { hasPin, type Listing, Listings } from "./listings.ts";
import { type LinkStream, Presence } from "./presence.ts";

const LIST_WAIT_MS = 2000;

/** Which robots are online, and who gets an id when two claim it. */
export class OnlineRobots {
  readonly #context: ServiceContext;
  readonly #local = new Map<string, Presence>();
  readonly #listings: Listings;

  constructor(context: ServiceContext) {
    this.#context = context;
    this.#listings = new Listings(context.store);
  }

  find(robot: string): Presence | undefined {
    return this.#local.get(robot);
  }

  /** The robots whose links this replica holds. */
  here(): Presence[] {
    return [...this.#local.values()];
  }

  get(robot: string): Presence {
    const presence = this.find(robot);
    if (!presence) throw robotOffline(robot);
    return presence;
  }

  /** With `pinId`, only those that still have that PIN. While the store is down, this replica's robots alone. */
  async list(pinId?: string): Promise<Robot[]> {
    const { listings, complete } = await this.listings(LIST_WAIT_MS);
    return [...listings]
      .filter(([id, listing]) => (complete || this.#local.has(id)) && hasPin(pinId, listing.pinId))
      .map(([, { summary }]) => summary)
      .sort((a, b) => a.id.localeCompare(b.id));
  }

  /** Every replica's robots. If the store does not answer in time, other replicas' are as last read. */
  async listings(waitMs: number): Promise<{ listings: Map<string, Listing>; complete: boolean }> {
    const complete = await this.#listings.refresh((robot) => this.#local.has(robot), waitMs);
    const listings = this.#listings.remote();
    for (const [id, { summary, pinId, silent }] of this.#local)
      listings.set(id, { summary: summary.get(), pinId: pinId.get(), silent: silent.get() });
    return { listings, complete };
  }

  async register(robot: string, register: Register, stream: LinkStream): Promise<Presence> {
    const { tokens, directory, knownRobots, log, livekitUrl } = this.#context;
    const { instance } = register;
    if (!/^[\w-]{1,64}$/.test(instance)) {
      throw new ConnectError("an instance is up to 64 letters, digits, _ and -", Code.InvalidArgument);
    }
    const registration = await tokens.signRegistration({ robot, instance, issuedMs: Date.now() });
    for (let holder = this.#local.get(robot); holder; holder = this.#local.get(robot)) {
      if (holder.instance !== instance && (await holder.probe())) {
        throw new ConnectError(
          `another bridge is online as "${robot}": give this one its own id`,
          Code.AlreadyExists,
        );
      }
      holder.drop("has registered again");
    }
    stream.signal.throwIfAborted();

    stream.send({
      message: { case: "registered", value: { registration, version: VERSION, rtc: Boolean(livekitUrl) } },
    });
    const presence = new Presence(robot, register, stream);
    this.#local.set(robot, presence);
    directory.hold("signalling", robot, stream.signal);
    recordLastSeen(knownRobots, presence);
    this.#listings.publish(presence);
    const { version } = presence.manifest.get();
    log.info({ robot }, "robot online");
    if (version !== VERSION)
      log.warn({ robot, bridge: version, hub: VERSION }, "the bridge's version is not the hub's");
    onAbort(stream.signal, () => {
      this.#local.delete(robot);
      log.info({ robot }, "robot offline");
    });
    return presence;
  }
}
