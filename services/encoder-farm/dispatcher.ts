import { Code, ConnectError } from "@connectrpc/connect";
import { onAbort } from "../../lib/async/lifetime.ts";
import { follow, Value } from "../../lib/async/value.ts";
import { type EncodeRequest, EncoderService } from "../../lib/gen/reins/v1/encoder_pb.ts";
import type { Caller } from "../../lib/hub/caller.ts";
import type { Peers } from "../../lib/hub/peers.ts";
import { dial, type Line } from "../../lib/rpc/line.ts";
import { isFinal } from "../../lib/rpc/redial.ts";
import { closeOnSilence } from "../../lib/rpc/silence.ts";
import type { Loads } from "./loads.ts";

/** Four of a worker's reports. */
const SILENCE_MS = 2000;

/** Gives each job to the least loaded worker that takes it, and to the next when that one dies. */
export class Dispatcher {
  readonly #peers: Peers;
  readonly #loads: Loads;
  /** Jobs are placed one at a time, so that each sees the load of the one before. */
  #placing: Promise<unknown> = Promise.resolve();

  constructor(peers: Peers, loads: Loads) {
    this.#peers = peers;
    this.#loads = loads;
  }

  serve(caller: Caller, line: Line<{ problem: string }>): (request: EncodeRequest) => void {
    let requests: Value<EncodeRequest> | undefined;
    return (request) => {
      if (requests) return requests.set({ ...request, job: requests.get().job });
      requests = new Value(request);
      this.#place(caller, requests, line).catch(line.close);
    };
  }

  async #place(
    caller: Caller,
    requests: Value<EncodeRequest>,
    line: Line<{ problem: string }>,
  ): Promise<void> {
    const placed = Promise.withResolvers<void>();
    const before = this.#placing;
    this.#placing = before.then(() => placed.promise);
    onAbort(line.signal, placed.resolve);
    await before;

    let refusal = new ConnectError("no worker of the encoder farm answers", Code.Unavailable);
    for (const address of await this.#loads.ranking()) {
      const { work } = this.#peers.client(EncoderService, caller, address);
      const error = await dial(work, { signal: line.signal }, (worker) => {
        const heard = closeOnSilence(worker, SILENCE_MS, "the worker");
        follow(requests, worker.signal, (request) => worker.send({ request }));
        return ({ response }) => {
          heard();
          placed.resolve();
          line.send({ problem: response?.problem ?? "" });
        };
      }).then(() => undefined, ConnectError.from);
      if (line.signal.aborted) return;
      if (isFinal(error) || error?.code === Code.FailedPrecondition) throw error;
      if (error?.code === Code.ResourceExhausted) {
        refusal = new ConnectError(
          "every worker of the encoder farm is full: add one, or raise --farm-cameras",
          error.code,
        );
      }
    }
    throw refusal;
  }
}
