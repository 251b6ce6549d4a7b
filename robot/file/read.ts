import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { isScalar, isSeq, LineCounter, parseDocument, visit, type YAMLError } from "yaml";
import { z } from "zod";
import { isSoundFile } from "../adapters/ffmpeg/audio.ts";
import { parseAddress } from "./address.ts";
import { describe, type Problem, RobotFileError, suggest } from "./problems.ts";
import { judge } from "./rules.ts";
import { type RobotFile, robotFileSchema } from "./schema.ts";

const MAX_BYTES = 2 ** 20;
const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: 'keys and values, each written as "key: value"',
  record: 'names, each written as "name: ..."',
};

/** Reads and checks a robot file, or throws a RobotFileError. Paths in the result are absolute. */
export function readRobotFile(path: string): { file: RobotFile; warnings: string[] } {
  const bytes = readFileSync(path);
  if (bytes.length > MAX_BYTES) throw new RobotFileError(`${path} is over 1 MiB, so it is no robot file`);
  if (bytes.includes(0)) throw new RobotFileError(`${path} is not UTF-8 text: save it as UTF-8`);
  const lines = new LineCounter();
  // Text that was copied from a web page has no-break spaces.
  const text = new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n").replaceAll("\u00a0", " ");
  const document = parseDocument(text, {
    lineCounter: lines,
    merge: true,
    prettyErrors: false,
  });
  const [syntax] = document.errors;
  if (syntax)
    throw new RobotFileError(`${path}:${lines.linePos(syntax.pos[0]).line}: ${syntaxMessage(syntax)}`);
  const refuse = (problems: Problem[]): RobotFileError =>
    new RobotFileError(describe(problems, path, document, lines).join("\n"));

  // An id such as 007 is a name, not a number.
  const id = document.get("id", true);
  if (isScalar(id) && id.value !== null) id.value = id.source;
  // A command's arguments are text as written, even 0, 1.0 and false.
  visit(document, {
    Pair(_index, { key, value }, parents) {
      const isInCameras = parents.some((parent) => parent === document.get("cameras", true));
      if (!isInCameras || String(key) !== "command" || !isSeq(value)) return;
      for (const word of value.items) if (isScalar(word)) word.value = word.source;
    },
  });
  let plain: unknown;
  try {
    plain = document.toJS() ?? {};
  } catch (error) {
    throw new RobotFileError(
      `${path}: ${(error as Error).message}. Put a value that starts with * in quotes.`,
    );
  }
  const data = parse(plain);
  if (Array.isArray(data)) throw refuse(data.flatMap(problemsOf));
  const file = withAbsolutePaths(data, dirname(resolve(path)));
  const { errors, warnings } = judge(file);
  if (errors.length > 0) throw refuse(errors);
  return { file, warnings: describe(warnings, path, document, lines) };
}

/** The layout's schema parses its parts by itself, so only a global error map reaches them. */
function parse(plain: unknown): RobotFile | z.core.$ZodIssue[] {
  const { customError } = z.config();
  z.config({ customError: explain });
  try {
    const result = robotFileSchema.safeParse(plain);
    return result.success ? result.data : [...result.error.issues];
  } finally {
    z.config({ customError });
  }
}

function syntaxMessage({ code, message }: YAMLError): string {
  if (code === "MULTIPLE_DOCS") return 'a file describes one robot, and this "---" starts another';
  if (code === "DUPLICATE_KEY") return "this key is written twice";
  if (code === "TAB_AS_INDENT") return "indent with spaces, not tabs";
  return `this is not YAML: ${message}`;
}

/** For unknown keys the message is the list of known ones, from which `problemsOf` suggests. */
function explain(issue: z.core.$ZodRawIssue): string | undefined {
  const { code, input } = issue;
  if (code === "unrecognized_keys") return Object.keys((issue.inst as z.ZodObject).shape).join();
  if (code === "too_small" && issue.origin === "number")
    return `must be ${issue.inclusive ? "at least" : "above"} ${issue.minimum}`;
  if (code === "too_small") return "is empty";
  if (code === "too_big") return `must be at most ${issue.maximum}`;
  if (code !== "invalid_type") return undefined;
  const kind = KINDS[issue.expected] ?? issue.expected;
  if (input === undefined) return "is missing";
  if (input === null) return `has no value: give ${kind}, or remove the key`;
  // Text in place of a section may be an address with a password.
  const shown =
    typeof input === "object" || /object|record/.test(issue.expected)
      ? ""
      : `, not ${JSON.stringify(String(input))}`;
  return `must be ${kind}${shown}${kind === "text" && shown ? ": put it in quotes" : ""}`;
}

function problemsOf(issue: z.core.$ZodIssue): Problem[] {
  if (issue.code !== "unrecognized_keys") return [issue];
  return issue.keys.map((key) => ({
    path: [...issue.path, key.split(":")[0] ?? key],
    message: key.includes(":")
      ? "put a space after the colon"
      : `there is no such key. ${suggest(key, issue.message.split(","))}`,
  }));
}

/** A path is relative to the robot file, so that it works from any folder and under systemd. */
function withAbsolutePaths(file: RobotFile, folder: string): RobotFile {
  const absolute = (path: string): string => resolve(folder, path.replace(/^~(?=\/)/, homedir()));
  const { cameras = {}, api, audio, lcm, drive, ros2, episodes } = file;
  if (episodes?.folder) episodes.folder = absolute(episodes.folder);
  for (const camera of Object.values(cameras)) {
    const { from, command } = camera;
    if (from && !parseAddress(from).scheme && !/^[\w+]+:|^whip$/.test(from)) camera.from = absolute(from);
    if (command) command.cwd = folder;
    if (command?.argv[0]?.includes("/")) command.argv[0] = absolute(command.argv[0]);
  }
  if (audio?.microphone && isSoundFile(audio.microphone)) audio.microphone = absolute(audio.microphone);
  if (file.mediaPassphraseFile) file.mediaPassphraseFile = absolute(file.mediaPassphraseFile);
  const motors = parseAddress(drive?.to ?? "");
  if (drive && motors.scheme === "jsonrpc" && motors.target) drive.to = `jsonrpc:${absolute(motors.target)}`;
  if (lcm?.schemas) lcm.schemas = lcm.schemas.map(absolute);
  if (ros2?.python?.includes("/")) ros2.python = absolute(ros2.python);
  for (const key of ["image", "local", "ble"] as const) if (api?.[key]) api[key] = absolute(api[key]);
  for (const [name, path] of Object.entries(api?.sockets ?? {}))
    if (api?.sockets) api.sockets[name] = absolute(path);
  return file;
}
