import { createHash } from "node:crypto";
import { join } from "node:path";
import { type Document, isMap, isScalar, parseDocument, type Scalar, visit } from "yaml";
import { z } from "zod";
import { randomSecret } from "../../../protocol/access/secrets.ts";
import { lockFile } from "../../../util/file-lock.ts";
import { readText, writeText } from "../../../util/files.ts";
import { GRANT_FIELDS } from "./grant.ts";
import { OidcSettings } from "./oidc-settings.ts";

export const KEY_PREFIX = "reins_";

export const KeyFields = z
  .strictObject({
    role: z.enum(["viewer", "driver", "admin", "robot"]),
    ...GRANT_FIELDS,
    expires: z.iso
      .datetime({ offset: true, error: "expected a time such as 2030-01-31T18:00:00Z" })
      .optional(),
    sha256: z
      .string()
      .toLowerCase()
      .regex(/^[0-9a-f]{64}$/, "expected 64 hex digits"),
  })
  .refine(({ role, max_speed }) => role !== "robot" || max_speed === undefined, {
    error: "a robot's key takes no speed limit: set drive.max_linear in its robot file",
    path: ["max_speed"],
  });

const KeyName = z.string().min(1).max(64);

const AuthFile = z.strictObject({
  version: z.literal("1"),
  keys: z.preprocess((keys) => keys || {}, z.record(KeyName, KeyFields)).default({}),
  oidc: OidcSettings.optional(),
});

export type KeyEntry = z.infer<typeof KeyFields> & { name: string };
export type NewKey = Omit<KeyEntry, "sha256">;

export interface AuthSettings {
  keys: KeyEntry[];
  oidc?: OidcSettings;
}

/** Removals are made first, so a key can take the name of one that goes. */
export interface KeyChange {
  add?: KeyEntry;
  remove?: KeyEntry[];
}

const NEW_FILE = `# The keys of this hub, hashed. Add and remove them with "reins key"; the hub rereads this file.
version: 1
keys:
`;

export function authFilePath(stateDir: string): string {
  return join(stateDir, "auth.yaml");
}

/** A key is 256 random bits, so a fast hash is enough. */
export function hashKey(key: string): string {
  return createHash("sha256").update(key).digest("hex");
}

/** It covers all that the key grants, so any change to a key ends its sessions. */
export function keyIdOf({ name, role, robots, scopes, sha256, max_speed, expires }: KeyEntry): string {
  const limits = max_speed === undefined && expires === undefined ? [] : [max_speed, expires];
  return hashKey(JSON.stringify([name, role, robots, scopes, sha256, ...limits])).slice(0, 24);
}

/** For the audit log. */
export function keyFacts({ name, role, robots, scopes, max_speed, expires }: KeyEntry) {
  return { key: name, role, robots: robots?.join(), scopes: scopes?.join() || undefined, max_speed, expires };
}

export function hasExpired({ expires }: KeyEntry): boolean {
  return expires !== undefined && Date.parse(expires) <= Date.now();
}

/** A new secret, and the entry to store for it. Throws if the entry is not valid. */
export function makeKey({ name, ...fields }: NewKey): { secret: string; entry: KeyEntry } {
  // A parsed map drops the name __proto__, so such a key would never work.
  if (!KeyName.safeParse(name).success || /[\p{Cc}\p{Bidi_Control}]|^__proto__$/u.test(name))
    throw new Error("a key's name has 1 to 64 characters, and no control characters");
  const secret = KEY_PREFIX + randomSecret();
  const { data, error } = KeyFields.safeParse({ ...fields, sha256: hashKey(secret) });
  if (error) throw new Error(z.prettifyError(error));
  return { secret, entry: keyEntry(name, data) };
}

/** A robot's key that names no robots is for the robot of its name. */
export function keyEntry(name: string, fields: z.infer<typeof KeyFields>): KeyEntry {
  return { ...fields, name, robots: fields.robots ?? (fields.role === "robot" ? [name] : undefined) };
}

export function readAuthFile(path: string): AuthSettings {
  return settingsOf(readDocument(path), path);
}

export function readKeys(path: string): KeyEntry[] {
  return readAuthFile(path).keys;
}

export function nameTaken(name: string): string {
  return `a key named ${JSON.stringify(name)} exists already: remove it first, or choose another name`;
}

/** Returns the key, which is stored nowhere. The file's comments are kept. */
export function addKey(path: string, key: NewKey): string {
  const { secret, entry } = makeKey(key);
  using _lock = lockFile(path);
  const { text } = changedFile(path, (keys) => {
    if (keys.some(({ name }) => name === key.name)) throw new Error(nameTaken(key.name));
    return { add: entry };
  });
  writeText(path, text);
  return secret;
}

export function removeKey(path: string, name: string): void {
  using _lock = lockFile(path);
  const { text } = changedFile(path, (keys) => {
    const remove = keys.filter((key) => key.name === name);
    if (remove.length > 0) return { remove };
    const names = keys.map((key) => key.name).join(", ") || "none";
    throw new Error(`${path} has no key named ${JSON.stringify(name)}; it has: ${names}`);
  });
  writeText(path, text);
}

/** What the file would be after the change. The caller holds its lock, and writes it. */
export function changedFile(
  path: string,
  decide: (keys: KeyEntry[]) => KeyChange,
): { text: string; settings: AuthSettings } {
  const document = readDocument(path);
  const { add, remove = [] } = decide(settingsOf(document, path).keys);
  for (const { name } of remove) document.deleteIn(["keys", name]);
  if (add) {
    const { name, ...fields } = add;
    if (!isMap(document.get("keys"))) document.set("keys", document.createNode({}));
    document.setIn(
      ["keys", name],
      document.createNode({ ...fields, max_speed: fields.max_speed?.toString() }),
    );
  }
  return { settings: settingsOf(document, path), text: document.toString({ lineWidth: 0 }) };
}

/** The failsafe schema reads every scalar as text, so a robot named 007 or "no" keeps its name. */
function readDocument(path: string): Document {
  const text = readText(path) ?? "";
  // The parser's own search for repeated names compares each name with every earlier one.
  const document = parseDocument(text, { schema: "failsafe", uniqueKeys: false });
  if (document.contents === null)
    return parseDocument(`${text}\n${NEW_FILE}`.trimStart(), { schema: "failsafe" });
  const [error] = document.errors;
  if (!error) {
    const repeated = repeatedName(document);
    if (!repeated) return document;
    const line = text.slice(0, repeated.range?.[0]).split("\n").length;
    throw new Error(`${path}: the name at line ${line} is used twice`);
  }
  // The parser's message quotes the file, which may hold the provider's secret.
  const problem = /oidc|secret/i.test(text)
    ? `${error.code} at line ${error.linePos?.[0].line}`
    : error.message;
  throw new Error(`${path}: ${problem}`);
}

function repeatedName(document: Document): Scalar | undefined {
  let repeated: Scalar | undefined;
  visit(document, {
    Map(_key, { items }) {
      const seen = new Set<unknown>();
      const names = items.map(({ key }) => key).filter(isScalar);
      repeated ??= names.find(({ value }) => seen.size === seen.add(value).size);
    },
  });
  return repeated;
}

function settingsOf(document: Document, path: string): AuthSettings {
  const { data, error } = AuthFile.safeParse(plainValueOf(document, path), { error: withoutSecret });
  if (error) throw new Error(`${path}: ${z.prettifyError(error)}`);
  return { keys: Object.entries(data.keys).map(([name, fields]) => keyEntry(name, fields)), oidc: data.oidc };
}

function plainValueOf(document: Document, path: string): unknown {
  try {
    return document.toJS();
  } catch {
    // The parser's message quotes the value.
    throw new Error(`${path}: a value that starts with * needs quotes`);
  }
}

/** With a colon missing, the secret is read as a part of its setting's name. */
function withoutSecret(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== "unrecognized_keys") return undefined;
  const names = issue.keys.map((name) => JSON.stringify(name.replace(/(secret).+/is, "$1…")));
  return `Unrecognized key: ${names.join(", ")}`;
}
