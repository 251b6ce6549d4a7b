import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "@jest/globals";
import { tempFolder } from "../../test/support/cleanup.ts";
import { soundDevice } from "../adapters/ffmpeg/audio.ts";
import { mediaKeyOf } from "../bridge/passphrase.ts";
import { readRobotFile } from "./read.ts";
import { summarise } from "./summary.ts";

const PASSPHRASE = "seven gulls on a wire";
const SEALED = "media_passphrase_file: secret\n";

afterEach(() => void delete process.env.REINS_MEDIA_PASSPHRASE);

function read(text, secret = PASSPHRASE, mode = 0o600) {
  const folder = tempFolder();
  writeFileSync(join(folder, "secret"), secret, { mode });
  writeFileSync(join(folder, "robot.yaml"), `id: rover\n${text}`);
  return readRobotFile(join(folder, "robot.yaml"));
}

test.each([
  ["default", "alsa", "default"],
  ["hw:1,0", "alsa", "plughw:1,0"],
  ["sysdefault:CARD=Device", "alsa", "sysdefault:CARD=Device"],
  ["pulse", "pulse", "default"],
  ["pulse:alsa_input.usb-046d.analog-stereo", "pulse", "alsa_input.usb-046d.analog-stereo"],
])("%s names a device", (text, system, name) => {
  expect(soundDevice(text, "microphone")).toEqual({ system, name });
});

test.each([
  ["audio: { microphone: /dev/snd/pcmC0D0c }", ":2: audio.microphone: a microphone is an ALSA name"],
  ["audio: { microphone: 'ros2:/audio' }", "a microphone is an ALSA name"],
  ["audio: { microphone: gone.wav }", "there is no file"],
  ["audio: { speaker: out.wav }", "a speaker is an ALSA name"],
  ["audio: { speaker: -y }", "a speaker is an ALSA name"],
  ["audio: { mic: default }", 'Did you mean "microphone"?'],
  [`media_passphrase: ${PASSPHRASE}`, 'Did you mean "media_passphrase_file"?'],
  [`media_passphrase_file: ${PASSPHRASE}`, "cannot be read (ENOENT)"],
  [`${SEALED}cameras: { a: { from: whip } }`, ":3: cameras.a.from: a WHIP sender would show the hub"],
  [`${SEALED}cameras: { a: { from: socket, encode: farm } }`, "cameras.a.encode: the hub's farm would see"],
  [`${SEALED}cameras: { a: { from: 'rtsp://cam', encode: farm-pull } }`, "the hub's farm would see"],
])("%j is refused", (text, message) => {
  expect(() => read(text)).toThrow(message);
  expect(() => read(text)).not.toThrow(PASSPHRASE);
});

test.each([
  ["", "is empty"],
  ["short\n", "is too short"],
  [`${PASSPHRASE}\n${PASSPHRASE}`, "one line"],
  [Buffer.from(`\ufeff${PASSPHRASE}`, "utf16le"), "UTF-8"],
])("a passphrase file of %j is refused", (secret, message) => {
  expect(() => read(SEALED, secret)).toThrow(message);
});

test("a passphrase file may have a byte order mark and a Windows line end, and neither the plan nor the summary holds it", () => {
  const { file, warnings } = read(`${SEALED}audio: { speaker: default }`, `\ufeff${PASSPHRASE}\r\n`);
  expect(warnings).toEqual([]);
  expect(summarise(file)).toMatch(/speaker default.*encrypted end to end/s);
  expect(JSON.stringify(file) + summarise(file)).not.toContain(PASSPHRASE);
});

test("a passphrase file that all can read is warned of", () => {
  expect(read(SEALED, PASSPHRASE, 0o644).warnings).toEqual([expect.stringContaining("chmod 600")]);
});

test("the variable counts too, and an empty one is refused, not taken for none", async () => {
  process.env.REINS_MEDIA_PASSPHRASE = PASSPHRASE;
  expect(() => read("cameras: { a: { from: whip } }")).toThrow("the media passphrase forbids");
  expect(await mediaKeyOf("rover", undefined)).toBeDefined();
  process.env.REINS_MEDIA_PASSPHRASE = "";
  expect(() => read("")).toThrow("REINS_MEDIA_PASSPHRASE: the media passphrase is empty");
  await expect(mediaKeyOf("rover", undefined)).rejects.toThrow("is empty");
});
