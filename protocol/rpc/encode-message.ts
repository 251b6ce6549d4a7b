import {
  create,
  type DescField,
  type DescMessage,
  type Message,
  type MessageInitShape,
  ScalarType,
  toBinary,
} from "@bufbuild/protobuf";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";

/** Below this, a copy costs less than a part of its own. */
const LARGE_BYTES = 16 << 10;

type Fields = Record<string, unknown>;

const carriers = new WeakMap<DescMessage, DescField[]>();

/**
 * A message's encoding in parts, of which its large `bytes` values are some, uncopied. A frame that goes to
 * twenty viewers would otherwise leave fifty copies for the garbage collector, whose pauses delay the next.
 */
export function encodeParts<Desc extends DescMessage>(
  desc: Desc,
  init: MessageInitShape<Desc>,
): Uint8Array[] {
  return partsOf(desc, create(desc, init));
}

function partsOf(desc: DescMessage, message: Message): Uint8Array[] {
  const large = carriersOf(desc).filter((field) => holdsLarge(field, message));
  if (large.length === 0) return [toBinary(desc, message)];
  // Fields may come in any order, so the small ones go first, together.
  const rest: Fields = { ...message };
  for (const { oneof, localName } of large) delete rest[oneof?.localName ?? localName];
  const parts: Uint8Array[] = [toBinary(desc, { ...create(desc), ...rest })];
  for (const field of large) {
    for (const value of valuesOf(field, message)) {
      const body = field.message ? partsOf(field.message, value as Message) : [value as Uint8Array];
      const length = body.reduce((sum, part) => sum + part.length, 0);
      parts.push(
        new BinaryWriter().tag(field.number, WireType.LengthDelimited).uint32(length).finish(),
        ...body,
      );
    }
  }
  return parts.filter((part) => part.length > 0);
}

function holdsLarge(field: DescField, message: Message): boolean {
  const { message: inner } = field;
  return valuesOf(field, message).some((value) =>
    inner
      ? carriersOf(inner).some((child) => holdsLarge(child, value as Message))
      : (value as Uint8Array).length >= LARGE_BYTES,
  );
}

function valuesOf({ oneof, localName, fieldKind }: DescField, message: Fields): unknown[] {
  if (oneof) {
    const chosen = message[oneof.localName] as { case?: string; value?: unknown };
    return chosen.case === localName ? [chosen.value] : [];
  }
  const value = message[localName];
  if (fieldKind === "list") return value as unknown[];
  return value === undefined ? [] : [value];
}

/** The fields of Reins's own messages that are bytes or may contain some. */
function carriersOf(desc: DescMessage): DescField[] {
  const known = carriers.get(desc);
  if (known) return known;
  // A message that contains itself finds this, and is encoded whole from there on.
  carriers.set(desc, []);
  const fields = desc.typeName.startsWith("reins.v1.") ? desc.fields : [];
  const found = fields.filter(
    ({ fieldKind, message, scalar }) =>
      fieldKind !== "map" && (message ? carriersOf(message).length > 0 : scalar === ScalarType.BYTES),
  );
  carriers.set(desc, found);
  return found;
}
