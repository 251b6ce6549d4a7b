import { isList } from "../../common/preview.ts";

/** Of a long list only the first items are suggested. Any other can still be typed. */
const LIST_SUGGESTIONS = 8;
const MAX_SUGGESTIONS = 200;

function isNumeric(value: unknown): boolean {
  return ["number", "bigint", "boolean"].includes(typeof value);
}

/** The paths of a message's numbers, such as "pose.position.x". A bare number's is empty. */
export function numericFields(message: unknown): string[] {
  const found: string[] = [];
  const visit = (value: unknown, path: string[]): void => {
    if (found.length >= MAX_SUGGESTIONS) return;
    if (isNumeric(value)) found.push(path.join("."));
    if (typeof value !== "object" || value === null) return;
    const keys = isList(value) ? Array(Math.min(value.length, LIST_SUGGESTIONS)).keys() : Object.keys(value);
    for (const key of keys) visit(Reflect.get(value, key), [...path, String(key)]);
  };
  visit(message, []);
  return found;
}

/** The number at a path, or undefined. A key may itself hold dots. */
export function numberAt(value: unknown, path: string): number | undefined {
  if (path === "") return isNumeric(value) ? Number(value) : undefined;
  if (typeof value !== "object" || value === null) return undefined;
  const parts = path.split(".");
  for (let taken = 1; taken <= parts.length; taken++) {
    const found = numberAt(Reflect.get(value, parts.slice(0, taken).join(".")), parts.slice(taken).join("."));
    if (found !== undefined) return found;
  }
  return undefined;
}
