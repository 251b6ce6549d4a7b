/** What the robot, the hub and the page agree on about help requests. */

/** The hub's rules, by the names that flags, events and the SDK use. */
export const HELP_RULES = ["low_battery", "diagnostic", "offline", "latched"] as const;
export type HelpRule = (typeof HELP_RULES)[number];
export type HelpCauseName = HelpRule | "asked";

/** Of a reason, and of a note. */
export const MAX_HELP_TEXT = 300;
/** The most requests that one robot's own programs may have open. */
export const MAX_OPEN_ASKS = 8;

/** One line of at most `MAX_HELP_TEXT` characters. A longer text is cut, since a request must not be lost for its length. */
export function helpText(text: string): string {
  const line = text
    .slice(0, 4 * MAX_HELP_TEXT)
    .replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ")
    .trim();
  return (line.length > MAX_HELP_TEXT ? `${line.slice(0, MAX_HELP_TEXT - 1)}…` : line).toWellFormed();
}

/** An enum's value as the SDK and the library name it: `HelpCause.LOW_BATTERY` is "low_battery". */
export function lowerName<Name extends string>(
  names: Record<Name, number>,
  value: number,
): Lowercase<Exclude<Name, "UNSPECIFIED">> {
  const name = Object.keys(names).find((key) => names[key as Name] === value);
  return (name?.toLowerCase() ?? "unknown") as Lowercase<Exclude<Name, "UNSPECIFIED">>;
}
