/** Where a stream's values, and the joints' measured positions, lie in a robot's own LCM types. */
import { type StreamSpec, TWIST_AXES } from "../../../protocol/drive/streams.ts";
import type { LcmSchema } from "../../../protocol/encodings/lcm/schema.ts";
import type { StreamPort } from "../../bridge/drive/streams.ts";
import type { AdapterContext } from "../adapter.ts";
import { LcmBus, lcmGroup } from "./bus.ts";
import { Catalogue, TWIST, typeInName } from "./catalogue.ts";
import { encodeLcm } from "./encode.ts";
import { fill, stamped, typeAt } from "./members.ts";
import type { LcmOptions } from "./motors.ts";

type Message = Record<string, unknown>;

export interface LcmStream {
  spec: StreamSpec;
  address: string;
  type?: string;
  /** One array for all the axes, or one number for each. */
  members?: string[];
  /** The frame that a twist is given in. */
  frame?: string;
}

const POSITIONS = ["position", "positions", "joint_position", "q", "data"];
const VELOCITIES = ["velocity", "velocities", "joint_velocity", "qd", "data"];
const NAMES = ["name", "names", "joint_name", "joint_names"];
const REAL = /^(float|double)$/;

function arrayAmong({ type, structs }: LcmSchema, names: string[], held: RegExp): string | undefined {
  const fields = (structs[type] ?? []).filter((field) => field.length === 3 && held.test(field[1]));
  return names.find((name) => fields.some((field) => field[0] === name));
}

function usualMembers(schema: LcmSchema, { kind, axes }: StreamSpec): string[] {
  if (kind === "twist") {
    const prefix = typeAt(schema, "twist") ? "twist." : "";
    return axes.map(({ name }) => {
      const index = (TWIST_AXES as readonly string[]).indexOf(name);
      return `${prefix}${index < 3 ? "linear" : "angular"}.${TWIST_AXES[index % 3]}`;
    });
  }
  const array = arrayAmong(schema, kind === "velocity" ? VELOCITIES : POSITIONS, REAL);
  return array ? [array] : axes.map(({ name }) => name);
}

/** Returns what makes a stream's messages. It throws when the values do not fit the type, since LCM would not tell. */
export function streamEncoder(catalogue: Catalogue, stream: LcmStream): (values: number[]) => Uint8Array {
  const { spec, address, frame = "base_link" } = stream;
  const type = stream.type ?? typeInName(address) ?? (spec.kind === "twist" ? TWIST : undefined);
  if (!type) throw new Error('say in "type" which LCM type to send');
  if (!catalogue.has(type)) throw new Error(`no .lcm file in lcm.schemas defines ${type}`);
  const schema = catalogue.schema(type);
  const members = stream.members ?? usualMembers(schema, spec);
  const array = members.length === 1 ? arrayAmong(schema, members, REAL) : undefined;
  const fits =
    members.length === spec.axes.length && members.every((path) => REAL.test(typeAt(schema, path) ?? ""));
  if (!array && !fits) {
    const known = schema.structs[type]?.map(([name]) => name).join(", ");
    throw new Error(
      `say in "members" which array of ${type} takes the values, or which float or double takes each axis; it has ${known}`,
    );
  }
  const names = array && arrayAmong(schema, NAMES, /^string$/);
  const encode = (values: number[]): Uint8Array => {
    const message: Message = typeAt(schema, "header.frame_id") ? { header: { frame_id: frame } } : {};
    if (names) message[names] = spec.axes.map(({ name }) => name);
    if (array) message[array] = values;
    else for (const [index, path] of members.entries()) fill(message, path, values[index] as number);
    return encodeLcm(schema, stamped(schema, message, Date.now()));
  };
  // An array of a fixed length must have the stream's.
  encode(spec.axes.map(() => 0));
  return encode;
}

export function openLcmStream(
  stream: LcmStream,
  { log }: AdapterContext,
  options: LcmOptions = {},
): StreamPort {
  const encode = streamEncoder(new Catalogue(options.schemas), stream);
  const bus = new LcmBus(lcmGroup(options.url), log);
  return {
    lossy: true,
    write: (values) => bus.publish({ channel: stream.address, data: encode(values) }),
    close: () => bus.close(),
  };
}

/** The positions in a message, by the joint's name. */
export function jointsIn(
  schema: LcmSchema,
  message: Message,
  given: LcmOptions["jointStates"] = {},
): Record<string, number> {
  const member = arrayAmong(schema, given.member ? [given.member] : POSITIONS, REAL);
  const names = given.names ?? (message[arrayAmong(schema, NAMES, /^string$/) ?? ""] as string[] | undefined);
  if (!member || !names)
    throw new Error(
      `say in lcm.joint_states which array of ${schema.type} holds the positions, and their names`,
    );
  const positions = message[member] as ArrayLike<number>;
  return Object.fromEntries(names.map((name, index) => [name, positions[index] as number]));
}
