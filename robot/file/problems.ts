import { distance } from "fastest-levenshtein";
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type LineCounter } from "yaml";

/** A mistake at a key, such as ["drive", "to"]. */
export interface Problem {
  path: readonly PropertyKey[];
  message: string;
}

/** Every mistake in a robot file, one a line, each as FILE:LINE: KEY: what is wrong. */
export class RobotFileError extends Error {
  override readonly name = "RobotFileError";
}

/** Names the choice that was probably meant, or else lists them. */
export function suggest(word: string, choices: readonly string[]): string {
  const plain = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, "");
  const cost = (choice: string): number => {
    const [a, b] = [plain(word), plain(choice)];
    const related =
      Math.min(a.length, b.length) >= 3 && (a.startsWith(b) || b.startsWith(a) || b.endsWith(a));
    const shuffled = [...a].sort().join() === [...b].sort().join();
    return Math.min(distance(a, b), related || shuffled ? 1.5 : Number.POSITIVE_INFINITY);
  };
  const [best] = choices.toSorted((a, b) => cost(a) - cost(b));
  if (best === undefined) return "There is none to choose from.";
  if (cost(best) <= Math.max(1.5, word.length / 4)) return `Did you mean "${best}"?`;
  return `Choose from ${choices.slice(0, 20).join(", ")}${choices.length > 20 ? ", ..." : "."}`;
}

export function describe(
  problems: Problem[],
  file: string,
  document: Document,
  lines: LineCounter,
): string[] {
  return problems
    .map((problem) => ({ ...problem, line: lines.linePos(offsetOf(document, problem.path)).line }))
    .sort((a, b) => a.line - b.line)
    .map(
      ({ line, path, message }) => `${file}:${line}: ${path.length ? `${path.join(".")}: ` : ""}${message}`,
    );
}

/** Where the key is written, or the nearest key above it that is. */
function offsetOf(document: Document, path: Problem["path"]): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const key of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair =
      isMap(node) && node.items.find((item) => isScalar(item.key) && String(item.key.value) === key);
    const mark = pair ? pair.key : isSeq(node) ? node.items[Number(key)] : undefined;
    if (!isNode(mark)) break;
    offset = mark.range?.[0] ?? offset;
    node = pair ? pair.value : mark;
  }
  return offset;
}

/** Errors refuse the file; warnings do not. */
export class Findings {
  readonly errors: Problem[] = [];
  readonly warnings: Problem[] = [];

  /** Does nothing without a message. */
  error(path: Problem["path"], message: string | undefined): void {
    if (message) this.errors.push({ path, message });
  }

  warn(path: Problem["path"], message: string): void {
    this.warnings.push({ path, message });
  }

  /** What the action throws is an error at the path. */
  attempt<T>(path: Problem["path"], action: () => T): T | undefined {
    try {
      return action();
    } catch (error) {
      this.error(path, (error as Error).message.replace(/^channel "[^"]*": /, ""));
      return undefined;
    }
  }
}
