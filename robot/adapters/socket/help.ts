import { Code, ConnectError, type ServiceImpl } from "@connectrpc/connect";
import type { BridgeService } from "../../../protocol/gen/reins/v1/bridge_pb.ts";
import { serveServerStream } from "../../../protocol/rpc/call-stream.ts";
import { follow } from "../../../util/async/value.ts";
import { type Help, type HelpAsk, TooManyHelpRequests } from "../../index.ts";

type Methods = Pick<ServiceImpl<typeof BridgeService>, "askForHelp" | "withdrawHelp">;

export function helpMethods(help: Help): Methods {
  function ask(reason: string): HelpAsk {
    try {
      return help.ask(reason);
    } catch (error) {
      throw ConnectError.from(
        error,
        error instanceof TooManyHelpRequests ? Code.ResourceExhausted : Code.InvalidArgument,
      );
    }
  }
  return {
    askForHelp: ({ reason }, { signal }) =>
      serveServerStream(signal, (stream) => {
        const { status, outcome } = ask(reason);
        follow(status, stream.signal, stream.send);
        void outcome.then(() => stream.close());
      }),
    withdrawHelp: ({ reason }) => ({ withdrawn: help.withdraw(reason) }),
  };
}
