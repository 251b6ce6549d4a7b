import { create } from "@bufbuild/protobuf";
import {
  Leg,
  type VideoStatus,
  VideoStatusSchema,
  type ViewerReport,
} from "../../protocol/gen/reins/v1/camera_pb.ts";
import { REPORTED_ARRIVALS } from "../../protocol/video/reports.ts";
import { onAbort } from "../../util/async/lifetime.ts";
import type { Clock } from "../../util/clock.ts";
import { Audience, type Kind } from "../rate/audience.ts";
import type { Budget, Shares } from "../rate/budget.ts";
import type { Caps } from "./picture.ts";
import type { Pipeline } from "./pipeline.ts";
import { type Carrier, Rendition } from "./rendition.ts";
import { Stamps } from "./stamps.ts";

/** One camera's renditions for one hub's viewers. Each is made only while a carrier wants it. */
export class Renditions {
  readonly audience = new Audience();
  readonly #pipeline: Pipeline;
  readonly #caps: Required<Caps>;
  readonly #now: Clock;
  readonly #running = new Map<Rendition, AbortController>();
  /** For H.264. They outlive a rendition as its track does, so that timestamps on a track never go back. */
  readonly #stamps = { main: new Stamps(), small: new Stamps() };
  /** What the driver has said of each rendition that they watch. */
  readonly #driverViews = new WeakMap<Rendition, "main" | "other">();

  constructor(pipeline: Pipeline, caps: Required<Caps>, now: Clock) {
    this.#pipeline = pipeline;
    this.#caps = caps;
    this.#now = now;
  }

  /** Gives a carrier the frames of a rendition until the signal aborts. */
  carry(kind: Kind, carrier: Carrier, signal: AbortSignal): void {
    const rendition = this.#find(kind) ?? new Rendition(kind, this.#caps, this.#stampsOf(kind));
    if (!this.#running.has(rendition)) {
      const life = new AbortController();
      this.#running.set(rendition, life);
      this.#pipeline.add(rendition, life.signal);
    }
    carrier.wantsKey = "start";
    rendition.carriers.add(carrier);
    onAbort(signal, () => {
      rendition.carriers.delete(carrier);
      if (rendition.carriers.size > 0) return;
      this.#running.get(rendition)?.abort();
      this.#running.delete(rendition);
    });
  }

  /** Takes a page's report. Returns the status to answer with, if the page asked for one or needs it. */
  hear(viewer: string, relayed: boolean, report: ViewerReport): VideoStatus | undefined {
    const [nowMs, { audience }] = [this.#now(), this];
    const { small = false, jpeg = false } = report.rendition ?? {};
    const watch = { viewer, relayed, small, jpeg };
    const arrivals = report.arrivals.slice(-REPORTED_ARRIVALS);
    if (report.tooSlow) audience.markSlow(viewer, nowMs);
    if (report.ended) audience.end(watch);
    else audience.hear(watch, arrivals.at(-1)?.timestamp, nowMs);
    const rendition = this.#find(watch);
    const answer = {
      rendition: report.rendition,
      useSmall: audience.mustUseSmall(watch, nowMs),
      stamp: this.#stampsOf(watch)?.check(arrivals.map(({ timestamp }) => timestamp)),
    };
    if (!rendition) return report.wantsStatus ? create(VideoStatusSchema, answer) : undefined;
    const led = rendition.lead === viewer;
    this.#follow(rendition, nowMs);
    if (report.ended) return undefined;
    const leads = rendition.lead === viewer;
    const leg = rendition.narrowLeg();
    if (leads) {
      rendition.control?.hear(arrivals, nowMs);
      audience.measured(watch, leg === Leg.VIEWER ? (rendition.control?.bitrate ?? 0) : Infinity, nowMs);
      this.#driverViews.set(rendition, report.mainView ? "main" : "other");
    }
    if (report.wantsKeyframe && leads) rendition.requestKeyframe();
    else if (report.wantsKeyframe) for (const carrier of rendition.carriers) carrier.wantsKey ??= "viewer";
    if (!report.wantsStatus && led === leads) return undefined;
    return create(VideoStatusSchema, {
      ...answer,
      leads,
      bitrate: Math.round(rendition.sent.perSecondAt(nowMs)),
      narrowLeg: leg === Leg.VIEWER && !leads ? Leg.OTHER_VIEWER : leg,
    });
  }

  /** The verdict on the last of some timestamps that were received on the main track. */
  checkMain(received: number[]): ReturnType<Stamps["check"]> {
    return this.#stamps.main.check(received.slice(-REPORTED_ARRIVALS));
  }

  /** Applies one hub's budget to the renditions of all its cameras, and returns the shares. */
  static share(cameras: Renditions[], budget: Budget, nowMs: number): Shares {
    const all = cameras.flatMap((camera) =>
      [...camera.#running.keys()].map((rendition) => {
        camera.#follow(rendition, nowMs);
        return { rendition, drivenBy: rendition.driven && camera.#driverViews.get(rendition) === "main" };
      }),
    );
    const picture = all.find(({ drivenBy }) => drivenBy)?.rendition;
    const leg = picture?.narrowLeg();
    const rest = all.filter(
      ({ rendition, drivenBy }) =>
        !drivenBy && (leg === Leg.ROBOT || rendition.driven || rendition.limit < Infinity),
    );
    const short = leg === Leg.ROBOT || leg === Leg.VIEWER;
    const shares = budget.update(
      picture && { bitrate: picture.control?.bitrate ?? 0, short },
      rest.length,
      nowMs,
    );
    for (const each of all) each.rendition.limit = rest.includes(each) ? shares.rendition : Infinity;
    return shares;
  }

  #follow(rendition: Rendition, nowMs: number): void {
    rendition.follow(this.audience.leadOf(rendition, nowMs));
    rendition.driven = rendition.lead !== undefined && rendition.lead === this.audience.driver;
  }

  #stampsOf({ small, jpeg }: Kind): Stamps | undefined {
    return jpeg ? undefined : this.#stamps[small ? "small" : "main"];
  }

  #find({ small, jpeg }: Kind): Rendition | undefined {
    return [...this.#running.keys()].find((each) => each.small === small && each.jpeg === jpeg);
  }
}
