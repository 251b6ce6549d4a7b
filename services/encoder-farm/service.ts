import { Code, ConnectError } from "@connectrpc/connect";
import { signedInCaller } from "../../lib/hub/caller.ts";
import type { Service } from "../../lib/hub/service.ts";
import { snapshot } from "./snapshot.ts";

const MAX_SNAPSHOTS = 256;

export const encoderService: Service<"encoder-farm"> = (context) => {
  let snapshots = 0;
  return {
    async getFrame(request, call) {
      if (snapshots >= MAX_SNAPSHOTS) {
        throw new ConnectError(`${MAX_SNAPSHOTS} calls already wait for a frame`, Code.ResourceExhausted);
      }
      snapshots++;
      return snapshot(context.peers, signedInCaller(call), request, call.signal).finally(() => snapshots--);
    },
  };
};
