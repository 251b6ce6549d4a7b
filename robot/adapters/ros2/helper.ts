import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { KEEP_HEAP } from "../../../media/source/keep-heap.ts";
import { onAbort } from "../../../util/async/lifetime.ts";
import type { Log } from "../../../util/log.ts";
import { PACKAGE_ROOT } from "../../../util/package.ts";
import type { Ros2Options } from "./options.ts";
import { SharedFrames } from "./shared-frames.ts";

const FOLDER = join(PACKAGE_ROOT, "robot", "adapters", "ros2", "helpers");
const LENGTHS_BYTES = 8;
const START_LIMIT_MS = 30_000;
/** The time that a helper gets to send zero velocity and leave the graph. */
const EXIT_LIMIT_MS = 1500;
export const RESTART_MS = 250;

export interface Helper {
  send(header: object, payload?: Uint8Array): void;
  kill(): void;
  /** Resolves when the helper has first spoken. Rejects, saying what to do, if it ends before. */
  started: Promise<void>;
  /** Resolves, with the reason, when its process has gone. */
  ended: Promise<string>;
}

interface HelperOptions<Header> extends Pick<Ros2Options, "python"> {
  script: string;
  args?: string[];
  log: Log;
  /** Closes the helper's input, on which it ends. */
  signal: AbortSignal;
  onFrame(header: Header, payload: Buffer): void;
}

/** Runs a Python helper in the user's ROS environment. A frame is two lengths, a JSON header and a payload. */
export function startHelper<Header>(options: HelperOptions<Header>): Helper {
  const { python = "python3", script, args = [], log, signal } = options;
  const shared = SharedFrames.open();
  // In a session of its own, it outlives a Ctrl-C or a kill of the bridge's group for long enough to finish.
  const child = spawn(python, ["-B", join(FOLDER, script), ...args], {
    detached: true,
    env: { ...KEEP_HEAP, ...process.env, REINS_SHARED_FRAMES_FD: shared ? "3" : "" },
    stdio: ["pipe", "pipe", "pipe", shared?.descriptor],
  }) as ChildProcessWithoutNullStreams;
  const started = Promise.withResolvers<void>();
  const kill = (): void => void child.kill("SIGKILL");
  let killer = setTimeout(kill, START_LIMIT_MS);
  let running = false;
  let lastWords = "";

  child.stdin.on("error", () => {});
  child.on("error", (error) => {
    lastWords = `cannot run ${python} (${error.message})`;
  });
  createInterface({ input: child.stderr }).on("line", (line) => {
    lastWords = line;
    log.debug(`${script}: ${line}`);
  });
  child.stdout.on(
    "data",
    frameReader((text, payload) => {
      if (!running && !signal.aborted) clearTimeout(killer);
      running = true;
      const header = JSON.parse(text);
      options.onFrame(header, shared && header.shared ? shared.take(header.shared) : payload);
      started.resolve();
    }),
  );
  const detach = onAbort(signal, () => {
    child.stdin.end();
    clearTimeout(killer);
    killer = setTimeout(kill, EXIT_LIMIT_MS);
  });
  const ended = new Promise<string>((resolve) => {
    child.on("close", (code, cause) => {
      detach();
      shared?.close();
      clearTimeout(killer);
      const reason = cause ?? (lastWords || `exit code ${code}`);
      const advice =
        'Source your ROS setup file first, as in ". /opt/ros/jazzy/setup.bash", or set ros2.python.';
      started.reject(new Error(`ROS 2 did not start: ${reason}. ${advice}`));
      resolve(reason);
    });
  });

  const send = (header: object, payload: Uint8Array = new Uint8Array()): void => {
    const text = Buffer.from(JSON.stringify(header));
    const lengths = Buffer.alloc(LENGTHS_BYTES);
    lengths.writeUInt32LE(text.length, 0);
    lengths.writeUInt32LE(payload.length, 4);
    child.stdin.write(Buffer.concat([lengths, text, payload]));
  };
  return { send, kill, started: started.promise, ended };
}

/** Copies each byte once, however many chunks a picture comes in. */
function frameReader(onFrame: (header: string, payload: Buffer) => void): (chunk: Buffer) => void {
  const lengths = Buffer.alloc(LENGTHS_BYTES);
  let target = lengths;
  let filled = 0;
  return (chunk) => {
    for (let at = 0; at < chunk.length; ) {
      const copied = chunk.copy(target, filled, at);
      at += copied;
      filled += copied;
      if (filled < target.length) return;
      const [whole, headerBytes] = [target, lengths.readUInt32LE(0)];
      filled = 0;
      target = whole === lengths ? Buffer.allocUnsafeSlow(headerBytes + lengths.readUInt32LE(4)) : lengths;
      if (whole !== lengths) onFrame(whole.toString("utf8", 0, headerBytes), whole.subarray(headerBytes));
    }
  };
}
