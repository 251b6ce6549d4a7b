import { isVelocity } from "../../protocol/drive/streams.ts";
import { driveSettings } from "../safety/settings.ts";
import { streamSpecs } from "../safety/stream-settings.ts";
import { passphrasePlace } from "./media.ts";
import type { RobotFile } from "./schema.ts";
import { streamEntries } from "./streams.ts";

/** What a valid robot file means, for its author to compare with what they meant. */
export function summarise(file: RobotFile): string {
  const { id, cameras = {}, audio, channels = {}, drive } = file;
  // An address may hold a password before its host, or in its query.
  const shown = (address = ""): string =>
    address.replace(/:\/\/.*@/, "://...@").replace(/(:\/\/[^?]*)\?.*/, "$1?...");
  const lines = [`The file is sound. Robot "${id}" has:`];
  for (const [name, { from, command }] of Object.entries(cameras))
    lines.push(`camera   ${name}, from ${command ? `the output of ${command.argv[0]}` : shown(from)}`);
  if (audio?.microphone)
    lines.push(`audio    from the microphone ${audio.microphone}, while someone listens`);
  if (audio?.speaker) lines.push(`audio    to the speaker ${audio.speaker}, for drivers and admins`);
  const secret = passphrasePlace(file);
  if (secret) lines.push(`media    encrypted end to end, with the passphrase in ${secret}`);
  for (const [name, { from, to, moves }] of Object.entries(channels))
    lines.push(
      `channel  ${name}, ${from ? `from ${from}` : `to ${to}`}${moves ? ", which moves the robot" : ""}`,
    );
  const streams = streamEntries(file);
  for (const { name, kind, axes } of streamSpecs(streams)) {
    const stop = isVelocity(kind) ? "sends zero" : kind === "gripper" ? "keeps its grip" : "holds it";
    const names = axes.map((axis) => axis.name).join(", ");
    lines.push(`stream   ${name}, to ${streams[name]?.to}: ${kind} of ${names}; a stop ${stop}`);
  }
  if (drive?.to) {
    const { maxLinear, maxAngular, boost, watchdogMs } = driveSettings(drive);
    const limits = `${maxLinear} m/s and ${maxAngular} rad/s${boost > 1 ? `, times ${boost} with Shift` : ""}`;
    lines.push(`drive    to ${drive.to}, at most ${limits}; it stops after ${watchdogMs} ms of silence`);
    if (drive.obstacles)
      lines.push(`guard    stops short of what ${drive.obstacles.from?.join(" and ")} sees`);
  } else
    lines.push(
      drive ? "no base: only its streams can be driven" : "no drive: it can be watched, but not driven",
    );
  return `${lines.join("\n  ")}\n`;
}
