import { type FleetRobot, HealthLevel, Motion } from "../../sdk/index.ts";
import type { Tone } from "../common/badge.tsx";
import { describeLevel } from "../common/levels.ts";

/** From here on a driver feels the delay. */
export const SLOW_LINK_MS = 300;

/** The kinds of trouble, most urgent first. */
const KINDS = [
  "not_stopped",
  "help",
  "stop_pending",
  "silent",
  "error",
  "latched",
  "offline",
  "warning",
] as const;

export interface Trouble {
  kind: (typeof KINDS)[number];
  tone: Tone;
  text: string;
}

export const FILTERS = {
  All: () => true,
  "Needs attention": ({ troubles }) => troubles.length > 0,
  Moving: ({ robot }) => !robot.silent && robot.status?.motion === Motion.MOVING,
  Online: ({ robot }) => robot.online,
  Offline: ({ robot }) => !robot.online,
} satisfies Record<string, (entry: Triaged) => boolean>;

export type Filter = keyof typeof FILTERS;

export interface Triaged {
  robot: FleetRobot;
  troubles: Trouble[];
}

/** What is wrong with a robot, most urgent first. What a silent robot said earlier is left out. */
export function troublesOf(robot: FleetRobot, helpReason?: string): Trouble[] {
  const { online, silent, lastSeen, pendingStop } = robot;
  const { drive, health, status } = silent ? ({} as Partial<FleetRobot>) : robot;
  const troubles: Trouble[] = [];
  const add = (kind: Trouble["kind"], tone: Tone, text: string): void =>
    void troubles.push({ kind, tone, text });
  const addLevel = (level: HealthLevel, text: string): void =>
    add(level === HealthLevel.ERROR ? "error" : "warning", describeLevel(level).tone, text);

  if (drive?.alarm) add("not_stopped", "danger", "Not stopped");
  // Many robots work by themselves, so that is trouble only under a latch.
  else if (drive?.movingByItself && drive.latch) add("not_stopped", "danger", "Moving while latched");
  if (helpReason !== undefined) add("help", "danger", `Needs help: ${helpReason}`);
  if (pendingStop && !drive?.latch)
    add("stop_pending", "danger", `Not latched: ${pendingStop.by}'s emergency stop waits`);
  if (silent) add("silent", "danger", "Not answering");
  if (drive?.latch) add("latched", "danger", `Latched by ${drive.latch.by}`);
  if (!online) add("offline", "warn", lastSeen ? "Offline" : "Has never connected");
  const { worst, battery } = health ?? {};
  if (battery && battery.level > HealthLevel.OK)
    addLevel(battery.level, battery.level === HealthLevel.STALE ? "Battery not reported" : "Battery low");
  if (worst && worst.level > HealthLevel.OK) {
    const what = [worst.name, worst.message].filter(Boolean).join(": ");
    const more = worst.count > 1 ? ` (and ${worst.count - 1} more)` : "";
    addLevel(worst.level, `${describeLevel(worst.level).word}, ${what}${more}`);
  }
  if (drive?.warning) add("warning", "warn", drive.warning);
  if (status?.linksDown.length) add("warning", "warn", `Link down: ${status.linksDown.join(", ")}`);
  else if ((status?.roundTripMs ?? 0) >= SLOW_LINK_MS) add("warning", "warn", "Slow link");
  return troubles.sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
}

const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** The ids to show: by the most urgent trouble, then by name. Each word must be in the id, a trouble or a person's name. */
export function arrange(entries: Iterable<Triaged>, filter: Filter, search: string): string[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = ({ robot: { id, drive }, troubles }: Triaged): boolean => {
    const texts = [id, drive?.driver?.name, drive?.goal?.name, ...troubles.map(({ text }) => text)];
    return words.every((word) => texts.some((text) => text?.toLowerCase().includes(word)));
  };
  const rank = ({ troubles: [first] }: Triaged): number => (first ? KINDS.indexOf(first.kind) : KINDS.length);
  return [...entries]
    .filter((entry) => FILTERS[filter](entry) && matches(entry))
    .sort((a, b) => rank(a) - rank(b) || byName(a.robot.id, b.robot.id))
    .map(({ robot }) => robot.id);
}
