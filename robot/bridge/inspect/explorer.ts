import { hash } from "node:crypto";
import type { MessageInitShape } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { checkValue } from "../../../protocol/channels/publish.ts";
import { fromJsonText, toJsonText } from "../../../protocol/encodings/json.ts";
import type * as wire from "../../../protocol/gen/reins/robot/v1/inspect_pb.ts";
import type { Holder } from "../../../protocol/permit/gate.ts";
import { reasonOf } from "../../../protocol/rpc/reason.ts";
import type { BridgeContext } from "../context.ts";
import type { OpenTopics } from "./open-topics.ts";
import { fixedParameters, guardedNameIn, requireScopes, scopesOf } from "./rules.ts";
import type {
  Entry,
  EntryKind,
  GraphRules,
  GraphSource,
  LastCheck,
  ServiceSource,
  TopicSource,
} from "./types.ts";
import { entryToWire, fieldToWire, kindFromWire, parameterToWire } from "./wire.ts";

/** Every explorer shares one look at the graph for this long. */
const LISTING_MS = 1000;
const WITHHELD = "its type can hold a picture or sound, and the robot has a media passphrase";

export interface Caller extends Holder {
  name: string;
}

interface Graph {
  source: GraphSource;
  rules: GraphRules;
}

type Found = Graph & { entry: Entry };

/** Serves the graph methods, behind the robot's own rules. The gate has checked the scopes, the lease and the latch. */
export class Explorer {
  readonly #context: Pick<BridgeContext, "now" | "audit" | "mediaKey">;
  readonly #topics: OpenTopics;
  readonly #graphs: Graph[] = [];
  #listing: { atMs: number; found: Promise<Found[]> } | undefined;

  constructor(context: Pick<BridgeContext, "now" | "audit" | "mediaKey">, topics: OpenTopics) {
    this.#context = context;
    this.#topics = topics;
  }

  add(graph: Graph): void {
    this.#graphs.push(graph);
    this.#listing = undefined;
  }

  async graph(known: string): Promise<MessageInitShape<typeof wire.GetGraphResponseSchema>> {
    const entries = (await this.#list()).map(({ entry }) => entry);
    const revision = hash("sha1", JSON.stringify(entries, ["kind", "name", "type"]), "base64url");
    return { revision, entries: revision === known ? [] : entries.map(entryToWire) };
  }

  async describe(
    { kind, name }: wire.DescribeRequest,
    caller: Caller,
  ): Promise<MessageInitShape<typeof wire.DescribeResponseSchema>> {
    const found = await this.#find(kindFromWire(kind), name);
    const { source, entry } = found;
    const links = ((await source.links?.(entry)) ?? []).map((link) => ({
      ...link,
      entry: entryToWire(link.entry),
    }));
    try {
      if (entry.kind === "topic")
        return { links, picture: Boolean((await this.#topic(found, caller)).picture) };
      if (entry.kind === "service")
        return { links, fields: (await this.#service(found, caller)).request.map(fieldToWire) };
      return { links, fields: entry.kind === "action" ? (await source.goal?.(entry))?.map(fieldToWire) : [] };
    } catch (error) {
      return { links, refusal: reasonOf(error) };
    }
  }

  async openTopic({ topic, picture }: wire.OpenTopicRequest, caller: Caller): Promise<string> {
    const found = await this.#find("topic", topic);
    const source = await this.#topic(found, caller);
    const type = found.entry.type ?? "";
    if (picture && !source.picture)
      throw new ConnectError(`${topic} carries ${type}, which is no image`, Code.InvalidArgument);
    const [requiredScope = "inspect"] = scopesOf(found.rules, topic);
    return this.#topics.open({ topic, type, picture, requiredScope, source });
  }

  async parameters(node: string, caller: Caller): Promise<wire.Parameter[]> {
    const { source, rules } = await this.#find("node", node);
    const parameters = (await source.parameters?.(node)) ?? [];
    const fixed = fixedParameters(rules, caller, parameters);
    return parameters.map((parameter) => parameterToWire(parameter, fixed.get(parameter.name)));
  }

  setParameter(
    { node, name, valueJson }: wire.SetParameterRequest,
    caller: Caller,
    lastCheck: LastCheck,
  ): Promise<wire.Parameter | undefined> {
    const facts = { name: caller.name, node, parameter: name, value: valueJson };
    return this.#audited(facts, async () => {
      const { source, rules } = await this.#find("node", node);
      const value = readValue(valueJson, rules, caller);
      const parameters = (await source.parameters?.(node)) ?? [];
      const parameter = parameters.find((each) => each.name === name);
      if (!parameter || !source.setParameter)
        throw new ConnectError(`${node} has no parameter ${quote(name)}`, Code.NotFound);
      const fixed = fixedParameters(rules, caller, parameters).get(name);
      if (fixed) throw new ConnectError(`${name} cannot be changed: ${fixed}`, Code.PermissionDenied);
      await source.setParameter(node, parameter, value, () => {
        lastCheck();
        this.#context.audit("change", { ...facts, previous: toJsonText(parameter.value) });
      });
      // The node has taken the value, whether or not it answers again.
      const afterwards = await this.parameters(node, caller).catch(() => []);
      return afterwards.find((each) => each.name === name);
    });
  }

  callService(
    { service, requestJson }: wire.CallServiceRequest,
    caller: Caller,
    lastCheck: LastCheck,
  ): Promise<string> {
    const facts = { name: caller.name, service, request: requestJson };
    return this.#audited(facts, async () => {
      const found = await this.#find("service", service);
      const request = readValue(requestJson || "{}", found.rules, caller);
      const { call } = await this.#service(found, caller);
      const response = await call(request, () => {
        lastCheck();
        this.#context.audit("change", facts);
      });
      return toJsonText(response);
    });
  }

  async #audited<T>(facts: Record<string, string>, change: () => Promise<T>): Promise<T> {
    try {
      return await change();
    } catch (error) {
      this.#context.audit("change_failed", { ...facts, reason: reasonOf(error) });
      throw error;
    }
  }

  async #topic({ source, rules, entry }: Found, caller: Caller): Promise<TopicSource> {
    requireScopes(caller, scopesOf(rules, entry.name), entry.name);
    const topic = await source.topic?.(entry);
    if (!topic) throw new Error(`${entry.name} cannot be opened`);
    if (this.#context.mediaKey && (topic.bulky || topic.picture)) throw denied(entry, WITHHELD);
    return topic;
  }

  async #service({ source, rules, entry }: Found, caller: Caller): Promise<ServiceSource> {
    requireScopes(caller, scopesOf(rules, entry.name), entry.name);
    if (rules.reserved.some((name) => `${entry.name}/`.startsWith(`${name}/`)))
      throw denied(entry, "the robot file gives it to the drive's safety rules");
    const service = await source.service?.(entry);
    if (!service) throw new Error(`${entry.name} cannot be called`);
    if (this.#context.mediaKey && service.bulky) throw denied(entry, WITHHELD);
    return service;
  }

  async #find(kind: EntryKind, name: string): Promise<Found> {
    const found = (await this.#list()).find(({ entry }) => entry.kind === kind && entry.name === name);
    if (!found) throw new ConnectError(`the robot has no ${kind} ${quote(name)}`, Code.NotFound);
    return found;
  }

  #list(): Promise<Found[]> {
    if (this.#graphs.length === 0)
      throw new ConnectError("this robot offers no graph", Code.FailedPrecondition);
    const atMs = this.#context.now();
    if (!this.#listing || atMs - this.#listing.atMs >= LISTING_MS) {
      const lists = this.#graphs.map(async (graph) =>
        (await graph.source.list()).map((entry) => ({ ...graph, entry })),
      );
      this.#listing = { atMs, found: Promise.all(lists).then((all) => all.flat()) };
    }
    return this.#listing.found;
  }
}

function readValue(json: string, rules: GraphRules, caller: Caller): unknown {
  let value: unknown;
  try {
    checkValue(json);
    value = fromJsonText(json);
  } catch (error) {
    throw new ConnectError(`the value cannot be read: ${reasonOf(error)}`, Code.InvalidArgument);
  }
  const guarded = guardedNameIn(rules, caller, value);
  if (guarded)
    throw new ConnectError(
      `the value names ${guarded}, and the robot file guards that`,
      Code.PermissionDenied,
    );
  return value;
}

function denied({ kind, name }: Entry, reason: string): ConnectError {
  return new ConnectError(
    `the explorer does not ${kind === "topic" ? "open" : "call"} ${name}: ${reason}`,
    Code.PermissionDenied,
  );
}

function quote(name: string): string {
  return JSON.stringify(name.slice(0, 200));
}
