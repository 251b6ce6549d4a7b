import { expect, test } from "@jest/globals";
import { HelpCause, HelpState } from "../../../protocol/gen/reins/v1/help_pb.ts";
import { HelpAsks, TooManyHelpRequests } from "./help.ts";

function start() {
  const [clock, life, opened] = [{ ms: 0 }, new AbortController(), []];
  const help = new HelpAsks(() => clock.ms, life.signal);
  help.events.on("opened", ({ cause, reason }) => opened.push(`${cause} ${reason}`));
  return { help, clock, life, opened };
}

const stored = ({ id }, state, more = {}) => [
  { id: "on-hub", askId: id, cause: HelpCause.ASKED, state, ...more },
];

test("one reason is one request while it is open, and is announced with no hub", async () => {
  const { help, life, opened } = start();
  const ask = help.ask("stuck\nin mud");
  expect(help.ask(" stuck in mud ")).toBe(ask);
  expect([ask.status.get().state, opened]).toEqual(["unsent", ["asked stuck in mud"]]);
  expect(() => help.ask(" \n")).toThrow(/needs a reason/);
  life.abort();
  expect(await ask.outcome).toMatchObject({ state: "bridge_closed" });
});

test("a claim on either of two hubs counts, and a resolve on one ends it on the other", async () => {
  const { help } = start();
  const [first, second] = [help.receiverFor({}), help.receiverFor({})];
  const ask = help.ask("stuck");
  first(stored(ask, HelpState.CLAIMED, { operator: "Ada" }));
  second(stored(ask, HelpState.WAITING));
  expect(ask.status.get()).toMatchObject({ state: "claimed", operator: "Ada" });
  first(stored(ask, HelpState.RESOLVED, { operator: "Ada", note: "freed" }));
  expect(await ask.outcome).toEqual({ state: "resolved", operator: "Ada", note: "freed" });
  expect(help.summary.get()).toMatchObject([{ id: ask.id, ended: true }]);
});

test("a rule's request is announced once, and not again on a new link", () => {
  const { help, opened } = start();
  const requests = [{ id: "low", cause: HelpCause.LOW_BATTERY, reason: "8%" }];
  const receive = help.receiverFor({});
  for (const list of [[], requests, requests]) receive(list);
  help.receiverFor({})(requests);
  expect(opened).toEqual(["low_battery 8%"]);
});

test("too many requests, or too fast, are refused", () => {
  const { help, clock } = start();
  for (let count = 0; count < 8; count++) help.ask(`${count}`);
  expect(() => help.ask("ninth")).toThrow(TooManyHelpRequests);
  for (const reason of ["0", "1", "2"]) help.withdraw(reason);
  for (const reason of ["ninth", "tenth"]) help.ask(reason);
  expect(() => help.ask("eleventh")).toThrow(/within a minute/);
  clock.ms += 60_000;
  expect(help.ask("eleventh").status.get().state).toBe("unsent");
});

test("the end of a request that a hub holds is not crowded out by later ones", () => {
  const { help, clock } = start();
  const held = help.ask("stuck");
  help.receiverFor({})(stored(held, HelpState.WAITING));
  help.withdraw("stuck");
  for (let count = 0; count < 30; count++, clock.ms += 60_000) help.withdraw(help.ask("brief").reason);
  expect(help.summary.get().map(({ id }) => id)).toContain(held.id);
  expect(help.summary.get()).toHaveLength(8);
});
