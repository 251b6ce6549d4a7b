import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import type { MessageInitShape } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import type { SendManyRequest, SendManyResponseSchema } from "../../../protocol/gen/reins/v1/bridge_pb.ts";
import type { StreamHandler } from "../../../protocol/rpc/call-stream.ts";
import { onAbort } from "../../../util/async/lifetime.ts";
import type { SocketPorts } from "./ports.ts";

/** A raw 4K picture with four bytes a pixel fits. */
export const MAX_REQUEST_BYTES = 40 * 2 ** 20;
/** Four for each camera that a robot may have. */
const MAX_FILES = 256;
/** Only memory is read, and never a disk or a pipe, which could hold up the event loop that stops the robot. */
const SHARED_MEMORY = "/dev/shm/";
const FILE_NAME = /^reins-[\w-]{1,64}$/;
/** A caller that reads no answers is cut off here. */
const MAX_UNREAD_ANSWERS = 65_536;

/** One call's files of shared memory. They stay open, so the program can unlink them and a crash leaves nothing. */
class SharedFiles {
  readonly #open = new Map<string, number>();
  #buffer = Buffer.alloc(0);

  constructor(signal: AbortSignal) {
    onAbort(signal, () => {
      for (const file of this.#open.values()) closeSync(file);
    });
  }

  /** The bytes are valid until the next read. Undefined when this process does not share the program's memory. */
  read(name: string): Buffer | undefined {
    const file = this.#open.get(name) ?? this.#openFile(name);
    if (file === undefined) return undefined;
    const stat = fstatSync(file);
    if (!stat.isFile() || stat.size > MAX_REQUEST_BYTES)
      throw new Error(`the shared file ${name} is no regular file of at most 40 MiB`);
    if (this.#buffer.length < stat.size) this.#buffer = Buffer.allocUnsafeSlow(stat.size);
    return this.#buffer.subarray(0, readSync(file, this.#buffer, 0, stat.size, 0));
  }

  #openFile(name: string): number | undefined {
    if (!FILE_NAME.test(name)) throw new Error(`a shared file's name must match ${FILE_NAME}`);
    if (this.#open.size >= MAX_FILES) throw new Error(`a call has at most ${MAX_FILES} shared files`);
    try {
      const file = openSync(SHARED_MEMORY + name, constants.O_NOFOLLOW | constants.O_NONBLOCK);
      this.#open.set(name, file);
      return file;
    } catch {
      return undefined;
    }
  }
}

/** Answers each request in turn. A refusal does not end the call. */
export function sendMany(
  ports: SocketPorts,
): StreamHandler<SendManyRequest, MessageInitShape<typeof SendManyResponseSchema>> {
  return (stream) => {
    const files = new SharedFiles(stream.signal);
    return ({ send, sharedFile }) => {
      if (stream.waiting >= MAX_UNREAD_ANSWERS)
        throw new ConnectError("the program does not read its answers", Code.ResourceExhausted);
      try {
        if (!send) throw new Error("each request needs `send`");
        if (sharedFile && send.content.case === "picture") {
          const data = files.read(sharedFile);
          if (!data) return stream.send({ notShared: true });
          send.content.value.data = data;
        }
        stream.send({ watched: ports.send(send) });
      } catch (error) {
        const { code, rawMessage } = ConnectError.from(error, Code.InvalidArgument);
        stream.send({ errorCode: code, error: rawMessage });
      }
    };
  };
}
