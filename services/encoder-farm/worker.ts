import { availableParallelism } from "node:os";
import { Code, ConnectError } from "@connectrpc/connect";
import type { EncodeRequest } from "../../protocol/gen/reins/v1/encoder_pb.ts";
import type { CallStream } from "../../protocol/rpc/call-stream.ts";
import { every, onAbort } from "../../util/async/lifetime.ts";
import type { Caller } from "../shared/caller.ts";
import type { ServiceContext } from "../shared/service.ts";
import { Job, type JobReport } from "./job.ts";
import type { Loads } from "./loads.ts";
import { PullList } from "./pull-guard.ts";

/** Decoding and encoding 720p at 30 Hz takes about half a core. */
const CAMERAS_PER_CORE = 2;
const REPORT_MS = 500;

/** The last slot is kept for a robot that has none here, so that one robot cannot take them all. */
export function hasSlotFor(robot: string, jobs: string[], capacity: number): boolean {
  return jobs.length + (jobs.includes(robot) ? 1 : 0) < capacity;
}

/** This replica's share of the farm's work. */
export class Worker {
  readonly #context: ServiceContext;
  readonly #loads: Loads;
  readonly #capacity: number;
  readonly #pullList: PullList;
  /** The robot of each job. */
  readonly #jobs: string[] = [];

  constructor(context: ServiceContext, loads: Loads) {
    this.#context = context;
    this.#loads = loads;
    this.#capacity = context.farm.cameras ?? CAMERAS_PER_CORE * availableParallelism();
    this.#pullList = new PullList(context.farm.pull ?? []);
    this.#declareLoad();
  }

  /** Works on the job that the first request names, for as long as the call lasts. */
  serve(caller: Caller, stream: CallStream<JobReport>): (request: EncodeRequest) => void {
    let job: Job | undefined;
    return (request) => {
      job ??= this.#start(caller, request, stream);
      const answer = job.hear(request);
      if (answer) stream.send(answer);
    };
  }

  #start(caller: Caller, request: EncodeRequest, stream: CallStream<JobReport>): Job {
    const asked = request.job;
    const { livekitUrl, log, signal } = this.#context;
    if (!livekitUrl) throw new ConnectError("this hub runs without WebRTC", Code.FailedPrecondition);
    if (!asked?.camera) throw new ConnectError("the first message names a camera", Code.InvalidArgument);
    const pull = asked.pull ? this.#pullList.check(asked.pull) : undefined;
    // A robot can make its own small rendition, so half of the slots are kept for cameras that have no other way.
    const spare = !asked.fromTrack || this.#jobs.length < Math.floor(this.#capacity / 2);
    if (!spare || !hasSlotFor(caller.robot, this.#jobs, this.#capacity))
      throw new ConnectError("this worker is full", Code.ResourceExhausted);
    onAbort(
      stream.signal,
      onAbort(signal, () => stream.close(signal.reason)),
    );

    const report = (): void => stream.send(job.report);
    const job: Job = new Job(this.#context, caller, asked, stream.signal, report);
    job.hear(request);
    const facts = { robot: caller.robot, camera: asked.camera };
    log.info(facts, "encoding a camera");
    this.#jobs.push(caller.robot);
    this.#declareLoad();
    onAbort(stream.signal, () => {
      log.info(facts, "no longer encoding a camera");
      this.#jobs.splice(this.#jobs.indexOf(caller.robot), 1);
      this.#declareLoad();
    });
    job.run(livekitUrl, pull).catch(stream.close);
    report();
    every(REPORT_MS, stream.signal, report);
    return job;
  }

  #declareLoad(): void {
    this.#loads.declare({ jobs: this.#jobs.length, capacity: this.#capacity });
  }
}
