import { Code, ConnectError, createClient, type Transport } from "@connectrpc/connect";
import type { Encryption } from "../../../protocol/gen/reins/v1/encryption_pb.ts";
import type {
  ListIncidentsResponse,
  MarkIncidentResponse,
} from "../../../protocol/gen/reins/v1/incident_pb.ts";
import { RouterService } from "../../../protocol/gen/reins/v1/router_pb.ts";
import { type PartCipher, partCipher } from "../../../protocol/incidents/cipher.ts";
import { jittered } from "../../../protocol/rpc/redial.ts";
import { deriveMediaKey } from "../../../protocol/sfu/media-key.ts";
import { pause } from "../../../util/async/lifetime.ts";

const RETRY_MS = 1000;
/** A robot may take 20 s for consent. */
const CALL_TIMEOUT_MS = 30_000;
/** A browser moves a Blob to disk when memory is short, which it cannot do with the parts themselves. */
const BLOB_BYTES = 2 ** 22;
/** What a link that drops, or a robot or hub that restarts, looks like. */
const PASSING = [
  Code.Unavailable,
  Code.Aborted,
  Code.DeadlineExceeded,
  Code.ResourceExhausted,
  Code.Canceled,
];

export interface DownloadProgress {
  received: number;
  /** Zero until the first part has come. */
  size: number;
  /** The robot sends slowly, because someone drives it. */
  givingWay: boolean;
  /** Why it waits to resume. Undefined while parts come. */
  interrupted?: ConnectError;
}

export interface DownloadOptions {
  /** For a robot with a media passphrase. It never leaves the page. */
  passphrase?: string;
  onProgress?(progress: DownloadProgress): void;
  signal?: AbortSignal;
}

/** What one robot has kept of its black box. Every call counts as a visit, so the robot may ask for consent. */
export interface Incidents {
  /** Its `offer` is absent when the robot has no black box. */
  list(options?: { signal?: AbortSignal }): Promise<ListIncidentsResponse>;
  /** Keeps the minutes around now. */
  mark(note?: string): Promise<MarkIncidentResponse>;
  /** One MCAP file. After a dropped link it resumes where it was, until the signal aborts. */
  download(id: string, options?: DownloadOptions): Promise<Blob>;
}

export function incidentsOf(robot: string, transport: Transport): Incidents {
  const router = createClient(RouterService, transport);
  return {
    list: ({ signal } = {}) => router.listIncidents({}, { signal, timeoutMs: CALL_TIMEOUT_MS }),
    mark: (note) => router.markIncident({ note }, { timeoutMs: CALL_TIMEOUT_MS }),
    async download(id, { passphrase, onProgress, signal = new AbortController().signal } = {}) {
      const blobs: Blob[] = [];
      let parts: Uint8Array<ArrayBuffer>[] = [];
      let [received, size, stored] = [0, 0, 0];

      const readRest = async (): Promise<void> => {
        let cipher: PartCipher | undefined;
        for await (const part of router.readIncident({ id, offset: BigInt(received) }, { signal })) {
          size = Number(part.size);
          if (part.encryption || passphrase) cipher ??= await cipherFor(robot, part.encryption, passphrase);
          const data = await (cipher?.decrypt(part.data, { id, offset: received, size }).catch(() => {
            throw new ConnectError("a part of the incident was changed on its way", Code.DataLoss);
          }) ?? part.data);
          parts.push(data as Uint8Array<ArrayBuffer>);
          received += data.length;
          if (received - stored >= BLOB_BYTES)
            [blobs[blobs.length], parts, stored] = [new Blob(parts), [], received];
          onProgress?.({ received, size, givingWay: part.givingWay });
        }
        if (size === 0 || received < size) throw new ConnectError("the hub ended the call", Code.Unavailable);
      };

      for (;;) {
        try {
          await readRest();
          return new Blob([...blobs, ...parts], { type: "application/octet-stream" });
        } catch (error) {
          signal.throwIfAborted();
          const interrupted = ConnectError.from(error);
          if (!PASSING.includes(interrupted.code)) throw error;
          onProgress?.({ received, size, givingWay: false, interrupted });
          await pause(jittered(RETRY_MS), signal);
        }
      }
    },
  };
}

async function cipherFor(
  robot: string,
  encryption: Encryption | undefined,
  passphrase: string | undefined,
): Promise<PartCipher> {
  const refuse = (reason: string): ConnectError => new ConnectError(reason, Code.FailedPrecondition);
  if (!encryption) throw refuse("a media passphrase was given, but the robot does not say that it encrypts");
  if (!passphrase) throw refuse("the robot's incidents are encrypted, and need its media passphrase");
  if (!crypto.subtle)
    throw refuse("browsers decrypt only on a secure page: open this one by HTTPS or on localhost");
  const { secret, check } = await deriveMediaKey(passphrase, robot, encryption.salt);
  if (check !== encryption.check) throw refuse("the media passphrase is wrong");
  return partCipher(secret);
}
