import { Code, ConnectError } from "@connectrpc/connect";
import { signedInCaller } from "../../lib/hub/caller.ts";
import type { Service } from "../../lib/hub/service.ts";
import { answer } from "../../lib/rpc/line.ts";
import { Dispatcher } from "./dispatcher.ts";
import { Loads } from "./loads.ts";
import { snapshot } from "./snapshot.ts";
import { Worker } from "./worker.ts";

const MAX_SNAPSHOTS = 256;

export const encoderService: Service<"encoder-farm"> = (context) => {
  const loads = new Loads(context);
  const worker = new Worker(context, loads);
  const dispatcher = new Dispatcher(context.peers, loads);
  let snapshots = 0;
  return {
    async getFrame(request, call) {
      if (snapshots >= MAX_SNAPSHOTS) {
        throw new ConnectError(`${MAX_SNAPSHOTS} calls already wait for a frame`, Code.ResourceExhausted);
      }
      snapshots++;
      return snapshot(context.peers, signedInCaller(call), request, call.signal).finally(() => snapshots--);
    },

    encode: (requests, call) =>
      answer(requests, call.signal, (line) => dispatcher.serve(signedInCaller(call), line)),

    work: (requests, call) =>
      answer(requests, call.signal, (line) => {
        const send = (response: { problem: string }): void => line.send({ response });
        const receive = worker.serve(signedInCaller(call), { ...line, send });
        return ({ request }) => request && receive(request);
      }),
  };
};
