import type { AdapterContext, OpenStreams } from "../robot/adapters/adapter.ts";
import type { StreamPort } from "../robot/bridge/drive/streams.ts";
import { GuardedStreams } from "../robot/daemon/guarded-streams.ts";
import type { ToWorker } from "../robot/daemon/messages.ts";
import { type StreamSettings, streamSpecs } from "../robot/safety/stream-settings.ts";
import { printEvent } from "./output.ts";

/** The streams that have axes. */
export interface DaemonStreams {
  settings: Record<string, StreamSettings>;
  /** Opens outputs in the supervising process. Those that it leaves out are echoed to the working process. */
  open?: OpenStreams;
}

interface Context extends AdapterContext {
  watchdogMs: number;
  /** Print each output, after it has been written. */
  json: boolean | undefined;
  send(message: ToWorker): void;
}

export async function guardStreams(
  { settings, open }: DaemonStreams,
  context: Context,
): Promise<GuardedStreams> {
  const { log, signal, watchdogMs, json, send } = context;
  const warn = (name: string, warning: string, away = false): void =>
    send({ kind: "stream_warning", name, warning, away });
  const opened = new Map(Object.entries((await open?.({ log, signal, watchdogMs, warn })) ?? {}));
  const port = (name: string): StreamPort => {
    const own = opened.get(name);
    return {
      lossy: own?.lossy,
      close: () => own?.close?.(),
      write(values, cause) {
        try {
          return own
            ? own.write(values, cause)
            : send({ kind: "stream_echo", output: { name, values, cause } });
        } finally {
          if (json) printEvent("stream", { name, values, cause });
        }
      },
    };
  };
  return new GuardedStreams({ specs: streamSpecs(settings), port, watchdogMs, log, warn });
}
