import { reasonOf } from "../../../protocol/rpc/reason.ts";
import { aborted, after, within } from "../../../util/async/lifetime.ts";
import { follow } from "../../../util/async/value.ts";
import { monotonicMs } from "../../../util/clock.ts";
import type { CameraOptions, Robot } from "../../index.ts";
import type { ChannelSettings } from "../adapter.ts";
import { captureTimer } from "../messages/capture-times.ts";
import { pictureReader } from "../messages/pictures.ts";
import { isPlaced } from "../messages/standard.ts";
import { followGeometry } from "./camera-geometry.ts";
import type { MessageType } from "./message-type.ts";
import { isHidden } from "./names.ts";
import type { Graph, Relay } from "./relay.ts";
import { addSceneChannel, SCENE_TYPES } from "./scene.ts";
import { type Offer, offerOf, riskOfLoss, subscribe, whySilent } from "./subscribe.ts";
import type { Tf } from "./tf.ts";
import { addPlacedChannel, addPlainChannel } from "./topic-channels.ts";

/** How many messages may wait in ROS for the helper. */
const DEPTH = { latest: 2, reliable: 1000, video: 5 };
/** Each of these replaces the one before, and may be large. */
const SNAPSHOTS = /\/(PointCloud2|OccupancyGrid|LaserScan)$/;
/** Discovery is over by then. */
const MISSING_AFTER_MS = 10_000;

/** Topics, as the robot's cameras and channels. */
export class Incoming {
  readonly #relay: Relay;
  readonly #tf: Tf;
  readonly #signal: AbortSignal;
  /** A pattern leaves these alone, so that it is no way round another entry's scope. */
  readonly #taken = new Set<string>();

  constructor(relay: Relay, tf: Tf, signal: AbortSignal) {
    this.#relay = relay;
    this.#tf = tf;
    this.#signal = signal;
  }

  camera(robot: Robot, name: string, topic: string, options: CameraOptions): void {
    this.#expect(topic);
    let warned = false;
    robot.addCamera(name, {
      ...options,
      source: async (camera, watched) => {
        const life = within(watched, this.#signal);
        let problem: Error | undefined;
        const reader = ({ name: type, decode }: MessageType) => {
          const pictureOf = pictureReader(type);
          if (!pictureOf) {
            problem = new Error(`${topic} carries ${type}, which is no image`);
            life.abort();
          }
          const raw = type.endsWith("/Image");
          // H.264 needs every packet, but a long queue would only hold pictures that are too old to drive by.
          const depth = raw ? DEPTH.latest : DEPTH.video;
          const timer = captureTimer();
          const take = (data: Buffer, simulatedMs?: number): void => {
            if (!pictureOf) return;
            const message = decode(data);
            const arrival = { monotonicMs: monotonicMs(), wallMs: Date.now(), simulatedMs };
            camera.send(pictureOf(message), timer(message, arrival));
          };
          return { depth, take, borrows: raw };
        };
        subscribe(this.#relay, { topic, timed: true, reader }, life.signal);
        if (!options.geometry) followGeometry(this.#relay, this.#tf, topic, camera, life.signal);
        let explained: string | undefined;
        follow(this.#relay.graph, life.signal, (graph) => {
          const reason = whySilent(graph, topic);
          if (reason !== explained) camera.explain(reason ?? "");
          explained = reason;
          const risk = warned ? undefined : riskOfLoss(graph, topic);
          if (risk) this.#relay.log.warn(risk);
          warned ||= risk !== undefined;
        });
        await aborted(life.signal);
        if (problem) throw problem;
      },
    });
  }

  /** The channel is declared once its type is known, and again if that or the publishers' durability changes. */
  channel(robot: Robot, name: string, topic: string, settings: ChannelSettings): void {
    const { type: given, encoding, ...options } = settings;
    const relay = this.#relay;
    this.#expect(topic);
    if (encoding && Object.hasOwn(SCENE_TYPES, encoding))
      return addSceneChannel({ relay, tf: this.#tf, signal: this.#signal }, robot, name, topic, settings);
    const offer = offerOf(topic, given);
    relay.watch(topic, this.#signal);
    const pick: typeof offer = (graph) => {
      const found = offer(graph);
      return found && { ...found, reliable: true };
    };
    let failure: string | undefined;
    const explain = (): void =>
      robot.explainChannel(name, failure ?? whySilent(relay.graph.get(), topic, given));
    follow(relay.graph, this.#signal, explain);
    const declare = async (found: Offer, life: AbortSignal): Promise<void> => {
      const type = await relay.type(found.type);
      if (life.aborted) return;
      if (!encoding && pictureReader(type.name)) {
        throw new Error(`${topic} carries images: list it under cameras`);
      }
      const delivery =
        options.delivery ?? (SNAPSHOTS.test(type.name) && !options.paced ? "latest" : undefined);
      const resendOnSubscribe = options.resendOnSubscribe ?? (found.durable || undefined);
      const depth = delivery === "latest" || delivery === "lossy" ? DEPTH.latest : DEPTH.reliable;
      const channel = {
        robot,
        name,
        topic,
        type,
        depth,
        options: { ...options, delivery, resendOnSubscribe },
      };
      if (encoding && isPlaced(encoding)) addPlacedChannel(relay, this.#tf, channel, encoding, life);
      else addPlainChannel(relay, this.#tf, channel, encoding, life);
    };
    relay.whenever(`channel "${name}"`, this.#signal, pick, async (found, life) => {
      failure = undefined;
      try {
        await declare(found, life);
      } catch (error) {
        if (!life.aborted) failure = reasonOf(error);
        throw error;
      } finally {
        explain();
      }
    });
  }

  /** Each topic that matches, now or later, becomes a channel or a camera under its own name. */
  pattern(robot: Robot, pattern: string, settings: ChannelSettings): void {
    const matching = new RegExp(`^${pattern.replaceAll("*", ".*")}$`);
    const look = (graph: Graph | undefined): void => {
      for (const [topic, [type = ""]] of Object.entries(graph?.topics ?? {})) {
        if (this.#taken.has(topic) || isHidden(topic) || !matching.test(topic)) continue;
        if (settings.type && type !== settings.type) continue;
        this.#taken.add(topic);
        try {
          if (!pictureReader(type)) this.channel(robot, topic, topic, settings);
          else if (settings.requiredScope)
            throw new Error("it carries images, and a camera cannot have a required scope");
          else this.camera(robot, topic, topic, {});
        } catch (error) {
          this.#relay.log.warn(`${topic} is left out: ${(error as Error).message}`);
        }
      }
    };
    // The entries that name a topic come first, wherever they stand in the file.
    queueMicrotask(() => follow(this.#relay.graph, this.#signal, look));
  }

  #expect(topic: string): void {
    this.#taken.add(topic);
    after(MISSING_AFTER_MS, this.#signal, () => {
      if (!this.#relay.graph.get()?.topics[topic]) this.#relay.log.warn(`nothing publishes ${topic} yet`);
    });
  }
}
