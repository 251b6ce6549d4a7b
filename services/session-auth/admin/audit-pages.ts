import type { MessageInitShape } from "@bufbuild/protobuf";
import { timestampFromDate } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError } from "@connectrpc/connect";
import { z } from "zod";
import type { ListAuditEntriesResponseSchema } from "../../../protocol/gen/reins/v1/admin_pb.ts";
import type { Session } from "../../../protocol/gen/reins/v1/session_pb.ts";
import { MAX_FACT_LENGTH } from "../../../util/audit-log.ts";
import { reachesAll } from "../../shared/access/reach.ts";
import { parseEntry } from "../../shared/fleet/mirrored-table.ts";
import type { AuditLine, AuditSource } from "./audit-sources.ts";

const PAGE_ENTRIES = 100;
/** What one call reads at most, whatever it searches for. */
const MAX_LINES_READ = 5000;

const Entry = z
  .object({ time: z.iso.datetime(), event: z.string() })
  .catchall(z.union([z.string(), z.number(), z.boolean(), z.null()]));
type Entry = z.infer<typeof Entry>;

/** Each source's cursor. An empty one is at the newest line. */
const PAGE_TOKEN = /^(\d{1,20}-\d{1,15})?(,(\d{1,20}-\d{1,15})?)*$/;

/** One page of the sources' entries, merged by time. */
export async function auditPage(
  sources: AuditSource[],
  caller: Session,
  { search, pageToken }: { search: string; pageToken: string },
): Promise<MessageInitShape<typeof ListAuditEntriesResponseSchema>> {
  if (!PAGE_TOKEN.test(pageToken))
    throw new ConnectError("the page token is not one that this hub gave", Code.InvalidArgument);
  const cursors = pageToken.split(",");
  await using stack = new AsyncDisposableStack();
  const readers = sources.map((source, index) => stack.use(new Reader(source, cursors[index] || undefined)));
  await Promise.all(readers.map((reader) => reader.advance()));

  const wanted = search.trim().toLowerCase();
  const found: Entry[] = [];
  for (let read = 0; read < MAX_LINES_READ && found.length < PAGE_ENTRIES; read++) {
    const [newest] = readers.filter(({ line }) => line).sort((a, b) => b.timeMs - a.timeMs);
    if (!newest) break;
    const { entry } = newest;
    if (entry && mayRead(caller, entry) && Object.values(entry).join(" ").toLowerCase().includes(wanted))
      found.push(entry);
    await newest.advance();
  }
  return {
    entries: found.map(({ time, event, ...facts }) => ({
      time: timestampFromDate(new Date(time)),
      event,
      facts,
    })),
    nextPageToken: readers.some(({ line }) => line) ? readers.map(({ cursor }) => cursor ?? "").join() : "",
  };
}

/** An entry that names no robot is about the whole hub. */
function mayRead(caller: Session, { robot, robots }: Entry): boolean {
  if (robot) return reachesAll(caller, [String(robot)]);
  // A list that the log has cut short may have held other robots.
  const whole = typeof robots === "string" && robots.length < MAX_FACT_LENGTH;
  return reachesAll(caller, whole ? robots.split(",") : []);
}

/** A source with its next line in view. */
class Reader implements AsyncDisposable {
  /** Undefined at the source's end. */
  line: AuditLine | undefined;
  /** Undefined for a damaged line. */
  entry: Entry | undefined;
  /** After the last line that was taken. */
  cursor: string | undefined;
  readonly #lines: AsyncGenerator<AuditLine>;
  readonly #robot: string | undefined;

  constructor(source: AuditSource, cursor: string | undefined) {
    this.cursor = cursor;
    this.#lines = source.read(cursor);
    this.#robot = source.robot;
  }

  get timeMs(): number {
    return this.entry ? Date.parse(this.entry.time) : Number.MAX_SAFE_INTEGER;
  }

  async advance(): Promise<void> {
    this.cursor = this.line?.cursor ?? this.cursor;
    this.line = (await this.#lines.next()).value;
    this.entry = Entry.safeParse(parseEntry(this.line?.text)).data;
    if (this.entry && this.#robot) this.entry.robot = this.#robot;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#lines.return(undefined);
  }
}
