import { availableParallelism } from "node:os";
import { Code, ConnectError } from "@connectrpc/connect";
import { every, onAbort } from "../../lib/async/lifetime.ts";
import type { EncodeRequest } from "../../lib/gen/reins/v1/encoder_pb.ts";
import type { Caller } from "../../lib/hub/caller.ts";
import type { ServiceContext } from "../../lib/hub/service.ts";
import type { Line } from "../../lib/rpc/line.ts";
import { Job } from "./job.ts";
import type { Loads } from "./loads.ts";
import { PullList } from "./pull-guard.ts";

/** Decoding and encoding 720p at 30 Hz takes about half a core. */
const CAMERAS_PER_CORE = 2;
const REPORT_MS = 500;

/** This replica's share of the farm's work. */
export class Worker {
  readonly #context: ServiceContext;
  readonly #loads: Loads;
  readonly #capacity: number;
  readonly #pullList: PullList;
  #jobs = 0;

  constructor(context: ServiceContext, loads: Loads) {
    this.#context = context;
    this.#loads = loads;
    this.#capacity = context.farm.cameras ?? CAMERAS_PER_CORE * availableParallelism();
    this.#pullList = new PullList(context.farm.pull ?? []);
    this.#count(0);
  }

  /** Works on the job that the first request names, for as long as the call lasts. */
  serve(caller: Caller, line: Line<{ problem: string }>): (request: EncodeRequest) => void {
    let job: Job | undefined;
    return (request) => {
      job ??= this.#start(caller, request, line);
      job.hearClock(request.robotMs);
    };
  }

  #start(caller: Caller, { job: asked }: EncodeRequest, line: Line<{ problem: string }>): Job {
    const { livekitUrl, log, signal } = this.#context;
    if (!livekitUrl) throw new ConnectError("this hub runs without WebRTC", Code.FailedPrecondition);
    if (!asked?.camera) throw new ConnectError("the first message names a camera", Code.InvalidArgument);
    const pull = asked.pull ? this.#pullList.check(asked.pull) : undefined;
    if (this.#jobs >= this.#capacity) throw new ConnectError("this worker is full", Code.ResourceExhausted);
    onAbort(
      line.signal,
      onAbort(signal, () => line.close(signal.reason)),
    );

    const job = new Job(this.#context, caller, asked);
    const facts = { robot: caller.robot, camera: asked.camera };
    log.info(facts, "encoding a camera");
    this.#count(1);
    onAbort(line.signal, () => {
      log.info(facts, "no longer encoding a camera");
      this.#count(-1);
    });
    job.run(livekitUrl, pull, line.signal).catch(line.close);
    const report = (): void => line.send({ problem: job.problem });
    report();
    every(REPORT_MS, line.signal, report);
    return job;
  }

  #count(step: number): void {
    this.#jobs += step;
    this.#loads.declare({ jobs: this.#jobs, capacity: this.#capacity });
  }
}
