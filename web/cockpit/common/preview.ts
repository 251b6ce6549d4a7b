const MAX_ITEMS = 100;
const MAX_TEXT = 4000;
const MAX_DEPTH = 12;
/** Of values in all, so that showing a point cloud costs no more than showing a pose. */
const MAX_VALUES = 2000;

/** A decoded value as indented text, with NaN and 64-bit integers as they are, and a note of all that is cut. */
export function preview(root: unknown): string {
  let budget = MAX_VALUES;
  const show = (value: unknown, depth: number): string => {
    budget--;
    if (typeof value === "string") {
      const rest = value.length - MAX_TEXT;
      return JSON.stringify(value.slice(0, MAX_TEXT)) + (rest > 0 ? ` … ${rest} more` : "");
    }
    if (typeof value !== "object" || value === null) return String(value);
    if (depth >= MAX_DEPTH) return "…";

    const list = isList(value) ? value : undefined;
    const keys = list ? [] : Object.keys(value);
    const length = list?.length ?? keys.length;
    const parts: string[] = [];
    for (let index = 0; index < Math.min(length, MAX_ITEMS) && budget > 0; index++) {
      const key = keys[index] ?? index;
      parts.push((list ? "" : `${key}: `) + show(Reflect.get(value, key), depth + 1));
    }
    if (parts.length < length) parts.push(`… ${length - parts.length} more`);
    const [open, close] = list ? "[]" : "{}";
    if (length === 0 || (list && typeof list[0] !== "object")) return `${open}${parts.join(", ")}${close}`;
    const indent = `\n${"  ".repeat(depth)}`;
    return `${open}${indent}  ${parts.join(`,${indent}  `)}${indent}${close}`;
  };
  return show(root, 0);
}

export function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || ArrayBuffer.isView(value);
}
